// Cholesky's factorisation in registers, and what follows from a factor wherever it lies.
//
// A matrix that is not positive definite gets NaN for a root, which spreads to every later column.
#pragma once

#include "../core/cholesky_jobs.hpp"
#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "determinant.hpp"
#include "in_memory.hpp"
#include "root.hpp"

namespace myriad::detail {

/// The first `steps` columns of a lower trapezoid, whose rows are dealt out cyclically to the lanes of a group.
/// Nothing above the diagonal affects the rest.
template <class Team, class S, int Rows, int Cols>
MYRIAD_INLINE void factor_trapezoid(const Team& team, S (&a)[Rows][Cols], int steps) {
  constexpr int lanes = Team::lanes;
  const auto root_of = [&](int k) { return Root<Real<S>>(team.broadcast(real_part(a[k / lanes][k]), k % lanes)); };
  Root<Real<S>> root = root_of(0);
  MYRIAD_UNROLL
  for (int k = 0; k < Cols; ++k) {
    if (k >= steps) break;
    MYRIAD_UNROLL
    for (int i = k / lanes; i < Rows; ++i) a[i][k] = times_real(a[i][k], root.reciprocal);
    if (team.lane() == k % lanes) a[k / lanes][k] = from_real<S>(root.value);
    MYRIAD_UNROLL
    for (int j = k + 1; j < Cols; ++j) {
      const S mirrored = conjugate_if(true, team.broadcast(a[j / lanes][k], j % lanes));
      MYRIAD_UNROLL
      for (int i = j / lanes; i < Rows; ++i) a[i][j] = subtract_product(a[i][j], a[i][k], mirrored);
      // The other columns are updated while the next root is on its way.
      if (j == k + 1) root = root_of(j);
    }
  }
}

/// LAPACK's info, from the diagonal of a factor `l(row, col)`. Every lane gets it.
template <int Together = 1, class Team, class Lower>
MYRIAD_INLINE int first_failed_root(const Team& team, int n, const Lower& l) {
  return first_zero_pivot<Together>(team, n, [&](int k) { return is_failed_root(l(k, k)) ? 0.0F : 1.0F; });
}

/// The first lane of each group gets the result.
template <class Team, class Lower>
MYRIAD_INLINE double log_determinant(const Team& team, int n, const Lower& l) {
  const Scaled<double> product = product_of(team, n, [&](int k) { return real_part(l(k, k)); });
  return 2 * logarithm(std::fabs(product.mantissa), product.exponent);
}

/// Fills in the job's info and log-determinant, if `wanted`. Returns whether the factor is sound.
template <class Team, class S, class Lower>
MYRIAD_INLINE bool report_roots(const Team& team, const CholeskyJob<S>& job, Index index, bool wanted, int n,
                                const Lower& l) {
  const int info = first_failed_root(team, n, l);
  const bool writer = wanted && team.rank() == 0;
  if (writer && job.info != nullptr) job.info[index] = info;
  if (job.log_det != nullptr && team.in_first_warp()) {
    const double found = log_determinant(team, n, l);
    if (writer) job.log_det[index] = narrow<Real<S>>(found);
  }
  return info == 0;
}

template <class Team, class S>
MYRIAD_INLINE void run_in_team(const Team& team, NoExchange&, const RootsJob<S>& job, Index index, bool live) {
  const bool sound = report_roots(team, job, index, live, job.n, job.a[index]);
  if (live && !sound && job.result) poison(team, job.result[index], job.n, job.result_cols);
}

}  // namespace myriad::detail
