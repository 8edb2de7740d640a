// Thin QR decompositions and least squares, in one call. Nothing waits.
//
// A matrix whose R has an exact zero on the diagonal gets a non-zero info, and a solution of NaN.
#pragma once

#include <utility>

#include "batched_matrix.cuh"
#include "detail/qr_call.hpp"
#include "info.cuh"
#include "solve.cuh"

namespace myriad {

template <class T>
struct ThinQr {
  BatchedMatrix<T> q, r;
  Info info;
};

/// a = q r, where q has min(rows, cols) orthonormal columns and r is upper triangular. `q` may be `a` itself.
template <class A, class Q, class R>
void qr(const Context& context, const A& a, Q&& q, R&& r, ArrayView<int> info, Backend backend = Backend::automatic) {
  detail::QrCall<detail::ElementOf<A>> call(context, "qr", backend);
  const detail::Extents shape{detail::broadcast_batch(a.batch(), q.batch()), a.rows(), a.cols()};
  const Index steps = detail::smaller(a.rows(), a.cols());
  const auto in = call.input("a", a, shape);
  const auto q_out = call.output("q", std::forward<Q>(q), {shape.batch, shape.rows, steps}, "a");
  const auto r_out = call.output("r", std::forward<R>(r), {shape.batch, steps, shape.cols});
  call.steps.decompose(shape, in, q_out, r_out, call.array("info", info, shape.batch));
}

template <class A>
[[nodiscard]] ThinQr<detail::ElementOf<A>> qr(const Context& context, const A& a,
                                              Backend backend = Backend::automatic) {
  constexpr detail::Uninitialized raw;
  const Index steps = detail::smaller(a.rows(), a.cols());
  ThinQr<detail::ElementOf<A>> out{{context, {a.batch(), a.rows(), steps}, raw},
                                   {context, {a.batch(), steps, a.cols()}, raw},
                                   {context, a.batch(), raw}};
  qr(context, a, out.q, out.r, out.info, backend);
  return out;
}

template <class A, detail::IfMatrices<A> = 0>
[[nodiscard]] ThinQr<detail::ElementOf<A>> qr(const A& a, Backend backend = Backend::automatic) {
  return qr(a.context(), a, backend);
}

/// For tall or square matrices, the x that makes each column of a x - b shortest; for wide ones, the shortest x that
/// solves a x = b.
template <class A, class B, class X>
void least_squares(const Context& context, const A& a, const B& b, X&& x, ArrayView<int> info,
                   Backend backend = Backend::automatic) {
  detail::QrCall<detail::ElementOf<A>> call(context, "least_squares", backend);
  const detail::Extents shape{detail::broadcast_batch(a.batch(), b.batch(), x.batch()), a.rows(), a.cols()};
  const auto matrices = call.input("a", a, shape);
  const auto in = call.input("b", b, {shape.batch, shape.rows, b.cols()});
  const auto out = call.output("x", std::forward<X>(x), {shape.batch, shape.cols, b.cols()},
                               shape.rows == shape.cols ? "b" : nullptr);
  call.steps.solve(shape, matrices, in, out, static_cast<int>(b.cols()), call.array("info", info, shape.batch));
}

template <class A, class B>
[[nodiscard]] Solution<detail::ElementOf<A>> least_squares(const Context& context, const A& a, const B& b,
                                                           Backend backend = Backend::automatic) {
  constexpr detail::Uninitialized raw;
  const Index batch = detail::broadcast_batch(a.batch(), b.batch());
  Solution<detail::ElementOf<A>> out{{context, {batch, a.cols(), b.cols()}, raw}, {context, batch, raw}};
  least_squares(context, a, b, out.x, out.info, backend);
  return out;
}

template <class A, class B, detail::IfMatrices<A> = 0>
[[nodiscard]] Solution<detail::ElementOf<A>> least_squares(const A& a, const B& b,
                                                           Backend backend = Backend::automatic) {
  return least_squares(a.context(), a, b, backend);
}

}  // namespace myriad
