// Solutions of a x = b, alone or with the determinant of a from the same elimination. Nothing waits.
//
// A singular matrix gets a non-zero info and a solution of NaN. To solve with one matrix again and again, use `Lu`.
#pragma once

#include <utility>

#include "batched_matrix.cuh"
#include "detail/lu_call.hpp"
#include "info.cuh"

namespace myriad {

template <class T>
struct Solution {
  BatchedMatrix<T> x;
  Info info;
};

template <class T>
struct SolutionAndDet {
  BatchedMatrix<T> x;
  Info info;
  Array<T> det;
};

template <class T>
struct SolutionAndSlogdet {
  BatchedMatrix<T> x;
  Info info;
  Array<T> sign;
  Array<detail::Real<T>> log_abs;
};

namespace detail {

template <class A, class B>
Extents solution_extents(const A& a, const B& b) {
  return {broadcast_batch(a.batch(), b.batch()), b.rows(), b.cols()};
}

template <class A, class B, class X>
auto solve_call(const Context& context, const char* call, const A& a, const B& b, const X& x, ArrayView<int> info) {
  auto checked = lu_call(context, call, "a", a, broadcast_batch(a.batch(), b.batch(), x.batch()));
  checked.with_info(info);
  return checked;
}

}  // namespace detail

// Into the caller's storage. `x` may be `b` itself.

template <class A, class B, class X, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
void solve(const Context& context, const A& a, const B& b, X&& x, ArrayView<int> info, Options... options) {
  detail::solve_call(context, "solve", a, b, x, info).solve(b, std::forward<X>(x), options...);
}

template <class A, class B, class X, class... Options, detail::IfOptions<Options...> = 0>
void solve_and_det(const Context& context, const A& a, const B& b, X&& x, ArrayView<int> info, detail::Values<A> det,
                   Options... options) {
  detail::solve_call(context, "solve_and_det", a, b, x, info).with_det(det).solve(b, std::forward<X>(x), options...);
}

template <class A, class B, class X, class... Options, detail::IfOptions<Options...> = 0>
void solve_and_slogdet(const Context& context, const A& a, const B& b, X&& x, ArrayView<int> info,
                       detail::Values<A> sign, detail::RealValues<A> log_abs, Options... options) {
  detail::solve_call(context, "solve_and_slogdet", a, b, x, info)
      .with_slogdet(sign, log_abs)
      .solve(b, std::forward<X>(x), options...);
}

// Into new storage.

template <class A, class B, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] Solution<detail::ElementOf<A>> solve(const Context& context, const A& a, const B& b, Options... options) {
  constexpr detail::Uninitialized raw;
  const detail::Extents x = detail::solution_extents(a, b);
  Solution<detail::ElementOf<A>> out{{context, x, raw}, {context, x.batch, raw}};
  solve(context, a, b, out.x, out.info, options...);
  return out;
}

template <class A, class B, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] SolutionAndDet<detail::ElementOf<A>> solve_and_det(const Context& context, const A& a, const B& b,
                                                                 Options... options) {
  constexpr detail::Uninitialized raw;
  const detail::Extents x = detail::solution_extents(a, b);
  SolutionAndDet<detail::ElementOf<A>> out{{context, x, raw}, {context, x.batch, raw}, {context, x.batch, raw}};
  solve_and_det(context, a, b, out.x, out.info, out.det, options...);
  return out;
}

template <class A, class B, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] SolutionAndSlogdet<detail::ElementOf<A>> solve_and_slogdet(const Context& context, const A& a, const B& b,
                                                                         Options... options) {
  constexpr detail::Uninitialized raw;
  const detail::Extents x = detail::solution_extents(a, b);
  SolutionAndSlogdet<detail::ElementOf<A>> out{
      {context, x, raw}, {context, x.batch, raw}, {context, x.batch, raw}, {context, x.batch, raw}};
  solve_and_slogdet(context, a, b, out.x, out.info, out.sign, out.log_abs, options...);
  return out;
}

// In the context of an owner, or of a slice of one.

template <class A, class B, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
[[nodiscard]] Solution<detail::ElementOf<A>> solve(const A& a, const B& b, Options... options) {
  return solve(a.context(), a, b, options...);
}

template <class A, class B, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] SolutionAndDet<detail::ElementOf<A>> solve_and_det(const A& a, const B& b, Options... options) {
  return solve_and_det(a.context(), a, b, options...);
}

template <class A, class B, class... Options, detail::IfOptions<Options...> = 0>
[[nodiscard]] SolutionAndSlogdet<detail::ElementOf<A>> solve_and_slogdet(const A& a, const B& b, Options... options) {
  return solve_and_slogdet(a.context(), a, b, options...);
}

}  // namespace myriad
