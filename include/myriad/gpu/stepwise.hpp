// The jobs of the LU family in terms of `RecursiveLu`.
#pragma once

#include <climits>
#include <cstddef>

#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "../core/workspace.hpp"
#include "launch.hpp"
#include "memory_kernels.hpp"
#include "recursive_lu.hpp"

namespace myriad::detail::gpu {

/// Stands in for a kernel where a job takes several launches.
template <class Job>
struct Stepwise {
  Job job;

  /// It spreads over any card.
  [[nodiscard]] static Index items() { return INT_MAX; }
};

template <int Lanes, class S>
void launch_diagonal(const Context& context, const DiagonalJob<S>& job) {
  launch(context, DiagonalKernel<S, Lanes>{{}, job}, DiagonalKernel<S, Lanes>::blocks(job.batch));
}

template <class S>
void run_stepwise(const Context& context, const RectangularJob<S>& job) {
  // Only these matrices can be small enough to need more blocks than a launch has.
  for_each_piece(job.batch, larger(1, INT_MAX / job.rows / job.cols), [&](Index first, Index count) {
    int* const pivots = job.pivots + first * smaller(job.rows, job.cols);
    RecursiveLu<S>(context, count).factor({count, job.rows, job.cols, job.a.skip(first), pivots, job.info + first});
  });
}

/// For a job with `factors`.
template <class S>
void run_stepwise(const Context& context, const FactorJob<S>& job) {
  const RecursiveLu<S> lu(context, job.batch);
  lu.copy(job.a, job.factors, job.n, job.n);
  lu.factor({job.batch, job.n, job.n, job.factors, job.pivots, job.report.info});
  if (job.report.wants_determinant()) {
    launch_diagonal<warp_size>(
        context, DiagonalJob<S>{{{job.batch, job.n, job.factors.as_const(), job.report}, {job.pivots, job.n}}});
  }
}

template <class S>
void run_stepwise(const Context& context, const GetrsJob<S>& job) {
  const RecursiveLu<S> lu(context, job.batch);
  lu.copy(job.b, job.x, job.n, job.nrhs);
  lu.substitute(job.op, job.a, job.pivots, job.n, job.x, job.nrhs);
  launch_diagonal<warp_size>(context, DiagonalJob<S>{job, nullptr, job.x, job.nrhs});
}

/// getri, or getrf in the result's storage and then getri. An inverse may overwrite its factors, so a few at a time
/// wait in the workspace until they are whole.
template <class Job>
class StepwiseInverse {
  using S = typename Job::Scalar;
  static constexpr bool factors = is_job<InverseJob, Job>;

 public:
  explicit StepwiseInverse(const Job& job) : job_(job) {}

  [[nodiscard]] std::size_t bytes() const {
    return square_bytes() + static_cast<std::size_t>(factored_) * pivots_each_;
  }

  void enqueue(const Context& context) const {
    const Workspace workspace(context, bytes());
    const int n = job_.n;
    const Batch<S> squares = Batch<S>::packed(reinterpret_cast<S*>(workspace.data()), n, n);
    for_each_piece(job_.batch, factored_, [&](Index first, Index count) {
      const Batch<S> inverse = job_.inverse.skip(first);
      if constexpr (factors) {
        int* const pivots = reinterpret_cast<int*>(workspace.data() + square_bytes());
        run_stepwise(context, FactorJob<S>{{count, n, job_.a.skip(first), {}}, inverse, pivots});
        invert(context, {{count, n, inverse.as_const(), job_.report.skip(first)}, {pivots, n}}, squares, inverse);
      } else {
        invert(context, job_.part(first, count), squares, inverse);
      }
    });
  }

 private:
  [[nodiscard]] std::size_t square_bytes() const { return static_cast<std::size_t>(inverted_) * square_each_; }

  void invert(const Context& context, const FactoredJob<S>& all, Batch<S> squares, Batch<S> inverse) const {
    for_each_piece(all.batch, inverted_, [&](Index first, Index count) {
      const FactoredJob<S> part = all.part(first, count);
      const RecursiveLu<S> lu(context, count);
      lu.invert_factors(part.a, part.n, squares);
      launch_diagonal<warp_size>(context, DiagonalJob<S>{part, nullptr, squares, part.n});
      lu.swap_columns(squares.as_const(), part.pivots, part.n, inverse.skip(first));
    });
  }

  const Job& job_;
  std::size_t pivots_each_ = factors ? static_cast<std::size_t>(job_.n) * sizeof(int) : 0;
  std::size_t square_each_ = static_cast<std::size_t>(Index{job_.n} * job_.n) * sizeof(S);
  /// How many matrices are factored together, and how many of them inverted together.
  Index factored_ = factors ? items_in_workspace(job_.batch, pivots_each_, std::size_t{1} << 20U) : job_.batch;
  Index inverted_ = items_in_workspace(factored_, square_each_);
};

}  // namespace myriad::detail::gpu
