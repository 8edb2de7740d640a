// Turns a job into launches. Plain C++: whoever includes this defines `launch`.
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
#include "blas_dispatch.hpp"
#include "cholesky_dispatch.hpp"
#include "launch_items.hpp"
#include "masked_dispatch.hpp"
#include "mixed_dispatch.hpp"
#include "qr_dispatch.hpp"
#include "run.hpp"
#include "selection.hpp"
#include "stepwise.hpp"

namespace myriad::detail::gpu {

template <int N, class S>
class SolveInSteps;

template <int N, class Job>
void launch_lu(const Context& context, const Job& job, LentWorkspace lent = {}) {
  select_kernel<N>(context, job, [&]([[maybe_unused]] const auto& kernel) {
    if constexpr (!is_stepwise<decltype(kernel)>) {
      launch_for_items(context, kernel, lent);
    } else if constexpr (is_job<SolveJob, Job>) {
      SolveInSteps<N, typename Job::Scalar>(context, job).enqueue();
    } else if constexpr (is_masked<Job>) {
      run_masked_in_steps<N>(context, job);
    } else {
      run_stepwise(context, job);
    }
  });
}

template <int N, class Job>
std::size_t workspace_bytes(const Context& context, const Job& job) {
  return select_kernel<N>(context, job, [&]([[maybe_unused]] const auto& kernel) {
    if constexpr (!is_stepwise<decltype(kernel)>) {
      return kernel_workspace_bytes(context, kernel);
    } else if constexpr (is_job<SolveJob, Job>) {
      return SolveInSteps<N, typename Job::Scalar>(context, job).bytes();
    } else {
      return StepsInWorkspace<Job>(job).bytes();
    }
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
  one.borrowed = nullptr;  // it might round a column according to its place
  one.nrhs *= static_cast<int>(std::exchange(one.batch, 1));
  const bool spreads = select_kernel<N>(context, one, [&]([[maybe_unused]] const auto& kernel) {
    if constexpr (is_stepwise<decltype(kernel)>) {
      return true;
    } else {
      return kernel.items() > 1 + context.state().multiprocessors / 8;
    }
  });
  return spreads ? one : job;
}

/// getrf into the workspace, and then getrs.
template <int N, class S>
class SolveInSteps {
 public:
  SolveInSteps(const Context& context, const SolveJob<S>& job) : context_(context), job_(job) {
    const Index factored = broadcast_ ? 1 : job.batch;
    kernel_bytes_ = select_kernel<N>(context, job_of_size<FactorJob<S>>(factored, job.n), [&](const auto& kernel) {
      return kernel_workspace_bytes(context, kernel, workspace_limit / 2);
    });
    const std::size_t each = factor_scratch_bytes<S>(job.n);
    const Index held = items_in_workspace(factored, each, limit_for_factors(job.n) - kernel_bytes_);
    piece_ = broadcast_ ? job.batch : held;
    factor_bytes_ = static_cast<std::size_t>(held) * each;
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

      FactoredJob<S> lu{{count, n, factors.as_const(), {}}, {pivots, n}};
      if (broadcast_) lu.a.stride = lu.pivots.stride = 0;
      if (job_.nrhs > 0) run<N>(context_, GetrsJob<S>{lu, Op::none, job_.nrhs, job_.b.skip(first), job_.x.skip(first)});
      lu.report = job_.report;
      if (count > factored) run<any_size>(context_, DiagonalJob<S>{lu});
    });
  }

 private:
  const Context& context_;
  const SolveJob<S>& job_;
  bool broadcast_ = job_.a.stride == 0;
  Index piece_;
  /// getrf may take some of the workspace for itself.
  std::size_t factor_bytes_, kernel_bytes_;
};

template <int N, class Job>
void run(const Context& context, const Job& job) {
  if constexpr (is_elementwise<Job>) {
    launch_elementwise(context, job);
  } else if constexpr (std::is_same_v<Job, CountFailuresJob>) {
    launch(context, CountFailuresKernel{job}, divide_up<Index>(job.batch, CountFailuresKernel::items_per_block));
  } else if constexpr (is_job<DiagonalJob, Job>) {
    if (job.n <= largest_in<Tuning<typename Job::Scalar>::alone>) return launch_diagonal<1>(context, job);
    job.n <= warp_size ? launch_diagonal<4>(context, job) : launch_diagonal<warp_size>(context, job);
  } else if constexpr (is_job<RectangularJob, Job>) {
    run_stepwise(context, job);
  } else if constexpr (is_job<GetrsJob, Job> && !is_masked<Job>) {
    launch_lu<N>(context, join_columns<N>(context, job));
  } else if constexpr (is_square_job<Job>) {
    launch_lu<N>(context, job);
  } else if constexpr (is_cholesky_job<Job>) {
    run_cholesky<N>(context, job);
  } else {
    enqueue(context, job);
  }
}

template <class S>
std::size_t lu_workspace_bytes(const Context& context, Index batch, int n, int nrhs) {
  const auto bytes = [&](auto job, Index stride = 1) {
    job.a.stride = stride;
    return workspace_bytes<any_size>(context, job);
  };
  // An inverse takes more if it is not in place, and getri less.
  auto inverse = job_of_size<InverseJob<S>>(batch, n);
  inverse.inverse.offset = 1;
  const auto solve = job_of_size<SolveJob<S>>(batch, n, nrhs);
  return std::max({bytes(job_of_size<FactorJob<S>>(batch, n)), bytes(inverse),
                   bytes(job_of_size<GetriJob<S>>(batch, n)), bytes(solve), bytes(solve, 0)});
}

}  // namespace myriad::detail::gpu
