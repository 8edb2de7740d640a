// One matrix of each job, from inputs to outputs, on one CPU thread.
#pragma once

#include <cstddef>

#include "../algorithm/determinant.hpp"
#include "../algorithm/householder.hpp"
#include "../algorithm/in_memory.hpp"
#include "../algorithm/inverse_update.hpp"
#include "../algorithm/norm.hpp"
#include "../algorithm/residual.hpp"
#include "../core/config.hpp"
#include "../core/jobs.hpp"
#include "../core/workspace.hpp"
#include "blocked_lu.hpp"
#include "cholesky.hpp"

namespace myriad::detail::host {

template <class Job>
std::size_t scratch_bytes([[maybe_unused]] const Job& job) {
  if constexpr (is_job<FactorJob, Job>) {
    return job.factors ? 0 : factor_scratch_bytes<typename Job::Scalar>(job.n);
  } else if constexpr (is_inversion<Job> || is_job<SolveJob, Job>) {
    return factor_scratch_bytes<typename Job::Scalar>(job.n);
  } else if constexpr (is_job<PotriJob, Job>) {
    return squares_to_invert * factor_scratch_bytes<typename Job::Scalar>(job.n);
  } else if constexpr (is_cholesky_job<Job>) {
    return job.factored ? 0 : factor_scratch_bytes<typename Job::Scalar>(job.n);
  } else {
    return 0;
  }
}

template <class S, int Rank = highest_fused_rank>
using UpdateScratch = UpdateExchange<S, Rank, largest_fused_update>;

template <class S>
std::size_t scratch_bytes(const UpdateJob<S>&) {
  return round_up<std::size_t>(sizeof(UpdateScratch<S>), 128);
}

class Worker {
 public:
  explicit Worker(std::byte* scratch) : scratch_(scratch) {}

  template <class S>
  void operator()(const FactorJob<S>& job, Index index) const {
    const Matrix<S> lu = job.factors ? job.factors[index] : scratch_matrix(job);
    factor(job, index, lu, job.factors ? job.pivots + index * job.n : scratch_pivots(job));
  }

  template <class S>
  void operator()(const InverseJob<S>& job, Index index) const {
    const Matrix<S> lu = scratch_matrix(job);
    const int info = factor(job, index, lu, scratch_pivots(job));
    invert(job.n, lu, scratch_pivots(job), info == 0, job.inverse[index]);
  }

  template <class S>
  void operator()(const SolveJob<S>& job, Index index) const {
    const Matrix<S> lu = scratch_matrix(job);
    const int info = factor(job, index, lu, scratch_pivots(job));
    copy_in_team(team_, job.b[index], job.x[index], job.n, job.nrhs);
    solve(job.n, Op::none, lu.as_const(), scratch_pivots(job), info == 0, job.x[index], job.nrhs);
  }

  template <class S>
  void operator()(const GetrsJob<S>& job, Index index) const {
    const bool solvable =
        report(job, index, job.a[index], job.pivots[index]) == 0 && are_valid_pivots(team_, job.n, job.pivots[index]);
    copy_in_team(team_, job.b[index], job.x[index], job.n, job.nrhs);
    solve(job.n, job.op, job.a[index], job.pivots[index], solvable, job.x[index], job.nrhs);
  }

  template <class S>
  void operator()(const GetriJob<S>& job, Index index) const {
    const Matrix<S> lu = scratch_matrix(job);
    copy_in_team(team_, job.a[index], lu, job.n, job.n);
    const bool solvable =
        report(job, index, lu.as_const(), job.pivots[index]) == 0 && are_valid_pivots(team_, job.n, job.pivots[index]);
    invert(job.n, lu, job.pivots[index], solvable, job.inverse[index]);
  }

  template <class S>
  void operator()(const RectangularJob<S>& job, Index index) const {
    const int steps = smaller(job.rows, job.cols);
    const Matrix<S> a = job.a[index];
    factor_in_place(job.rows, job.cols, a, job.pivots + index * steps);
    job.info[index] = first_zero_pivot(team_, steps, [&](int k) { return a(k, k); });
  }

