// Matrix products. Nothing waits.
#pragma once

#include <utility>

#include "batched_matrix.cuh"
#include "core/arguments.hpp"
#include "core/options.hpp"
#include "detail/native.hpp"
#include "vendor/gemm.hpp"

namespace myriad {
namespace detail {

struct ProductNames {
  const char *call, *b, *c;
};

template <class T, class A, class B, class C>
void multiply_matrices(const Context& context, ProductNames names, Op op_a, Op op_b, T alpha, const A& a, const B& b,
                       T beta, C&& c, Index n, Backend backend) {
  using S = Scalar<T>;
  const Index batch = broadcast_batch(broadcast_batch(a.batch(), b.batch()), c.batch());
  const Index m = op_a == Op::none ? a.rows() : a.cols();
  const Index k = op_a == Op::none ? a.cols() : a.rows();
  Arguments<T> arguments(context, names.call);
  const Batch<const S> left = arguments.input("a", a, {batch, a.rows(), a.cols()});
  const Batch<const S> right =
      arguments.input(names.b, b, op_b == Op::none ? Extents{batch, k, n} : Extents{batch, n, k});
  const Batch<S> out = arguments.output(names.c, std::forward<C>(c), {batch, m, n});
  if (!out) return;

  const GemmJob<S> job{batch,
                       static_cast<int>(m),
                       static_cast<int>(n),
                       alpha == T{} ? 0 : static_cast<int>(k),
                       to_scalar(alpha),
                       to_scalar(beta),
                       op_a == Op::none ? left : left.transposed(),
                       op_b == Op::none ? right : right.transposed(),
                       is_complex<T> && op_a == Op::adjoint,
                       is_complex<T> && op_b == Op::adjoint,
                       out};
  if (context.is_gpu() && backend != Backend::native && vendor::can_multiply(job)) {
    vendor::Multiplication<S>(context, job).run();
  } else {
    run_native(context, job);
  }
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
