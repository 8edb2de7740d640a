// The jobs on a positive definite matrix, by one CPU thread.
#pragma once

#include <algorithm>

#include "../algorithm/cholesky.hpp"
#include "../algorithm/tile_substitution.hpp"
#include "../core/cholesky_jobs.hpp"
#include "../core/operand.hpp"
#include "blocked_lu.hpp"
#include "one_thread.hpp"

namespace myriad::detail::host {

/// For a column-major triangle.
template <class S>
void factor_positive_definite(int n, Matrix<S> a) {
  for (int first = 0; first < n; first += panel_width) {
    const int last = smaller(n, first + panel_width);
    for (int k = first; k < last; ++k) {
      const Root<Real<S>> root(real_part(a(k, k)));
      a(k, k) = from_real<S>(root.value);
      for (int i = k + 1; i < n; ++i) a(i, k) = times_real(a(i, k), root.reciprocal);
      for (int j = k + 1; j < last; ++j) {
        for (int i = j; i < n; ++i) a(i, j) = subtract_product(a(i, j), a(i, k), conjugate_if(true, a(j, k)));
      }
    }
    for (int j = last; j < n; ++j) {
      S mirrored[panel_width];
      for (int k = 0; k < panel_width; ++k) mirrored[k] = conjugate_if(true, a(j, first + k));
      subtract_columns(n - j, a.from(j, first).as_const(), mirrored, &a(j, j));
    }
  }
}

template <class Visit>
void for_each_in_triangle(int n, Visit visit) {
  for (int j = 0; j < n; ++j) {
    for (int i = j; i < n; ++i) visit(i, j);
  }
}

inline constexpr int squares_to_invert = 2;

/// `InverseTile`'s method in vectors, from a column-major factor, which it destroys, to the lower triangle of
/// `inverse`.
template <class S>
void invert_in_panels(int n, Matrix<S> l, Matrix<S> inverse) {
  invert_lower(n, l.as_const(), false, inverse);
  const Matrix<S> adjoint = l;
  assign_in_team(Alone({}), adjoint, n, n, [&](Index i, Index j) { return conjugate_if(true, inverse(j, i)); });
  for (int j = 0; j < n; ++j) {
    S* const column = &inverse(j, j);
    std::fill_n(column, n - j, S{});
    int k = j;
    for (; (n - k) % panel_width != 0; ++k) {
      for (int i = j; i <= k; ++i)
        inverse(i, j) = multiply_add(adjoint(i, k), conjugate_if(true, adjoint(j, k)), inverse(i, j));
    }
    for (; k < n; k += panel_width) {
      S negated[panel_width];
      for (int term = 0; term < panel_width; ++term) negated[term] = negate(conjugate_if(true, adjoint(j, k + term)));
      subtract_columns(k + panel_width - j, adjoint.from(j, k).as_const(), negated, column);
    }
    *column = from_real<S>(real_part(*column));
  }
}

/// `room` holds n x n elements, unless the job only reads factors; for an inverse, `squares_to_invert` times as many.
template <class Job, class S>
void run_cholesky(const Job& job, Index index, S* room) {
  const int n = job.n;
  const Alone team({});
  const Matrix<S> own{room, 1, n};
  Matrix<const S> lower = job.a[index];
  if (!job.factored || is_job<PotriJob, Job>) {
    for_each_in_triangle(n, [&](int i, int j) { own(i, j) = lower(i, j); });
    if (!job.factored) factor_positive_definite(n, own);
    lower = own.as_const();
  }
  [[maybe_unused]] const bool sound = report_roots(team, job, index, true, n, lower);

  if constexpr (is_job<PotrfJob, Job>) {
    if (job.factor) for_each_in_triangle(n, [&, to = job.factor[index]](int i, int j) { to(i, j) = lower(i, j); });
  } else if constexpr (is_job<PotrsJob, Job>) {
    if (!job.x) return;
    const Matrix<S> x = job.x[index];
    if (!sound) return poison(team, x, n, job.nrhs);
    copy_in_team(team, job.b[index], x, n, job.nrhs);
    solve_triangle<S>(n, {lower, job.conjugate}, false, false, x, job.nrhs);
    solve_triangle<S>(n, {lower.transposed(), is_complex<S> && !job.conjugate}, true, false, x, job.nrhs);
  } else {
    const Matrix<S> inverse{room + Index{n} * n, 1, n};
    invert_in_panels(n, own, inverse);
    for_each_in_triangle(n, [&, to = job.inverse[index]](int i, int j) {
      if (job.rest == Rest::mirrored) to(j, i) = solution(sound, conjugate_if(true, inverse(i, j)));
      to(i, j) = solution(sound, inverse(i, j));
    });
  }
}

}  // namespace myriad::detail::host