  template <class S>
  void operator()(const TrsmJob<S>& job, Index index) const {
    const Matrix<S> x = job.x[index];
    if (job.scales)
      assign_in_team(team_, x, job.n, job.cols, [&](Index i, Index j) { return multiply(job.alpha, x(i, j)); });
    solve_triangle<S>(job.n, {job.t[index], job.conjugate}, job.upper, job.unit_diagonal, x, job.cols);
    if (!job.unit_diagonal) in_team<NoExchange>(job, index);
  }

  template <class S>
  void operator()(const NormJob<S>& job, Index index) const {
    in_team<TeamValues<1>>(job, index);
  }

  template <class S>
  void operator()(const ResidualJob<S>& job, Index index) const {
    if (job.mask().accepts(index)) in_team<TeamValues<1>>(job, index);
  }

  template <class S>
  void operator()(const UpdateJob<S>& job, Index index) const {
    if (job.is_row_ratio()) return in_team<NoExchange>(job, index);
    if (!job.mask.accepts(index)) return;
    job.change.k == 1 ? run_in_team(team_, *reinterpret_cast<UpdateScratch<S, 1>*>(scratch_), job, index, true)
                      : run_in_team(team_, *reinterpret_cast<UpdateScratch<S>*>(scratch_), job, index, true);
  }

  template <class S>
  void operator()(const ReflectJob<S>& job, Index index) const {
    const int tiles = divide_up(job.cols, reflected_together);
    for (int tile = 0; tile < tiles; ++tile) run_in_group(team_, job, index * tiles + tile);
  }

  template <class S>
  void operator()(const GeqrfJob<S>& job, Index index) const {
    run_in_group(team_, job, index);
    if (job.info != nullptr) in_team<NoExchange>(RankJob<S>{job.batch, job.steps(), job.a.as_const(), job.info}, index);
  }

  template <class Job>
  void operator()(const Job& job, Index index) const {
    if constexpr (is_cholesky_job<Job>) {
      run_cholesky(job, index, reinterpret_cast<typename Job::Scalar*>(scratch_));
    } else if constexpr (is_job<RootsJob, Job> || is_job<RankJob, Job>) {
      in_team<NoExchange>(job, index);
    } else {
      run_in_memory(team_, job, index);
    }
  }

 private:
  template <class Exchange, class Job>
  void in_team(const Job& job, Index index) const {
    Exchange exchange{};
    run_in_team(team_, exchange, job, index, true);
  }

  template <class S>
  [[nodiscard]] Matrix<S> scratch_matrix(const SquareJob<S>& job) const {
    return {reinterpret_cast<S*>(scratch_), 1, job.n};
  }

  template <class S>
  [[nodiscard]] int* scratch_pivots(const SquareJob<S>& job) const {
    return reinterpret_cast<int*>(reinterpret_cast<S*>(scratch_) + Index{job.n} * job.n);
  }

  template <class S>
  int report(const SquareJob<S>& job, Index index, Matrix<const S> lu, const int* pivots) const {
    const auto pivot = [&](int k) { return lu(k, k); };
    const int info = first_zero_pivot(team_, job.n, pivot);
    write_report(team_, job.report, index, true, job.n, info, pivot, [&](int k) { return pivots[k] != k + 1; });
    return info;
  }

  template <class S>
  int factor(const SquareJob<S>& job, Index index, Matrix<S> a, int* pivots) const {
    copy_in_team(team_, job.a[index], a, job.n, job.n);
    factor_in_place(job.n, job.n, a, pivots);
    return report(job, index, a.as_const(), pivots);
  }

  template <class S>
  void solve(int n, Op op, Matrix<const S> lu, const int* pivots, bool solvable, Matrix<S> b, int cols) const {
    if (!solvable) {
      poison(team_, b, n, cols);
    } else if (n > 0 && cols > 0) {
      substitute_in_place(n, op, lu, pivots, b, cols);
    }
  }

  template <class S>
  void invert(int n, Matrix<S> lu, const int* pivots, bool solvable, Matrix<S> inverse) const {
    if (!solvable) {
      poison(team_, inverse, n, n);
    } else if (n > 0) {
      invert_factors(n, lu.as_const(), pivots, inverse);
    }
  }

  Alone team_{{}};
  std::byte* scratch_;
};

}  // namespace myriad::detail::host
