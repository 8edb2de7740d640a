// Turns a job into launches, and finds them workspace. Plain C++: whoever includes this defines `launch`.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "../core/workspace.hpp"
#include "launch.hpp"
#include "run.hpp"
#include "selection.hpp"
#include "stepwise.hpp"

namespace myriad::detail::gpu {

/// Part of the workspace, from a caller that holds all of it.
struct LentWorkspace {
  std::byte* data = nullptr;
  std::size_t limit = workspace_limit;
};

/// For a kernel that takes workspace: enough blocks to fill the card, as far as the limit allows.
template <class Kernel>
Index blocks_in_turns(const Context& context, const Kernel& kernel, std::size_t limit) {
  const Index resident = Index{Kernel::min_blocks} * context.state().multiprocessors;
  return items_in_workspace(smaller(kernel.items(), resident), kernel.workspace_each(), limit);
}

template <class Kernel>
void launch_for_items(const Context& context, const Kernel& kernel, [[maybe_unused]] LentWorkspace lent = {}) {
  if constexpr (Kernel::takes_workspace) {
    const Index blocks = blocks_in_turns(context, kernel, lent.limit);
    const Workspace own(context, lent.data != nullptr ? 0 : static_cast<std::size_t>(blocks) * kernel.workspace_each());
    std::byte* const memory = lent.data != nullptr ? lent.data : own.data();
    launch(context, InTurns<Kernel>{kernel, blocks, memory, kernel.workspace_each()}, blocks);
  } else {
    launch(context, kernel, kernel.blocks(kernel.items()));
  }
}

template <class Job>
inline constexpr bool is_inversion = is_job<InverseJob, Job> || is_job<GetriJob, Job>;

/// Solves and determinants never come here: `FactorFirst` turns them into other jobs.
template <class Job>
void launch_for_items(const Context& context, const Stepwise<Job>& steps, LentWorkspace) {
  if constexpr (is_inversion<Job>) {
    StepwiseInverse<Job>(steps.job).enqueue(context);
  } else if constexpr (!is_job<SolveJob, Job>) {
    run_stepwise(context, steps.job);
  }
}

/// For all but the jobs that `FactorFirst` suits.
template <int N, class Job>
std::size_t workspace_bytes(const Context& context, const Job& job, std::size_t limit = workspace_limit) {
  return select_kernel<N>(context, job, [&]([[maybe_unused]] const auto& kernel) -> std::size_t {
    using Kernel = std::decay_t<decltype(kernel)>;
    if constexpr (is_job<Stepwise, Kernel>) {
      if constexpr (is_inversion<Job>) return StepwiseInverse<Job>(job).bytes();
    } else if constexpr (Kernel::takes_workspace) {
      return static_cast<std::size_t>(blocks_in_turns(context, kernel, limit)) * kernel.workspace_each();
    }
    return 0;
  });
}

/// A job with no operands, which is enough to choose a kernel.
template <class Job>
Job job_of_size(Index batch, int n, [[maybe_unused]] int nrhs = 0) {
  Job job{};
  job.batch = batch;
  job.n = n;
  if constexpr (has_right_sides<Job>) job.nrhs = nrhs;
  return job;
}

/// One matrix against a batch of evenly spaced right-hand sides is one system with many, and its tiles share the
/// factors. That pays if there are enough tiles to spread over the card.
template <int N, class S>
GetrsJob<S> join_columns(const Context& context, const GetrsJob<S>& job) {
  const auto join = [&](auto& columns) {
    if (job.nrhs == 1 && (!columns.row_major || columns.ld == 1)) {
      columns.row_major = false;
      columns.ld = columns.stride;
    }
    return columns.pointers == nullptr && !columns.row_major && columns.stride == columns.ld * job.nrhs;
  };
  GetrsJob<S> one = job;
  if (job.pivots.stride != 0 || job.batch > INT_MAX / job.nrhs || !join(one.b) || !join(one.x)) return job;
  one.nrhs *= static_cast<int>(std::exchange(one.batch, 1));
  const Index tiles = select_kernel<N>(context, one, [](const auto& kernel) { return kernel.items(); });
  return tiles > 1 + context.state().multiprocessors / 8 ? one : job;
}

template <int N, class Job>
void launch_lu(const Context& context, const Job& job, LentWorkspace lent = {}) {
  select_kernel<N>(context, job, [&](const auto& kernel) { launch_for_items(context, kernel, lent); });
}

/// getrf into the workspace, and for a solve then getrs.
template <int N, class Job>
class FactorFirst {
  using S = typename Job::Scalar;

 public:
  /// For matrices that no single kernel takes, many right-hand sides, or one matrix for the whole batch.
  static bool suits(const Context& context, const Job& job) {
    if constexpr (has_right_sides<Job>) {
      const bool broadcast = job.a.stride == 0 && job.batch > 1 && job.nrhs > 0;
      if (job.n > largest_in<Tuning<S>::alone> && (job.nrhs > few_right_sides || broadcast)) return true;
    } else if (job.factors) {
      return false;
    }
    return select_kernel<N>(context, job,
                            [](const auto& kernel) { return is_job<Stepwise, std::decay_t<decltype(kernel)>>; });
  }

