// Division by a pivot: one multiplication as a rule, and safe over the whole range.
#pragma once

#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "scaled.hpp"

namespace myriad::detail {

/// x / pivot for any pivot. A zero pivot leaves x as it is, as in LAPACK's factorisation.
template <class S>
MYRIAD_OUT_OF_LINE S divide_carefully(S x, S pivot) {
  if (is_zero(pivot)) return x;
  if constexpr (is_complex<S>) {
    const auto top = Scaled<Wide<S>>::split(widen(x));
    const auto bottom = Scaled<Wide<S>>::split(widen(pivot));
    const auto [re, im] = bottom.mantissa;
    const Wide<S> turned = multiply(top.mantissa, {re, -im});
    const double norm = multiply_add(im, im, multiply(re, re));
    return narrow<S>(times_power_of_two(Wide<S>{turned.re / norm, turned.im / norm}, top.exponent - bottom.exponent));
  } else {
    return narrow<S>(widen(x) / widen(pivot));
  }
}

template <class S>
class Divisor {
 public:
  Divisor() = default;
  MYRIAD_INLINE explicit Divisor(S pivot) : ordinary_(has_normal_reciprocal(pivot)), factor_(reciprocal(pivot)) {
    if (!ordinary_) factor_ = pivot;
  }

  /// Whether dividing is one multiplication.
  [[nodiscard]] MYRIAD_INLINE bool is_ordinary() const { return ordinary_; }

  /// What to multiply by, for a caller that divides by any other pivot in a loop of its own.
  [[nodiscard]] MYRIAD_INLINE S factor_or_one() const { return select(ordinary_, factor_, from_real<S>(1)); }

  [[nodiscard]] MYRIAD_INLINE S divide(S x) const {
    return ordinary_ ? multiply(x, factor_) : divide_carefully(x, factor_);
  }

  /// Divides `element(first)` to `element(last - 1)`, with one branch for all.
  template <class Element>
  MYRIAD_INLINE void divide_range(int first, int last, Element element) const {
    if (ordinary_) {
      MYRIAD_UNROLL
      for (int i = first; i < last; ++i) element(i) = multiply(element(i), factor_);
    } else {
      MYRIAD_UNROLL
      for (int i = first; i < last; ++i) element(i) = divide_carefully(element(i), factor_);
    }
  }

  template <int Count>
  MYRIAD_INLINE void divide_each(S (&values)[Count]) const {
    divide_range(0, Count, [&](int i) -> S& { return values[i]; });
  }

 private:
  /// Whether everything inside `reciprocal(pivot)` is a normal number.
  MYRIAD_INLINE static bool has_normal_reciprocal(S pivot) {
    constexpr bool single = std::is_same_v<Real<S>, float>;
    constexpr int bias = single ? 127 : 1023;
    constexpr int shift = single ? 23 : 20;
    constexpr int range = is_complex<S> ? bias / 2 - 2 : bias - 1;
    return static_cast<unsigned>(leading_bits(pivot) - ((bias - range) << shift)) < unsigned{(2 * range) << shift};
  }

  bool ordinary_;
  /// The reciprocal of an ordinary pivot, else the pivot.
  S factor_;
};

}  // namespace myriad::detail
