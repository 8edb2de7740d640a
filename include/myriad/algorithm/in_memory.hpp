// One matrix of the jobs that any team can do where the matrix lies: a CPU thread, or part of a GPU block.
#pragma once

#include "../core/config.hpp"
#include "../core/jobs.hpp"
#include "../core/matrix_jobs.hpp"
#include "determinant.hpp"
#include "product.hpp"
#include "team.hpp"

namespace myriad::detail {

template <class Team, class S, class Value>
MYRIAD_INLINE void assign_in_team(const Team& team, Matrix<S> to, int rows, int cols, Value value) {
  for (Index j = team.group(); j < cols; j += Team::groups) {
    for (int i = team.lane(); i < rows; i += Team::lanes) to(i, j) = value(i, j);
  }
}

/// Does nothing if `to` is `from`.
template <class Team, class S>
MYRIAD_INLINE void copy_in_team(const Team& team, Matrix<const S> from, Matrix<S> to, int rows, int cols) {
  if (from.origin != to.origin) assign_in_team(team, to, rows, cols, from);
}

template <class Team, class S>
MYRIAD_INLINE void poison(const Team& team, Matrix<S> result, int rows, int cols) {
  assign_in_team(team, result, rows, cols, [](int, Index) { return not_a_number<S>(); });
}

template <class Team, class S>
MYRIAD_INLINE void run_in_memory(const Team& team, const DiagonalJob<S>& job, Index index) {
  const int known = job.known_info != nullptr ? job.known_info[index] : 0;
  if (job.report.info == nullptr && !job.report.wants_determinant()) {
    const bool suspect =
        job.known_info != nullptr ? known > 0 : !job.result_shows_singularity || !is_finite(job.result[index](0, 0));
    if (!team.any_in_warp(suspect)) return;
  }
  const Matrix<const S> lu = job.a[index];
  const int* pivots = job.pivots[index];
  // After a zero pivot a vendor's factors hold anything, and must not turn a determinant of 0 into NaN.
  const auto pivot = [&](int k) {
    return select(known > 0 && k + 1 >= known, S{},
                  select(is_valid_pivot(pivots[k], k, job.n), lu(k, k), not_a_number<S>()));
  };
  const int info = first_zero_pivot<Team::lanes == warp_size ? 8 : 4>(team, job.n, pivot);
  write_report(team, job.report, index, true, job.n, info, pivot, [&](int k) { return pivots[k] != k + 1; });
  if (job.result && (!are_valid_pivots(team, job.n, pivots) || info != 0))
    poison(team, job.result[index], job.n, job.result_cols);
}

template <class Team, class S>
MYRIAD_INLINE void run_in_memory(const Team& team, const GemmJob<S>& job, Index index) {
  const Matrix<S> c = job.c[index];
  subtract_products(
      team, job.m, job.n, job.k, Factor<S>{job.a[index], job.conjugate_a}, Factor<S>{job.b[index], job.conjugate_b},
      [](Index, Index) { return S{}; },
      [&](Index i, Index j, S negated) { finish_product(job.alpha, negated, job.beta, c(i, j)); });
}

/// What is left of a `TrsmJob` after its substitution.
template <class Team, class S>
MYRIAD_INLINE void run_in_team(const Team& team, NoExchange&, const TrsmJob<S>& job, Index index, bool live) {
  const Matrix<const S> t = job.t[index];
  const int info = first_zero_pivot(team, job.n, [&](int k) { return t(k, k); });
  if (live && info != 0) poison(team, job.x[index], job.n, job.cols);
}

}  // namespace myriad::detail
