// The element types that users hold, and the scalars that the algorithms compute with.
#pragma once

#include <vector_types.h>

#include <complex>
#include <type_traits>

namespace myriad::detail {

/// Stands in for every user-side complex type, hence `may_alias`.
template <class R>
struct __attribute__((may_alias, aligned(2 * sizeof(R)))) Complex {
  R re, im;
};

template <class T, class = void>
struct ElementTraits {
  static constexpr bool supported = false;
  using Element = T;
  using Scalar = T;
  using Real = T;
  using Cuda = T;
};

template <class R>
inline constexpr bool is_real = std::is_same_v<R, float> || std::is_same_v<R, double>;

template <class R>
struct ElementTraits<R, std::enable_if_t<is_real<R>>> : ElementTraits<R, int> {
  static constexpr bool supported = true;
};

template <class R>
struct ComplexTraits {
  static constexpr bool supported = true;
  using Element = std::complex<R>;
  using Scalar = Complex<R>;
  using Real = R;
  using Cuda = std::conditional_t<std::is_same_v<R, float>, float2, double2>;
};

template <class T, class = void>
struct HasImag : std::false_type {};
template <class T>
struct HasImag<T, decltype(static_cast<void>(std::declval<const T&>().imag()))> : std::true_type {};

// Recognises std::, cuda::std:: and thrust::complex by shape: the last two are slow to include.
template <template <class> class C, class R>
struct ElementTraits<C<R>, std::enable_if_t<is_real<R> && HasImag<C<R>>::value && sizeof(C<R>) == 2 * sizeof(R)>>
    : ComplexTraits<R> {};

template <class R>
struct ElementTraits<Complex<R>> : ComplexTraits<R> {};
template <>
struct ElementTraits<float2> : ComplexTraits<float> {};
template <>
struct ElementTraits<double2> : ComplexTraits<double> {};

template <class T>
using TraitsOf = ElementTraits<std::remove_const_t<T>>;

template <class From, class To>
using WithConstOf = std::conditional_t<std::is_const_v<From>, const To, To>;

/// The standard spelling of `T`: float, double or std::complex.
template <class T>
using Element = typename TraitsOf<T>::Element;

/// What the algorithms see in memory that holds `T`.
template <class T>
using Scalar = WithConstOf<T, typename TraitsOf<T>::Scalar>;

template <class T>
using Real = typename TraitsOf<T>::Real;

/// The CUDA toolkit's spelling of `T`: cuComplex and cuDoubleComplex for the complex types.
template <class T>
using CudaElement = WithConstOf<T, typename TraitsOf<T>::Cuda>;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<Element<T>, Real<T>>;

/// Whether memory of `From` can be viewed as `To`: the same numbers, and no const lost.
template <class From, class To>
inline constexpr bool is_viewable_as =
    std::is_same_v<Element<From>, Element<To>> && (std::is_const_v<To> || !std::is_const_v<From>);

template <class T>
constexpr bool require_element_type() {
  static_assert(TraitsOf<T>::supported,
                "myriad: the element type must be float, double, or a complex number of either");
  return true;
}

/// A scalar argument. Any built-in number converts to it without a warning, and a complex one if `T` is complex.
template <class T>
struct Number {
  template <class U, std::enable_if_t<std::is_arithmetic_v<U>, int> = 0>
  Number(U real) : value(static_cast<Real<T>>(real)) {}

  template <class R, std::enable_if_t<is_real<R> && is_complex<T>, int> = 0>
  Number(std::complex<R> z) : value(static_cast<Real<T>>(z.real()), static_cast<Real<T>>(z.imag())) {}

  T value;
};

template <class T>
Scalar<T> to_scalar(const T& value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

}  // namespace myriad::detail
