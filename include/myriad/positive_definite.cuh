// Solutions, inverses and log-determinants of Hermitian positive definite matrices. Nothing waits.
//
// Only the lower triangle is read, or with the option `Triangle::upper` the upper one. A matrix that is not positive
// definite gets a non-zero info and results of NaN. To solve with one matrix again and again, use `Cholesky`.
#pragma once

#include <utility>

#include "batched_matrix.cuh"
#include "detail/cholesky_call.hpp"
#include "inverse.cuh"
#include "solve.cuh"

namespace myriad {

// Into the caller's storage. `x` may be `b` itself, and `result` may be `a`.

template <class A, class B, class X, class... Options, detail::IfMatrices<A> = 0,
          detail::IfOptionsOrTriangle<Options...> = 0>
void solve_positive_definite(const Context& context, const A& a, const B& b, X&& x, ArrayView<int> info,
                             Options... options) {
  detail::positive_definite_call(context, "solve_positive_definite", detail::chosen_triangle(options...), a,
                                 detail::broadcast_batch(a.batch(), b.batch(), x.batch()))
      .with_info(info)
      .solve(b, "x", std::forward<X>(x), options...);
}

/// Writes both triangles.
template <class A, class Result, class... Options, detail::IfMatrices<A> = 0,
          detail::IfOptionsOrTriangle<Options...> = 0>
void inverse_positive_definite(const Context& context, const A& a, Result&& result, ArrayView<int> info,
                               Options... options) {
  detail::positive_definite_call(context, "inverse_positive_definite", detail::chosen_triangle(options...), a,
                                 detail::broadcast_batch(a.batch(), result.batch()))
      .with_info(info)
      .invert(std::forward<Result>(result), detail::Rest::mirrored, options...);
}

template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptionsOrTriangle<Options...> = 0>
void logdet_positive_definite(const Context& context, const A& a, detail::RealValues<A> log_det, Options... options) {
  detail::positive_definite_call(context, "logdet_positive_definite", detail::chosen_triangle(options...), a, a.batch())
      .with_log_det(log_det)
      .report(options...);
}

// Into new storage.

template <class A, class B, class... Options, detail::IfOptionsOrTriangle<Options...> = 0>
[[nodiscard]] Solution<detail::ElementOf<A>> solve_positive_definite(const Context& context, const A& a, const B& b,
                                                                     Options... options) {
  constexpr detail::Uninitialized raw;
  const detail::Extents x = detail::solution_extents(a, b);
  Solution<detail::ElementOf<A>> out{{context, x, raw}, {context, x.batch, raw}};
  solve_positive_definite(context, a, b, out.x, out.info, options...);
  return out;
}

template <class A, class... Options, detail::IfOptionsOrTriangle<Options...> = 0>
[[nodiscard]] Inverse<detail::ElementOf<A>> inverse_positive_definite(const Context& context, const A& a,
                                                                      Options... options) {
  constexpr detail::Uninitialized raw;
  Inverse<detail::ElementOf<A>> out{{context, a.view().geometry(), raw}, {context, a.batch(), raw}};
  inverse_positive_definite(context, a, out.inverse, out.info, options...);
  return out;
}

template <class A, class... Options, detail::IfOptionsOrTriangle<Options...> = 0>
[[nodiscard]] Array<detail::Real<detail::ElementOf<A>>> logdet_positive_definite(const Context& context, const A& a,
                                                                                 Options... options) {
  Array<detail::Real<detail::ElementOf<A>>> result(context, a.batch(), detail::Uninitialized{});
  logdet_positive_definite(context, a, result, options...);
  return result;
}

// In the context of an owner, or of a slice of one.

template <class A, class B, class... Options, detail::IfMatrices<A> = 0, detail::IfOptionsOrTriangle<Options...> = 0>
[[nodiscard]] Solution<detail::ElementOf<A>> solve_positive_definite(const A& a, const B& b, Options... options) {
  return solve_positive_definite(a.context(), a, b, options...);
}

template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptionsOrTriangle<Options...> = 0>
[[nodiscard]] Inverse<detail::ElementOf<A>> inverse_positive_definite(const A& a, Options... options) {
  return inverse_positive_definite(a.context(), a, options...);
}

template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptionsOrTriangle<Options...> = 0>
[[nodiscard]] Array<detail::Real<detail::ElementOf<A>>> logdet_positive_definite(const A& a, Options... options) {
  return logdet_positive_definite(a.context(), a, options...);
}

}  // namespace myriad
