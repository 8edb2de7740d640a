// Determinants. Inputs are kept and nothing waits.
#pragma once

#include "core/array.hpp"
#include "detail/lu_call.hpp"

namespace myriad {

/// det = sign * exp(log_abs). The sign has modulus 1; a singular matrix has (0, -inf).
template <class T>
struct LogDeterminant {
  Array<T> sign;
  Array<detail::Real<T>> log_abs;
};

namespace detail {

template <class T>
LogDeterminant<T> allocate_log_determinant(const Context& context, Index batch) {
  return {{context, batch, Uninitialized{}}, {context, batch, Uninitialized{}}};
}

}  // namespace detail

/// The determinant of each matrix. It is infinite or zero where the true value is out of range: prefer `slogdet` for
/// large matrices.
template <class A, class... Options, detail::IfOptions<Options...> = 0>
void det(const Context& context, const A& a, detail::Values<A> result, Options... options) {
  detail::lu_call(context, "det", "a", a).with_det(result).determinant(options...);
}

template <class A, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] Array<detail::ElementOf<A>> det(const Context& context, const A& a, Options... options) {
  Array<detail::ElementOf<A>> result(context, a.batch(), detail::Uninitialized{});
  det(context, a, result, options...);
  return result;
}

template <class A, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] Array<detail::ElementOf<A>> det(const A& a, Options... options) {
  return det(a.context(), a, options...);
}

/// The sign and the natural logarithm of the modulus of each determinant.
template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
void slogdet(const Context& context, const A& a, detail::Values<A> sign, detail::RealValues<A> log_abs,
             Options... options) {
  detail::lu_call(context, "slogdet", "a", a).with_slogdet(sign, log_abs).determinant(options...);
}

template <class A, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] LogDeterminant<detail::ElementOf<A>> slogdet(const Context& context, const A& a, Options... options) {
  auto result = detail::allocate_log_determinant<detail::ElementOf<A>>(context, a.batch());
  slogdet(context, a, result.sign, result.log_abs, options...);
  return result;
}

template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
[[nodiscard]] LogDeterminant<detail::ElementOf<A>> slogdet(const A& a, Options... options) {
  return slogdet(a.context(), a, options...);
}

}  // namespace myriad
