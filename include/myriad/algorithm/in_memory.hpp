// One matrix of each job, from inputs to outputs, for a team that works in memory: a CPU thread or a GPU block.
#pragma once

#include <cstddef>

#include "../core/config.hpp"
#include "../core/jobs.hpp"
#include "blocked_lu.hpp"
#include "determinant.hpp"
#include "product.hpp"

namespace myriad::detail {

/// Room for one team's copy of a matrix and its pivots.
template <class S>
std::size_t factor_scratch_bytes(Index n) {
  constexpr std::size_t alignment = 128;
  const auto side = static_cast<std::size_t>(n);
  return divide_up(side * side * sizeof(S) + side * sizeof(int), alignment) * alignment;
}

template <class S>
std::size_t scratch_bytes(const SquareJob<S>& job) {
  return factor_scratch_bytes<S>(job.n);
}
template <class S>
std::size_t scratch_bytes(const FactorJob<S>& job) {
  return job.factors ? 0 : factor_scratch_bytes<S>(job.n);
}
template <class S>
std::size_t scratch_bytes(const GetrsJob<S>&) {
  return 0;
}
template <class S>
std::size_t scratch_bytes(const DiagonalJob<S>&) {
  return 0;
}
template <class S>
std::size_t scratch_bytes(const GemmJob<S>&) {
  return 0;
}

template <class Team>
class InMemory {
 public:
  MYRIAD_INLINE InMemory(const Team& team, PivotSearch<Team::groups>& search, std::byte* scratch)
      : team_(team), search_(search), scratch_(scratch) {}

  template <class S>
  MYRIAD_INLINE void operator()(const FactorJob<S>& job, Index index) const {
    const Matrix<S> lu = job.factors ? job.factors[index] : scratch_matrix(job);
    factor(job, index, lu, job.factors ? job.pivots + index * job.n : scratch_pivots(job));
  }

  template <class S>
  MYRIAD_INLINE void operator()(const InverseJob<S>& job, Index index) const {
    const Matrix<S> lu = scratch_matrix(job);
    const int info = factor(job, index, lu, scratch_pivots(job));
    invert(job.n, lu, scratch_pivots(job), info == 0, job.inverse[index]);
  }

  template <class S>
  MYRIAD_INLINE void operator()(const SolveJob<S>& job, Index index) const {
    const Matrix<S> lu = scratch_matrix(job);
    const int info = factor(job, index, lu, scratch_pivots(job));
    copy(job.b[index], job.x[index], job.n, job.nrhs);
    solve(job.n, Op::none, lu.as_const(), scratch_pivots(job), info == 0, job.x[index], job.nrhs);
  }

  template <class S>
  MYRIAD_INLINE void operator()(const GetrsJob<S>& job, Index index) const {
    const bool solvable =
        report(job, index, job.a[index], job.pivots[index]) == 0 && are_valid_pivots(team_, job.n, job.pivots[index]);
    copy(job.b[index], job.x[index], job.n, job.nrhs);
    solve(job.n, job.op, job.a[index], job.pivots[index], solvable, job.x[index], job.nrhs);
  }

  template <class S>
  MYRIAD_INLINE void operator()(const GetriJob<S>& job, Index index) const {
    const Matrix<S> lu = scratch_matrix(job);
    copy(job.a[index], lu, job.n, job.n);
    const bool solvable =
        report(job, index, lu.as_const(), job.pivots[index]) == 0 && are_valid_pivots(team_, job.n, job.pivots[index]);
    invert(job.n, lu, job.pivots[index], solvable, job.inverse[index]);
  }

  template <class S>
  MYRIAD_INLINE void operator()(const DiagonalJob<S>& job, Index index) const {
    const int known = job.known_info != nullptr ? job.known_info[index] : 0;
    if (job.report.info == nullptr && !job.report.wants_determinant()) {
      const bool suspect =
          job.known_info != nullptr ? known > 0 : !job.result_shows_singularity || !is_finite(job.result[index](0, 0));
      if (!team_.any_in_warp(suspect)) return;
    }
    const Matrix<const S> lu = job.a[index];
    const int* pivots = job.pivots[index];
    // After a zero pivot a vendor's factors hold anything, and must not turn a determinant of 0 into NaN.
    const auto pivot = [&](int k) {
      if (known > 0 && k + 1 >= known) return S{};
      return is_valid_pivot(pivots[k], k, job.n) ? lu(k, k) : not_a_number<S>();
    };
    const int info = first_zero_pivot(team_, job.n, pivot);
    write_report(team_, job.report, index, true, job.n, info, pivot, [&](int k) { return pivots[k] != k + 1; });
    if (info != 0 && job.result) poison(job.result[index], job.n, job.result_cols);
  }

