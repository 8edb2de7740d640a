// Turns the jobs of the QR family into launches. Columns that do not fit in a block's registers are taken by halves.
#pragma once

#include <cstddef>
#include <iterator>

#include "../algorithm/householder.hpp"
#include "../algorithm/sweep.hpp"
#include "../core/context.hpp"
#include "../core/qr_jobs.hpp"
#include "launch.hpp"
#include "qr_kernels.hpp"
#include "team_kernels.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

/// Enqueues the kernel of the first row of `Table` that holds the job, if there is one.
template <template <class, class, int> class Kernel, const auto& Table, std::size_t Row = 0, template <class> class Job,
          class S>
[[nodiscard]] bool try_tiles([[maybe_unused]] const Context& context, [[maybe_unused]] const Job<S>& job) {
  if constexpr (Row == std::size(Table)) {
    return false;
  } else {
    constexpr LaunchShape row = Table[Row];
    const Kernel<S, HouseholderShape<row.capacity, row.panel_width, row.lanes, row.groups>, row.min_blocks> kernel{{},
                                                                                                                   job};
    if (job.rows > row.capacity || !kernel.takes_its_columns()) return try_tiles<Kernel, Table, Row + 1>(context, job);
    launch(context, kernel, kernel.blocks(kernel.items()));
    return true;
  }
}

template <class S>
void enqueue(const Context& context, const RankJob<S>& job) {
  launch_teams<4, NoExchange>(context, job, job.batch);
}

template <class S>
void enqueue(const Context& context, const ReflectJob<S>& job) {
  if (try_tiles<ReflectKernel, Tuning<S>::reflect>(context, job)) return;
  launch_teams<warp_size, NoExchange>(context, job, job.batch * divide_up(job.cols, reflected_together));
}

template <class S>
void enqueue(const Context& context, const GeqrfJob<S>& job) {  // NOLINT(misc-no-recursion)
  if (try_tiles<GeqrfKernel, Tuning<S>::householder>(context, job)) return;
  if (job.cols <= reflected_together) return launch_teams<warp_size, NoExchange>(context, job, job.batch);

  const int front = job.cols > job.rows ? job.rows : Range{0, job.cols}.middle();
  const int back = job.cols - front;
  enqueue(context, GeqrfJob<S>{job.batch, job.rows, front, job.from, job.a, job.tau, nullptr});
  enqueue(context, ReflectJob<S>{job.batch, job.rows, back, front, job.a.as_const(), job.tau.as_const(),
                                 job.a.from(0, front), job.from.from(0, front), job.rows, true});
  if (front < job.rows) {
    const Batch<S> rest = job.a.from(front, front);
    enqueue(context,
            GeqrfJob<S>{job.batch, job.rows - front, back, rest.as_const(), rest, job.tau.from(front, 0), nullptr});
  }
  if (job.info != nullptr) enqueue(context, RankJob<S>{job.batch, job.steps(), job.a.as_const(), job.info});
}

}  // namespace myriad::detail::gpu
