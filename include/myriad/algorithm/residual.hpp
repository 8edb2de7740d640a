// One step of iterative refinement, apart from its solve. Residuals are summed in double precision.
#pragma once

#include <cmath>
#include <type_traits>

#include "../core/config.hpp"
#include "../core/matrix_jobs.hpp"
#include "arithmetic.hpp"
#include "line_sums.hpp"

namespace myriad::detail {

MYRIAD_INLINE double sum_of_parts(double x) { return std::fabs(x); }
MYRIAD_INLINE double sum_of_parts(Complex<double> x) { return add_magnitudes(x.re, x.im); }

/// A row of -a x, and of |a| |x|.
template <class W>
struct ResidualSum {
  W value;
  double bound;

  MYRIAD_INLINE void take(W a, W x) {
    value = subtract_product(value, a, x);
    bound = multiply_add(sum_of_parts(a), sum_of_parts(x), bound);
  }

  template <class Team>
  MYRIAD_INLINE void merge(const Team& team, int mask) {
    value = add(value, team.exchange(value, mask));
    bound += team.exchange(bound, mask);
  }
};

template <class Team, class S>
MYRIAD_INLINE void run_in_team(const Team& team, TeamValues<Team::size>& values, const ResidualJob<S>& job, Index index,
                               bool live) {
  using Sum = ResidualSum<Wide<S>>;
  const Matrix<const S> b = job.b[index];
  const Matrix<S> x = job.x[index];
  const Matrix<S> r = job.r[index];
  double error = 0;
  MYRIAD_UNROLL_BY(1)
  for (int j = 0; j < job.nrhs; ++j) {
    for (int i = team.rank(); job.corrects && live && i < job.n; i += Team::size) x(i, j) = add(x(i, j), r(i, j));
    team.sync();
    sum_lines<Sum>(
        team, job.a[index], job.n, job.n,
        [&](Sum& sum, S element, int k) { sum.take(widen(conjugate_if(job.conjugate, element)), widen(x(k, j))); },
        [&](int i, Sum sum) {
          sum.take(widen(b(i, j)), from_real<Wide<S>>(-1));
          if (live) r(i, j) = narrow<S>(sum.value);
          if (!is_zero(sum.value)) error = dominant(error, sum_of_parts(sum.value) / sum.bound);
        });
  }
  error = combine_in_team(team, values, error, [](double p, double q) { return dominant(p, q); });
  if (!live || team.rank() != 0) return;
  // LAPACK's rule: go on while the error is above the unit roundoff, and at least halves.
  constexpr double roundoff = std::is_same_v<Real<S>, float> ? 0x1p-24 : 0x1p-53;
  job.unfinished[index] = error > roundoff && (!job.corrects || 2 * error <= widen(job.error[index])) ? 1 : 0;
  job.error[index] = narrow<Real<S>>(error);
}

}  // namespace myriad::detail
