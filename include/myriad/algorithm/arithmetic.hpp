// Real and complex arithmetic that gives the same results under any compiler flags.
//
// On the GPU, float operations are spelled in PTX because --use_fast_math would otherwise flush subnormal numbers to
// zero, and comparisons go through the bits for the same reason. Multiply-adds are fused everywhere, because a compiler
// left to itself fuses some and not others.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "../core/config.hpp"
#include "../core/element.hpp"

namespace myriad::detail {

template <class S>
inline constexpr bool on_tensor_cores = std::is_same_v<Real<S>, double>;

/// Neighbouring elements, which move to and from memory in as few pieces as can be.
template <class Value, int Count>
struct alignas(smaller(sizeof(Value) * Count, std::size_t{16})) Packed {
  Value at[Count];
};

template <class To, class From>
MYRIAD_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

#ifdef __CUDA_ARCH__
// clang-format off
MYRIAD_INLINE float negate(float x) { asm("neg.f32 %0, %0;" : "+f"(x)); return x; }
MYRIAD_INLINE float multiply(float a, float b) { asm("mul.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
MYRIAD_INLINE float multiply_add(float a, float b, float c) {
  asm("fma.rn.f32 %0, %1, %2, %0;" : "+f"(c) : "f"(a), "f"(b));
  return c;
}
MYRIAD_INLINE float add_magnitudes(float a, float b) {
  asm("{ .reg .f32 t; abs.f32 t, %1; abs.f32 %0, %0; add.rn.f32 %0, %0, t; }" : "+f"(a) : "f"(b));
  return a;
}
MYRIAD_INLINE double widen(float x) { double y; asm("cvt.f64.f32 %0, %1;" : "=d"(y) : "f"(x)); return y; }
MYRIAD_INLINE float to_float(double x) { float y; asm("cvt.rn.f32.f64 %0, %1;" : "=f"(y) : "d"(x)); return y; }
MYRIAD_INLINE double multiply(double a, double b) { return __dmul_rn(a, b); }
MYRIAD_INLINE double multiply_add(double a, double b, double c) { return __fma_rn(a, b, c); }
// clang-format on

/// For x and 1 / x both normal: the hardware's estimate and Newton's iteration, without the checks of a division.
MYRIAD_INLINE float reciprocal(float x) {
  float estimate;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return multiply_add(estimate, multiply_add(negate(x), estimate, 1.0F), estimate);
}

MYRIAD_INLINE double reciprocal(double x) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double error = multiply_add(-x, estimate, 1.0);
  estimate = multiply_add(estimate, multiply_add(error, error, error), estimate);
  return multiply_add(estimate, multiply_add(-x, estimate, 1.0), estimate);
}
#else
MYRIAD_INLINE float negate(float x) { return -x; }
MYRIAD_INLINE float multiply(float a, float b) { return a * b; }
MYRIAD_INLINE float multiply_add(float a, float b, float c) { return std::fma(a, b, c); }
MYRIAD_INLINE float add_magnitudes(float a, float b) { return std::fabs(a) + std::fabs(b); }
MYRIAD_INLINE double widen(float x) { return static_cast<double>(x); }
MYRIAD_INLINE float to_float(double x) { return static_cast<float>(x); }
MYRIAD_INLINE double multiply(double a, double b) { return a * b; }
MYRIAD_INLINE double multiply_add(double a, double b, double c) { return std::fma(a, b, c); }
MYRIAD_INLINE float reciprocal(float x) { return 1 / x; }
MYRIAD_INLINE double reciprocal(double x) { return 1 / x; }
#endif

MYRIAD_INLINE double negate(double x) { return -x; }
MYRIAD_INLINE double add_magnitudes(double a, double b) { return std::fabs(a) + std::fabs(b); }
MYRIAD_INLINE double widen(double x) { return x; }

/// Bits that order numbers by abs(re) + abs(im), with NaN above infinity.
MYRIAD_INLINE std::uint32_t magnitude(float x) { return bit_cast<std::uint32_t>(x) & (~std::uint32_t{0} >> 1U); }
MYRIAD_INLINE std::uint64_t magnitude(double x) { return bit_cast<std::uint64_t>(x) & (~std::uint64_t{0} >> 1U); }

template <class R>
MYRIAD_INLINE auto magnitude(Complex<R> x) {
  return magnitude(add_magnitudes(x.re, x.im));
}

/// The exponent and leading digits of `magnitude`. Never negative.
template <class S>
MYRIAD_INLINE int leading_bits(S x) {
  return static_cast<int>(magnitude(x) >> (8 * sizeof(Real<S>) - 32));
}

template <class S>
MYRIAD_INLINE bool is_zero(S x) {
  return magnitude(x) == 0;
}

/// False too for a complex number whose parts overflow when added.
template <class S>
MYRIAD_INLINE bool is_finite(S x) {
  return magnitude(x) < magnitude(static_cast<Real<S>>(INFINITY));
}

template <class S>
MYRIAD_INLINE S from_real(Real<S> x) {
  if constexpr (is_complex<S>) {
    return {x, 0};
  } else {
    return x;
  }
}

template <class S>
MYRIAD_INLINE Real<S> real_part(S x) {
  if constexpr (is_complex<S>) {
    return x.re;
  } else {
    return x;
  }
}

template <class S>
MYRIAD_INLINE Real<S> imaginary_part([[maybe_unused]] S x) {
  if constexpr (is_complex<S>) {
    return x.im;
  } else {
    return 0;
  }
}

/// By the sign bit.
template <class R>
MYRIAD_INLINE bool is_negative(R x) {
  return bit_cast<decltype(magnitude(x))>(x) != magnitude(x);
}

template <class S>
MYRIAD_INLINE S times_real(S x, Real<S> factor) {
  if constexpr (is_complex<S>) {
    return {multiply(x.re, factor), multiply(x.im, factor)};
  } else {
    return multiply(x, factor);
  }
}

/// Zero if not `wanted`. A conditional expression would send a complex number through local memory.
template <class S>
MYRIAD_INLINE S load_if(bool wanted, const S* from) {
  S value{};
  if (wanted) value = *from;
  return value;
}

template <class S>
MYRIAD_INLINE S select(bool condition, S if_true, S otherwise) {
  if (condition) otherwise = if_true;
  return otherwise;
}

/// Device code cannot call `std::swap`.
template <class S>
MYRIAD_INLINE void swap_values(S& a, S& b) {
  const S old_a = a;
  a = b;
  b = old_a;
}

template <class S>
MYRIAD_INLINE void swap_if(bool wanted, S& a, S& b) {
  const S old_a = a;
  a = select(wanted, b, a);
  b = select(wanted, old_a, b);
}

template <class S>
MYRIAD_INLINE S not_a_number() {
  const auto nan = static_cast<Real<S>>(NAN);
  if constexpr (is_complex<S>) {
    return {nan, nan};
  } else {
    return nan;
  }
}

template <class S>
MYRIAD_INLINE S conjugate_if([[maybe_unused]] bool wanted, S x) {
  if constexpr (is_complex<S>) x.im = wanted ? negate(x.im) : x.im;
  return x;
}

template <class R>
MYRIAD_INLINE Complex<R> negate(Complex<R> x) {
  return {negate(x.re), negate(x.im)};
}

template <class R>
MYRIAD_INLINE Complex<R> multiply(Complex<R> a, Complex<R> b) {
  return {multiply_add(negate(a.im), b.im, multiply(a.re, b.re)), multiply_add(a.im, b.re, multiply(a.re, b.im))};
}

/// a b + c, with b given twice: for `a.im`, and for `a.re`. The terms with `b.re` come first, as on tensor cores.
template <class S>
MYRIAD_INLINE S multiply_add(S a, [[maybe_unused]] S b, S same, S c) {
  if constexpr (is_complex<S>) {
    return {multiply_add(negate(a.im), b.im, multiply_add(a.re, same.re, c.re)),
            multiply_add(a.re, same.im, multiply_add(a.im, b.re, c.im))};
  } else {
    return multiply_add(a, same, c);
  }
}

template <class R>
MYRIAD_INLINE Complex<R> multiply_add(Complex<R> a, Complex<R> b, Complex<R> c) {
  return multiply_add(a, b, b, c);
}

/// c - a b.
template <class S>
MYRIAD_INLINE S subtract_product(S c, S a, S b) {
  return multiply_add(negate(a), b, c);
}

/// The order for the multiply-adds of an outer product: `visit(outer, inner)`. On a GPU, each takes two cycles unless
/// it shares an operand with the one before.
template <int Outer, int Inner, class Visit>
MYRIAD_INLINE void back_and_forth(Visit visit) {
  MYRIAD_UNROLL
  for (int e = 0; e < Outer * Inner; ++e) visit(e / Inner, e / Inner % 2 == 0 ? e % Inner : Inner - 1 - e % Inner);
}

template <class S>
MYRIAD_INLINE S add(S a, S b) {
  if constexpr (is_complex<S>) {
    return {add(a.re, b.re), add(a.im, b.im)};
  } else {
    return multiply_add(a, S{1}, b);
  }
}

/// x, with -0 turned into 0.
template <class S>
MYRIAD_INLINE S unsigned_zeros(S x) {
  return add(x, S{});
}

/// For x whose squared modulus is normal. A real x gets the real reciprocal, so that real data is exactly singular in
/// a complex type whenever it is in a real one.
template <class R>
MYRIAD_INLINE Complex<R> reciprocal(Complex<R> x) {
  const bool real = is_zero(x.im);
  const R scale = reciprocal(real ? x.re : multiply_add(x.im, x.im, multiply(x.re, x.re)));
  return {real ? scale : multiply(x.re, scale), multiply(negate(x.im), scale)};
}

template <class R>
MYRIAD_INLINE Complex<double> widen(Complex<R> x) {
  return {widen(x.re), widen(x.im)};
}

/// The double-precision counterpart of `S`.
template <class S>
using Wide = std::conditional_t<is_complex<S>, Complex<double>, double>;

template <class S>
MYRIAD_INLINE S narrow(Wide<S> x) {
  if constexpr (std::is_same_v<S, Wide<S>>) {
    return x;
  } else if constexpr (is_complex<S>) {
    return {to_float(x.re), to_float(x.im)};
  } else {
    return to_float(x);
  }
}

}  // namespace myriad::detail
