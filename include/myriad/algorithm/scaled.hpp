// Numbers kept as mantissa and exponent, so that products and quotients stay in range.
#pragma once

#include <cmath>

#include "../core/config.hpp"
#include "arithmetic.hpp"

namespace myriad::detail {

MYRIAD_INLINE double times_power_of_two(double x, int exponent) { return std::ldexp(x, exponent); }
MYRIAD_INLINE Complex<double> times_power_of_two(Complex<double> x, int exponent) {
  return {std::ldexp(x.re, exponent), std::ldexp(x.im, exponent)};
}

MYRIAD_INLINE double largest_part(double x) { return x; }
MYRIAD_INLINE double largest_part(Complex<double> x) { return magnitude(x.re) < magnitude(x.im) ? x.im : x.re; }

/// mantissa * 2^exponent, where `W` is double or its complex. The mantissa is near 1, or is zero, infinite or NaN.
template <class W>
struct Scaled {
  static constexpr int bias = 1023;

  W mantissa;
  int exponent;

  MYRIAD_INLINE static Scaled split(W x) {
    const int biased = leading_bits(largest_part(x)) >> 20;
    // Subnormal numbers count as the smallest normal one, and the top binades as a lower one: the scale must be normal.
    const int exponent = smaller(larger(biased, 1), 2 * bias - 1) - bias;
    return {divided(x, exponent), exponent};
  }

  /// x / 2^exponent, for an exponent that `split` could give.
  MYRIAD_INLINE static W divided(W x, int exponent) {
    return times_real(x, bit_cast<double>(static_cast<std::uint64_t>(bias - exponent) << 52U));
  }

  [[nodiscard]] MYRIAD_INLINE Scaled times(Scaled other) const {
    Scaled product = split(multiply(mantissa, other.mantissa));
    product.exponent += exponent + other.exponent;
    return product;
  }

  [[nodiscard]] MYRIAD_INLINE W value() const { return times_power_of_two(mantissa, exponent); }
};

}  // namespace myriad::detail