  template <class S>
  MYRIAD_INLINE void operator()(const GemmJob<S>& job, Index index) const {
    const Matrix<S> c = job.c[index];
    subtract_products(
        team_, job.m, job.n, job.k, Factor<S>{job.a[index], job.conjugate_a}, Factor<S>{job.b[index], job.conjugate_b},
        [](Index, Index) { return S{}; },
        [&](Index i, Index j, S negated) {
          // As in the BLAS, a beta of zero means that c is not read.
          c(i, j) = subtract_product(is_zero(job.beta) ? S{} : multiply(job.beta, c(i, j)), job.alpha, negated);
        });
  }

 private:
  template <class S, class Value>
  MYRIAD_INLINE void assign(Matrix<S> to, int rows, int cols, Value value) const {
    for (Index j = team_.group(); j < cols; j += Team::groups) {
      for (int i = team_.lane(); i < rows; i += Team::lanes) to(i, j) = value(i, j);
    }
    team_.sync();
  }

  template <class S>
  MYRIAD_INLINE void poison(Matrix<S> result, int rows, int cols) const {
    for (Index j = team_.group(); j < cols; j += Team::groups) {
      for (int i = team_.lane(); i < rows; i += Team::lanes) result(i, j) = not_a_number<S>();
    }
  }

  template <class S>
  MYRIAD_INLINE void copy(Matrix<const S> from, Matrix<S> to, int rows, int cols) const {
    if (from.origin != to.origin) assign(to, rows, cols, from);
  }

  template <class S>
  [[nodiscard]] MYRIAD_INLINE Matrix<S> scratch_matrix(const SquareJob<S>& job) const {
    return {reinterpret_cast<S*>(scratch_), 1, job.n};
  }

  template <class S>
  [[nodiscard]] MYRIAD_INLINE int* scratch_pivots(const SquareJob<S>& job) const {
    return reinterpret_cast<int*>(reinterpret_cast<S*>(scratch_) + Index{job.n} * job.n);
  }

  template <class S>
  MYRIAD_INLINE int report(const SquareJob<S>& job, Index index, Matrix<const S> lu, const int* pivots) const {
    const auto pivot = [&](int k) { return lu(k, k); };
    const int info = first_zero_pivot(team_, job.n, pivot);
    write_report(team_, job.report, index, true, job.n, info, pivot, [&](int k) { return pivots[k] != k + 1; });
    return info;
  }

  template <class S>
  MYRIAD_INLINE int factor(const SquareJob<S>& job, Index index, Matrix<S> a, int* pivots) const {
    copy(job.a[index], a, job.n, job.n);
    factor_in_memory(team_, search_, job.n, a, pivots);
    return report(job, index, a.as_const(), pivots);
  }

  template <class S>
  MYRIAD_INLINE void solve(int n, Op op, Matrix<const S> lu, const int* pivots, bool solvable, Matrix<S> b,
                           int cols) const {
    if (!solvable) {
      poison(b, n, cols);
    } else if (n > 0 && cols > 0) {
      substitute_in_memory(team_, n, op, lu, pivots, b, cols);
    }
  }

  template <class S>
  MYRIAD_INLINE void invert(int n, Matrix<S> lu, const int* pivots, bool solvable, Matrix<S> inverse) const {
    assign(inverse, n, n, [](Index i, Index j) { return from_real<S>(i == j ? 1 : 0); });
    solve(n, Op::none, lu.as_const(), pivots, solvable, inverse, n);
  }

  const Team& team_;
  PivotSearch<Team::groups>& search_;
  std::byte* scratch_;
};

}  // namespace myriad::detail
