// Inverses, alone or with the determinant from the same elimination. Nothing waits.
//
// A singular matrix gets a non-zero info and an inverse of NaN. To solve a linear system, use `solve`: multiplying by
// an inverse is slower and less accurate.
#pragma once

#include <utility>

#include "batched_matrix.cuh"
#include "detail/lu_call.hpp"
#include "info.cuh"

namespace myriad {

template <class T>
struct Inverse {
  BatchedMatrix<T> inverse;
  Info info;
};

template <class T>
struct InverseAndDet {
  BatchedMatrix<T> inverse;
  Info info;
  Array<T> det;
};

template <class T>
struct InverseAndSlogdet {
  BatchedMatrix<T> inverse;
  Info info;
  Array<T> sign;
  Array<detail::Real<T>> log_abs;
};

// Into the caller's storage. `result` may be `a` itself.

template <class A, class Result, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
void inverse(const Context& context, const A& a, Result&& result, ArrayView<int> info, Options... options) {
  detail::lu_call(context, "inverse", "a", a, detail::broadcast_batch(a.batch(), result.batch()))
      .with_info(info)
      .invert(std::forward<Result>(result), options...);
}

template <class A, class Result, class... Options, detail::IfOptions<Options...> = 0>
void inverse_and_det(const Context& context, const A& a, Result&& result, ArrayView<int> info, detail::Values<A> det,
                     Options... options) {
  detail::lu_call(context, "inverse_and_det", "a", a, detail::broadcast_batch(a.batch(), result.batch()))
      .with_info(info)
      .with_det(det)
      .invert(std::forward<Result>(result), options...);
}

template <class A, class Result, class... Options, detail::IfOptions<Options...> = 0>
void inverse_and_slogdet(const Context& context, const A& a, Result&& result, ArrayView<int> info,
                         detail::Values<A> sign, detail::RealValues<A> log_abs, Options... options) {
  detail::lu_call(context, "inverse_and_slogdet", "a", a, detail::broadcast_batch(a.batch(), result.batch()))
      .with_info(info)
      .with_slogdet(sign, log_abs)
      .invert(std::forward<Result>(result), options...);
}

// Into new storage.

template <class A, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] Inverse<detail::ElementOf<A>> inverse(const Context& context, const A& a, Options... options) {
  constexpr detail::Uninitialized raw;
  Inverse<detail::ElementOf<A>> out{{context, a.view().geometry(), raw}, {context, a.batch(), raw}};
  inverse(context, a, out.inverse, out.info, options...);
  return out;
}

template <class A, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] InverseAndDet<detail::ElementOf<A>> inverse_and_det(const Context& context, const A& a,
                                                                  Options... options) {
  constexpr detail::Uninitialized raw;
  InverseAndDet<detail::ElementOf<A>> out{
      {context, a.view().geometry(), raw}, {context, a.batch(), raw}, {context, a.batch(), raw}};
  inverse_and_det(context, a, out.inverse, out.info, out.det, options...);
  return out;
}

template <class A, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] InverseAndSlogdet<detail::ElementOf<A>> inverse_and_slogdet(const Context& context, const A& a,
                                                                          Options... options) {
  constexpr detail::Uninitialized raw;
  const Index batch = a.batch();
  InverseAndSlogdet<detail::ElementOf<A>> out{
      {context, a.view().geometry(), raw}, {context, batch, raw}, {context, batch, raw}, {context, batch, raw}};
  inverse_and_slogdet(context, a, out.inverse, out.info, out.sign, out.log_abs, options...);
  return out;
}

// In the context of an owner, or of a slice of one.

template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
[[nodiscard]] Inverse<detail::ElementOf<A>> inverse(const A& a, Options... options) {
  return inverse(a.context(), a, options...);
}

template <class A, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] InverseAndDet<detail::ElementOf<A>> inverse_and_det(const A& a, Options... options) {
  return inverse_and_det(a.context(), a, options...);
}

template <class A, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] InverseAndSlogdet<detail::ElementOf<A>> inverse_and_slogdet(const A& a, Options... options) {
  return inverse_and_slogdet(a.context(), a, options...);
}

}  // namespace myriad
