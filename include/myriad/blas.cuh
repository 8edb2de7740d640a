// Products, triangular solves and sums of matrices. Nothing waits.
#pragma once

#include <cstdint>
#include <utility>

#include "batched_matrix.cuh"
#include "core/arguments.hpp"
#include "core/options.hpp"
#include "detail/native.hpp"
#include "detail/product.hpp"

namespace myriad {

enum class Side : std::uint8_t { left, right };
enum class Diagonal : std::uint8_t { stored, unit };

namespace detail {

struct ProductNames {
  const char *call, *b, *c;
};

template <class T, class A, class B, class C>
void multiply_matrices(const Context& context, ProductNames names, Op op_a, Op op_b, T alpha, const A& a, const B& b,
                       T beta, C&& c, Index n, Backend backend) {
  using S = Scalar<T>;
  const Index batch = broadcast_batch(a.batch(), b.batch(), c.batch());
  const Index m = op_a == Op::none ? a.rows() : a.cols();
  const Index k = op_a == Op::none ? a.cols() : a.rows();
  Arguments<T> arguments(context, names.call);
  const Batch<const S> left = arguments.input("a", a, {batch, a.rows(), a.cols()});
  const Batch<const S> right = arguments.input(names.b, b, Extents{batch, k, n}.oriented(op_b));
  const Batch<S> out = arguments.output(names.c, std::forward<C>(c), {batch, m, n});
  if (!out) return;

  const GemmJob<S> job{batch,
                       static_cast<int>(m),
                       static_cast<int>(n),
                       alpha == T{} ? 0 : static_cast<int>(k),
                       to_scalar(alpha),
                       to_scalar(beta),
                       left.oriented(op_a),
                       right.oriented(op_b),
                       is_complex<T> && op_a == Op::adjoint,
                       is_complex<T> && op_b == Op::adjoint,
                       out};
  run_product(context, job, backend);
}

template <class T, class X, class Y, class A>
void add_outer_product(const Context& context, const char* call, T alpha, const X& x, const Y& y, bool conjugate,
                       A&& a) {
  Arguments<T> arguments(context, call);
  const Extents shape = a.view().geometry();
  const auto column = arguments.input("x", x, {shape.batch, shape.rows, 1});
  const auto row = arguments.input("y", y, {shape.batch, shape.cols, 1}).transposed();
  const auto out = arguments.output("a", std::forward<A>(a), shape);
  if (alpha != T{})
    run_native(context, RankOneJob<Scalar<T>>{each_element(shape, out), to_scalar(alpha), column, row, conjugate});
}

}  // namespace detail

/// c = alpha op(a) op(b) + beta c. With a beta of 0, c is not read.
template <class A, class B, class C>
void gemm(const Context& context, Op op_a, Op op_b, detail::Number<detail::ElementOf<A>> alpha, const A& a, const B& b,
          detail::Number<detail::ElementOf<A>> beta, C&& c, Backend backend = Backend::automatic) {
  detail::multiply_matrices(context, {"gemm", "b", "c"}, op_a, op_b, alpha.value, a, b, beta.value, std::forward<C>(c),
                            op_b == Op::none ? b.cols() : b.rows(), backend);
}

/// y = alpha op(a) x + beta y, where x and y are batches of one-column matrices. With a beta of 0, y is not read.
template <class A, class X, class Y>
void gemv(const Context& context, Op op, detail::Number<detail::ElementOf<A>> alpha, const A& a, const X& x,
          detail::Number<detail::ElementOf<A>> beta, Y&& y, Backend backend = Backend::automatic) {
  detail::multiply_matrices(context, {"gemv", "x", "y"}, op, Op::none, alpha.value, a, x, beta.value,
                            std::forward<Y>(y), 1, backend);
}

/// Adds alpha x y^T to a, where x and y are batches of one-column matrices.
template <class X, class Y, class A>
void ger(const Context& context, detail::Number<detail::ElementOf<X>> alpha, const X& x, const Y& y, A&& a) {
  detail::add_outer_product(context, "ger", alpha.value, x, y, false, std::forward<A>(a));
}

/// The same with the conjugate of y.
template <class X, class Y, class A>
void gerc(const Context& context, detail::Number<detail::ElementOf<X>> alpha, const X& x, const Y& y, A&& a) {
  detail::add_outer_product(context, "gerc", alpha.value, x, y, true, std::forward<A>(a));
}

/// Overwrites b with the solution of op(t) x = alpha b, or of x op(t) = alpha b. Only the given triangle of t is used.
/// A zero on its diagonal gives NaN.
template <class Triangles, class B>
void trsm(const Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal,
          detail::Number<detail::ElementOf<Triangles>> alpha, const Triangles& t, B&& b) {
  using T = detail::ElementOf<Triangles>;
  detail::Arguments<T> arguments(context, "trsm");
  // A system from the right is the transpose of one from the left.
  const Op turn = side == Side::left ? Op::none : Op::transpose;
  const int n = arguments.side_of("t", t);
  const detail::Extents shape{b.batch(), n, side == Side::left ? b.cols() : b.rows()};
  const auto in = arguments.input("t", t, {shape.batch, n, n}).oriented(op).oriented(turn);
  const auto x = arguments.output("b", std::forward<B>(b), shape.oriented(turn)).oriented(turn);
  if (!x) return;
  if (alpha.value == T{})
    return detail::run_native(context, detail::FillJob<detail::Scalar<T>>{each_element(shape, x), {}, {}});
  const bool upper = (triangle == Triangle::upper) == ((op == Op::none) == (turn == Op::none));
  detail::run_native(context, detail::TrsmJob<detail::Scalar<T>>{shape.batch, n, static_cast<int>(shape.cols),
                                                                 detail::to_scalar(alpha.value), in,
                                                                 detail::is_complex<T> && op == Op::adjoint, upper,
                                                                 diagonal == Diagonal::unit, x, alpha.value != T(1)});
}

/// c = alpha op(a) + beta op(b). Each coefficient is a number, or an array in the context's memory with one entry or
/// with one for each matrix; where it is 0, its matrix is not read. c may be an operand whose op is `none`.
template <class A, class B, class C>
void geam(const Context& context, Op op_a, Op op_b, detail::Coefficient<detail::ElementOf<A>> alpha, const A& a,
          detail::Coefficient<detail::ElementOf<A>> beta, const B& b, C&& c) {
  using T = detail::ElementOf<A>;
  using Job = detail::SumJob<detail::Scalar<T>>;
  detail::Arguments<T> arguments(context, "geam");
  const detail::Extents shape = c.view().geometry();
  const auto out = arguments.output("c", std::forward<C>(c), shape);
  const auto term = [&](const char* factor_name, const auto& factor, const char* name, const auto& matrices, Op op) {
    return typename Job::Term{
        arguments.per_matrix(factor_name, factor, shape.batch),
        arguments.input(name, matrices, shape.oriented(op), op == Op::none ? "c" : nullptr).oriented(op),
        op == Op::adjoint};
  };
  detail::run_native(
      context, Job{each_element(shape, out), term("alpha", alpha, "a", a, op_a), term("beta", beta, "b", b, op_b)});
}

/// a b, in new storage.
template <class A, class B>
[[nodiscard]] BatchedMatrix<detail::ElementOf<A>> matmul(const Context& context, const A& a, const B& b,
                                                         Backend backend = Backend::automatic) {
  using T = detail::ElementOf<A>;
  BatchedMatrix<T> c(context, {detail::broadcast_batch(a.batch(), b.batch()), a.rows(), b.cols()},
                     detail::Uninitialized{});
  detail::multiply_matrices(context, {"matmul", "b", "c"}, Op::none, Op::none, T(1), a, b, T(0), c, b.cols(), backend);
  return c;
}

template <class A, class B>
[[nodiscard]] BatchedMatrix<detail::ElementOf<A>> matmul(const A& a, const B& b, Backend backend = Backend::automatic) {
  return matmul(a.context(), a, b, backend);
}

}  // namespace myriad
