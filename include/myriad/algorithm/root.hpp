// The square root of a positive number, and its reciprocal.
#pragma once

#include <cmath>
#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"

namespace myriad::detail {

#ifdef __CUDA_ARCH__
// clang-format off
MYRIAD_INLINE float estimate_reciprocal_root(float x) { asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
MYRIAD_INLINE double estimate_reciprocal_root(double x) { asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x)); return x; }
// clang-format on
#endif

/// For an element on the diagonal of a Cholesky factor.
template <class S>
MYRIAD_INLINE bool is_failed_root(S root) {
  return is_zero(real_part(root)) || !is_finite(real_part(root));
}

/// Both are NaN unless the number is positive and finite.
template <class R>
struct Root {
  R value, reciprocal;

#ifdef __CUDA_ARCH__
  /// Newton's iteration from the hardware's estimate. It has no branch, so other work fills its waits.
  MYRIAD_INLINE explicit Root(R square) {
    constexpr bool single = std::is_same_v<R, float>;
    constexpr auto up = static_cast<R>(single ? 0x1p+32 : 0x1p+256);
    const bool tiny = magnitude(square) < magnitude(1 / (up * up));
    square = multiply(square, tiny ? up * up : R{1});
    R estimate = estimate_reciprocal_root(square);
    R root = multiply(square, estimate);
    R half = multiply(estimate, R{0.5});
    if constexpr (!single) {
      const R error = multiply_add(negate(root), half, R{0.5});
      root = multiply_add(root, error, root);
      half = multiply_add(half, error, half);
      estimate = multiply_add(estimate, error, estimate);
    }
    root = multiply_add(multiply_add(negate(root), root, square), half, root);
    estimate = multiply_add(multiply_add(negate(root), estimate, R{1}), estimate, estimate);
    value = multiply(root, tiny ? 1 / up : R{1});
    reciprocal = multiply(estimate, tiny ? up : R{1});
  }
#else
  MYRIAD_INLINE explicit Root(R square)
      : value(square > 0 && is_finite(square) ? std::sqrt(square) : not_a_number<R>()), reciprocal(1 / value) {}
#endif
};

}  // namespace myriad::detail
