// The elementwise steps of a condition number. It comes from the norms of LU and of its inverse, which are those of
// the matrix whatever its swaps.
#pragma once

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "elementwise.hpp"
#include "scaled.hpp"

namespace myriad::detail {

/// An element of U, times the power of two that brings the first pivot near 1. After that, neither norm is out of
/// range unless their product is.
template <class S>
MYRIAD_INLINE S normalised(S element, S first_pivot) {
  const int exponent = Scaled<Wide<S>>::split(widen(first_pivot)).exponent;
  return narrow<S>(Scaled<Wide<S>>::divided(widen(element), is_zero(first_pivot) ? 0 : exponent));
}

/// An inverse that is not finite is that of a singular matrix, or as good as one.
template <class R>
MYRIAD_INLINE R reciprocal_condition(double norm, double norm_of_inverse) {
  if (!is_finite(norm)) return not_a_number<R>();
  return is_finite(norm_of_inverse) ? narrow<R>(1 / norm / norm_of_inverse) : 0;
}

/// L, or U `normalised`, or both as getrf stores them.
template <class S>
struct FactorPartJob : ElementwiseJob<S> {
  Batch<const S> lu;
  bool lower, upper;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    const Matrix<const S> factors = lu[index];
    const S element = load_if(row > col ? lower : upper, &factors(row, col));
    return select(row > col, element,
                  select(upper, normalised(element, factors(0, 0)), from_real<S>(row == col ? 1 : 0)));
  }
};

struct NoSwapsJob : ElementwiseJob<int> {
  [[nodiscard]] MYRIAD_INLINE static int value(Index, int row, int) { return row + 1; }
};

template <class R>
struct ReciprocalConditionJob : ElementwiseJob<R> {
  const R *norms, *norms_of_inverses;

  [[nodiscard]] MYRIAD_INLINE R value(Index index, int, int) const {
    return reciprocal_condition<R>(widen(norms[index]), widen(norms_of_inverses[index]));
  }
};

}  // namespace myriad::detail
