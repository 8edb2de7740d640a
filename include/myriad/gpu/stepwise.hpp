// The jobs of the LU family in terms of `RecursiveLu`.
#pragma once

#include <climits>
#include <cstddef>
#include <type_traits>

#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "../core/workspace.hpp"
#include "launch.hpp"
#include "memory_kernels.hpp"
#include "recursive_lu.hpp"

namespace myriad::detail::gpu {

/// Stands in for a kernel where a job takes several launches.
struct Stepwise {
  static constexpr bool takes_workspace = false;
};

template <class Kernel>
inline constexpr bool is_stepwise = std::is_same_v<std::decay_t<Kernel>, Stepwise>;

template <class S>
void run_stepwise(const Context& context, const RectangularJob<S>& job) {
  // Only these matrices can be small enough to need more blocks than a launch has.
  for_each_piece(job.batch, larger(1, INT_MAX / job.rows / job.cols), [&](Index first, Index count) {
    int* const pivots = job.pivots + first * smaller(job.rows, job.cols);
    const Batch<S> a = job.a.skip(first);
    RecursiveLu<S>(context, count).factor(a.as_const(), {count, job.rows, job.cols, a, pivots, job.info + first});
  });
}

template <class S>
void run_stepwise(const Context& context, const GetrsJob<S>& job) {
  RecursiveLu<S>(context, job.batch, job.borrowed).substitute(job.op, job.a, job.pivots, job.n, job.b, job.x, job.nrhs);
  launch_diagonal<warp_size>(context, DiagonalJob<S>{job, nullptr, job.x, job.nrhs});
}

/// For a job with `factors`.
template <class S>
void factor_stepwise(const Context& context, const FactorJob<S>& job, bool lower_is_wanted = true) {
  const bool scans_diagonal = job.report.wants_determinant();
  int* const info = scans_diagonal ? nullptr : job.report.info;
  RecursiveLu<S>(context, job.batch, job.borrowed)
      .factor(job.a, {job.batch, job.n, job.n, job.factors, job.pivots, info}, lower_is_wanted);
  if (!scans_diagonal) return;
  launch_diagonal<warp_size>(
      context, DiagonalJob<S>{{{job.batch, job.n, job.factors.as_const(), job.report}, {job.pivots, job.n}}});
}

/// A determinant, an inverse or getri, a piece of the batch at a time. The factors go to the workspace, unless they
/// are given and the result does not overwrite them.
template <class Job>
class StepsInWorkspace {
  using S = typename Job::Scalar;

 public:
  explicit StepsInWorkspace(const Job& job) : job_(job) {}

  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(piece_) * bytes_each_; }

  void enqueue(const Context& context) const {
    const Workspace workspace(context, bytes());
    const int n = job_.n;
    const Batch<S> squares = Batch<S>::packed(reinterpret_cast<S*>(workspace.data()), n, n);
    int* const lists = reinterpret_cast<int*>(workspace.data() + static_cast<std::size_t>(piece_) * square_bytes_);
    for_each_piece(job_.batch, piece_, [&](Index first, Index count) {
      const RecursiveLu<S> lu(context, count);
      const SquareJob<S> piece{count, n, job_.a.skip(first), job_.report.skip(first)};
      if constexpr (is_job<FactorJob, Job>) {
        factor_stepwise(context, FactorJob<S>{piece, squares, lists}, false);
      } else {
        FactoredJob<S> factored{piece, {lists, n}};
        if constexpr (is_job<InverseJob, Job>) {
          lu.factor(factored.a, {count, n, n, squares, lists, nullptr});
        } else {
          factored.pivots = job_.pivots.skip(first);
          if (square_bytes_ != 0) lu.copy(factored.a, squares, n, n);
        }
        if (square_bytes_ != 0) factored.a = squares.as_const();
        const Batch<S> inverse = job_.inverse.skip(first);
        lu.invert(factored.a, factored.pivots, n, inverse, lists + count * n);
        launch_diagonal<warp_size>(context, DiagonalJob<S>{factored, nullptr, inverse, n});
      }
    });
  }

 private:
  [[nodiscard]] bool is_in_place() const {
    if constexpr (is_inversion<Job>) {
      return job_.a.starts_with(job_.inverse.as_const());
    } else {
      return false;
    }
  }

  const Job& job_;
  std::size_t side_ = static_cast<std::size_t>(job_.n);
  std::size_t square_bytes_ = is_job<GetriJob, Job> && !is_in_place() ? 0 : side_ * side_ * sizeof(S);
  std::size_t bytes_each_ = square_bytes_ + 2 * side_ * sizeof(int);
  Index piece_ = items_in_workspace(job_.batch, bytes_each_, limit_for_factors(job_.n, is_in_place()));
};

template <class Job>
void run_stepwise(const Context& context, const Job& job) {
  if constexpr (is_job<FactorJob, Job>) {
    if (job.factors) return factor_stepwise(context, job);
  }
  StepsInWorkspace<Job>(job).enqueue(context);
}

}  // namespace myriad::detail::gpu
