// Turns the jobs of the QR family into launches. Columns that do not fit in a block's registers are taken in panels.
#pragma once

#include <cstddef>
#include <iterator>

#include "../algorithm/householder.hpp"
#include "../algorithm/sweep.hpp"
#include "../core/context.hpp"
#include "../core/qr_jobs.hpp"
#include "block_reflector.hpp"
#include "fit_kernel.hpp"
#include "launch.hpp"
#include "qr_kernels.hpp"
#include "team_kernels.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

template <class Shape, int MinBlocks, class S>
void launch_tiles(const Context& context, const ReflectJob<S>& job) {
  const ReflectKernel<S, Shape, MinBlocks> kernel{{}, job};
  launch(context, kernel, kernel.blocks(kernel.items()));
}

template <class Shape, int MinBlocks, class S>
void launch_tiles(const Context& context, const GeqrfJob<S>& job) {
  if constexpr (Shape::team_size == 1) {
    SmallGeqrfKernel<S, Shape, MinBlocks> kernel{{job.batch}, job};
    const Index blocks = kernel.share_out(kernel.last, context.state().multiprocessors);
    launch(context, kernel, blocks);
  } else {
    using Kernel = GeqrfKernel<S, Shape, MinBlocks>;
    launch(context, Kernel{{}, job}, Kernel::blocks(job.batch));
  }
}

template <class Shape, int MinBlocks, class S>
void launch_tiles(const Context& context, const FitJob<S>& job) {
  using Kernel = FitKernel<S, Shape, MinBlocks>;
  static_assert(sizeof(typename Kernel::Shared) <= portable_shared_bytes);
  launch(context, Kernel{{}, job}, Kernel::blocks(job.batch));
}

template <const auto& Table, std::size_t Row = 0, class Job>
void launch_row([[maybe_unused]] const Context& context, [[maybe_unused]] const Job& job,
                [[maybe_unused]] std::size_t wanted) {
  if constexpr (Row < std::size(Table)) {
    if (wanted > Row) return launch_row<Table, Row + 1>(context, job, wanted);
    constexpr LaunchShape row = Table[Row];
    if constexpr (!is_job<FitJob, Job> || serves_fits(row)) {
      launch_tiles<HouseholderShape<row.capacity, row.panel_width, row.lanes, row.groups>, row.min_blocks>(context,
                                                                                                           job);
    }
  }
}

/// Enqueues the kernel of the first row of `Table` that holds the job's rows and this many columns, if there is one.
template <const auto& Table, class Job>
[[nodiscard]] bool try_tiles(const Context& context, const Job& job, int cols) {
  const std::size_t row = row_holding(Table, job.rows, cols);
  launch_row<Table>(context, job, row);
  return row < std::size(Table);
}

template <class S>
void enqueue(const Context& context, const RankJob<S>& job) {
  launch_teams<4, NoExchange>(context, job, job.batch);
}

template <class S>
void enqueue(const Context& context, const FitJob<S>& job) {
  launch_row<Tuning<S>::householder>(context, job, job.tuning_row);
}

/// Columns that are too long for registers take products once there are more than this many, of them and of steps.
inline constexpr int few_long_columns = 16;

template <class S>
void enqueue(const Context& context, const ReflectJob<S>& job) {
  const bool is_long = job.rows > largest_in<Tuning<S>::reflect>;
  const int side = smaller(job.steps, job.cols);
  if (is_long ? side > few_long_columns : job.rows >= Tuning<S>::rows_for_blocks && side >= reflectors_in_block) {
    return reflect_in_blocks(context, job);
  }
  if (try_tiles<Tuning<S>::reflect>(context, job, 1)) return;
  launch(context, LongColumnsKernel<ReflectJob<S>, S>{job}, job.batch * divide_up(job.cols, reflected_together));
}

template <class S>
void enqueue(const Context& context, const GeqrfJob<S>& job) {  // NOLINT(misc-no-recursion)
  if (try_tiles<Tuning<S>::householder>(context, job, job.cols)) return;
  if (job.cols <= reflected_together) {
    launch(context, LongColumnsKernel<GeqrfJob<S>, S>{job}, job.batch);
  } else {
    // Each panel of a block's width updates all the rest, so that its block is formed only once.
    const int front = job.cols > job.rows ? job.rows : smaller(Range{0, job.cols}.middle(), reflectors_in_block);
    const int back = job.cols - front;
    enqueue(context, GeqrfJob<S>{job.batch, job.rows, front, job.from, job.a, job.tau, nullptr});
    enqueue(context, ReflectJob<S>{job.batch, job.rows, back, front, job.a.as_const(), job.tau.as_const(),
                                   job.a.from(0, front), job.from.from(0, front), job.rows, true});
    if (front < job.rows) {
      const Batch<S> rest = job.a.from(front, front);
      enqueue(context,
              GeqrfJob<S>{job.batch, job.rows - front, back, rest.as_const(), rest, job.tau.from(front, 0), nullptr});
    }
  }
  if (job.info != nullptr) enqueue(context, RankJob<S>{job.batch, job.steps(), job.a.as_const(), job.info});
}

}  // namespace myriad::detail::gpu