  FactorFirst(const Context& context, const Job& job) : context_(context), job_(job) {
    const std::size_t each = factor_scratch_bytes<S>(job.n);
    const std::size_t limit = job.n > largest_repeatable ? large_workspace_limit : workspace_limit;
    piece_ = broadcast_ ? job.batch : items_in_workspace(job.batch, each, limit - kernel_limit);
    const Index factored = broadcast_ ? 1 : piece_;
    factor_bytes_ = static_cast<std::size_t>(factored) * each;
    kernel_bytes_ = workspace_bytes<N>(context, job_of_size<FactorJob<S>>(factored, job.n), kernel_limit);
  }

  [[nodiscard]] std::size_t bytes() const { return factor_bytes_ + kernel_bytes_; }

  void enqueue() const {
    const Workspace workspace(context_, bytes());
    const LentWorkspace rest{workspace.data() + factor_bytes_, kernel_bytes_};
    const int n = job_.n;
    for_each_piece(job_.batch, piece_, [&](Index first, Index count) {
      const Index factored = broadcast_ ? 1 : count;
      const Batch<S> factors = Batch<S>::packed(reinterpret_cast<S*>(workspace.data()), n, n);
      int* const pivots = reinterpret_cast<int*>(factors.skip(factored).base);
      launch_lu<N>(context_, FactorJob<S>{{factored, n, job_.a.skip(first), job_.report.skip(first)}, factors, pivots},
                   rest);

      if constexpr (has_right_sides<Job>) {
        FactoredJob<S> lu{{count, n, factors.as_const(), {}}, {pivots, n}};
        if (broadcast_) lu.a.stride = lu.pivots.stride = 0;
        if (job_.nrhs > 0)
          run<N>(context_, GetrsJob<S>{lu, Op::none, job_.nrhs, job_.b.skip(first), job_.x.skip(first)});
        lu.report = job_.report;
        if (count > factored) run<any_size>(context_, DiagonalJob<S>{lu});
      }
    });
  }

 private:
  /// The part of the workspace that getrf may take for itself.
  static constexpr std::size_t kernel_limit = workspace_limit / 2;

  const Context& context_;
  const Job& job_;
  bool broadcast_ = has_right_sides<Job> && job_.a.stride == 0;
  Index piece_;
  std::size_t factor_bytes_, kernel_bytes_;
};

template <int N, class Job>
void run(const Context& context, const Job& job) {
  if constexpr (is_elementwise<Job>) {
    launch(context, ElementwiseKernel<Job>{{}, job}, FlatKernel::blocks(element_order(job).size()));
  } else if constexpr (std::is_same_v<Job, CountFailuresJob>) {
    launch(context, CountFailuresKernel{{}, job}, FlatKernel::blocks(job.batch));
  } else if constexpr (is_job<GemmJob, Job>) {
    launch(context, GemmKernel<Job>{job}, job.batch);
  } else if constexpr (is_job<DiagonalJob, Job>) {
    if (job.n <= largest_in<Tuning<typename Job::Scalar>::alone>) return launch_diagonal<1>(context, job);
    job.n <= warp_size ? launch_diagonal<4>(context, job) : launch_diagonal<warp_size>(context, job);
  } else if constexpr (is_job<RectangularJob, Job>) {
    run_stepwise(context, job);
  } else if constexpr (is_job<GetrsJob, Job>) {
    launch_lu<N>(context, join_columns<N>(context, job));
  } else {
    if constexpr (!is_inversion<Job> && (N == any_size || N > largest_in<Tuning<typename Job::Scalar>::alone>)) {
      if (FactorFirst<N, Job>::suits(context, job)) return FactorFirst<N, Job>(context, job).enqueue();
    }
    launch_lu<N>(context, job);
  }
}

template <class S>
std::size_t lu_workspace_bytes(const Context& context, Index batch, int n, int nrhs) {
  const auto bytes = [&](auto job) { return workspace_bytes<any_size>(context, job); };
  const auto factoring_first = [&](Index stride) {
    using First = FactorFirst<any_size, SolveJob<S>>;
    auto solve = job_of_size<SolveJob<S>>(batch, n, nrhs);
    solve.a.stride = stride;
    return First::suits(context, solve) ? First(context, solve).bytes() : 0;
  };
  return std::max({bytes(job_of_size<FactorJob<S>>(batch, n)), bytes(job_of_size<InverseJob<S>>(batch, n)),
                   bytes(job_of_size<GetriJob<S>>(batch, n)), factoring_first(0), factoring_first(1)});
}

}  // namespace myriad::detail::gpu
