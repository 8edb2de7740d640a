// What the pivots of an elimination say about the matrix: info, determinant, sign and logarithm.
#pragma once

#include <cmath>
#include <type_traits>

#include "../core/config.hpp"
#include "../core/jobs.hpp"
#include "arithmetic.hpp"
#include "scaled.hpp"

namespace myriad::detail {

/// Whether getrf could have written this pivot index at step k.
MYRIAD_INLINE bool is_valid_pivot(int pivot, int k, int n) { return pivot > k && pivot <= n; }

template <class Team>
MYRIAD_INLINE bool are_valid_pivots(const Team& team, int n, const int* pivots) {
  int invalid = 0;
  MYRIAD_UNROLL_BY(4)
  for (int k = team.lane(); k < n; k += Team::lanes) {
    if (!is_valid_pivot(pivots[k], k, n)) invalid = 1;
  }
  return team.max_in_group(invalid) == 0;
}

/// LAPACK's info: the 1-based index of the first zero among `pivot(0) ... pivot(n - 1)`, or 0. Every lane gets it.
template <int Together = 1, class Team, class Pivot>
MYRIAD_INLINE int first_zero_pivot(const Team& team, int n, Pivot pivot) {
  int from_end = 0;
  MYRIAD_UNROLL_BY(Together)
  for (int k = team.lane(); k < n; k += Team::lanes) {
    if (is_zero(pivot(k))) from_end = larger(from_end, n - k);
  }
  from_end = team.max_in_group(from_end);
  return from_end == 0 ? 0 : n - from_end + 1;
}

/// Of mantissa * 2^exponent.
MYRIAD_OUT_OF_LINE double logarithm(double mantissa, int exponent) {
  constexpr double log_of_two = 0.693147180559945309417;
  return multiply_add(exponent, log_of_two, std::log(mantissa));
}

template <class S>
MYRIAD_OUT_OF_LINE void write_determinant(Report<S> report, Index index, Scaled<Wide<S>> det) {
  const bool zero = is_zero(det.mantissa);
  if (report.det != nullptr) report.det[index] = zero ? S{} : narrow<S>(det.value());
  if (report.sign == nullptr) return;

  double modulus = 0;
  Wide<S> sign{};
  if constexpr (is_complex<S>) {
    const auto [re, im] = det.mantissa;
    modulus = std::sqrt(multiply_add(im, im, multiply(re, re)));
    sign = {re / modulus, im / modulus};
  } else {
    modulus = std::fabs(det.mantissa);
    sign = modulus > 0 ? std::copysign(1.0, det.mantissa) : modulus;
  }
  report.sign[index] = zero ? S{} : narrow<S>(sign);
  report.log_abs[index] = narrow<Real<S>>(logarithm(modulus, det.exponent));
}

/// Of `factor(0) ... factor(n - 1)`. The first lane of each group gets it.
template <class Team, class Factor>
MYRIAD_INLINE auto product_of(const Team& team, int n, Factor factor) {
  using S = decltype(factor(0));
  // The order depends on n alone, so that every team of several lanes finds the same bits.
  const int lanes = smaller(Team::lanes, n <= 32 ? 4 : n <= 64 ? 8 : n <= 128 ? 16 : 32);
  using Product = Scaled<Wide<S>>;
  Product product{from_real<Wide<S>>(1), 0};
  MYRIAD_UNROLL_BY(1)
  for (int k = team.lane(); k < n; k += lanes) {
    const Wide<S> wide = widen(factor(k));
    // No float is near the ends of a double's range.
    product = product.times(std::is_same_v<S, Wide<S>> ? Product::split(wide) : Product{wide, 0});
  }
  MYRIAD_UNROLL_BY(1)
  for (int mask = 1; mask < lanes; mask *= 2) {
    product = product.times({team.exchange(product.mantissa, mask), team.exchange(product.exponent, mask)});
  }
  return product;
}

/// Fills entry `index` of the report, if `wanted`, from the pivots and from whether each step `swapped` rows.
template <class Team, class S, class Pivot, class Swapped>
MYRIAD_INLINE void write_report(const Team& team, const Report<S>& report, Index index, bool wanted, int n, int info,
                                Pivot pivot, Swapped swapped) {
  const bool writer = wanted && team.rank() == 0;
  if (writer && report.info != nullptr) report.info[index] = info;
  if (!report.wants_determinant() || !team.in_first_warp()) return;
  const auto det = product_of(team, n, [&](int k) { return select(swapped(k), negate(pivot(k)), pivot(k)); });
  if (writer) write_determinant(report, index, det);
}

}  // namespace myriad::detail
