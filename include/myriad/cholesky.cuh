// Cholesky factors, and what can be done with them: LAPACK's calls, and the Cholesky object. Nothing waits.
//
// LAPACK's calls neither read nor write the other triangle.
#pragma once

#include <utility>

#include "batched_matrix.cuh"
#include "detail/cholesky_call.hpp"
#include "info.cuh"
#include "solve.cuh"

namespace myriad {

/// Overwrites the triangle with L of A = L L^H, or U of A = U^H U. If the leading k x k part of a matrix is the first
/// that is not positive definite, its info is k, and its factor is NaN from (k, k) on, counting from 1.
template <class A, class... Options, detail::IfCholeskyOptions<Options...> = 0>
void potrf(const Context& context, Triangle triangle, A&& a, ArrayView<int> info, Options... options) {
  auto call = detail::positive_definite_call(context, "potrf", triangle, a, a.batch());
  call.with_info(info).factor(std::forward<A>(a), options...);
}

/// Overwrites `b` with the solution of A x = b, given potrf's output. A factor that failed gives NaN.
template <class Factor, class B, class... Options, detail::IfCholeskyOptions<Options...> = 0>
void potrs(const Context& context, Triangle triangle, const Factor& factor, B&& b, Options... options) {
  const auto in = b.view();
  detail::factor_call(context, "potrs", triangle, factor, detail::broadcast_batch(factor.batch(), b.batch()))
      .solve(in, "b", std::forward<B>(b), options...);
}

/// The same into `x`, which may be `b` itself.
template <class Factor, class B, class X, class... Options, detail::IfMatrices<X> = 0,
          detail::IfCholeskyOptions<Options...> = 0>
void potrs(const Context& context, Triangle triangle, const Factor& factor, const B& b, X&& x, Options... options) {
  detail::factor_call(context, "potrs", triangle, factor, detail::broadcast_batch(factor.batch(), b.batch(), x.batch()))
      .solve(b, "x", std::forward<X>(x), options...);
}

/// Overwrites potrf's output with the same triangle of the inverse. A factor that failed gives a non-zero info and NaN.
template <class Factor, class... Options, detail::IfCholeskyOptions<Options...> = 0>
void potri(const Context& context, Triangle triangle, Factor&& factor, ArrayView<int> info, Options... options) {
  auto call = detail::factor_call(context, "potri", triangle, factor, factor.batch());
  call.with_info(info).invert(std::forward<Factor>(factor), detail::Rest::kept, options...);
}

/// The natural logarithm of each determinant, from the diagonal of potrf's output.
template <class Factor, class... Options, detail::IfCholeskyOptions<Options...> = 0>
void logdet_from_cholesky(const Context& context, const Factor& factor, detail::RealValues<Factor> log_det,
                          Options... options) {
  detail::factor_call(context, "logdet_from_cholesky", Triangle::lower, factor, factor.batch())
      .with_log_det(log_det)
      .read_diagonal(options...);
}

/// The factors of a batch, for solving many times. It takes the lower triangles, or with the option `Triangle::upper`
/// the upper ones.
template <class T>
class Cholesky {
 public:
  /// Keeps `a`.
  template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptionsOrTriangle<Options...> = 0>
  Cholesky(const Context& context, const A& a, Options... options)
      : triangle_(detail::chosen_triangle(options...)),
        info_(context, a.batch(), raw),
        factor_(context, a.batch(), a.rows(), a.cols()) {
    factor_into(a, factor_, options...);
  }

  template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptionsOrTriangle<Options...> = 0>
  explicit Cholesky(const A& a, Options... options) : Cholesky(a.context(), a, options...) {}

  /// Takes over the storage of `a`, unless it throws.
  template <class... Options, detail::IfOptionsOrTriangle<Options...> = 0>
  explicit Cholesky(BatchedMatrix<T>&& a, Options... options)
      : triangle_(detail::chosen_triangle(options...)),
        info_(a.context(), a.batch(), raw),
        factor_(std::move(clear_other_triangle(factor_into(a, a, options...)))) {}

  /// Factors other matrices of the same shape and triangle, without allocating.
  template <class A, class... Options, detail::IfCholeskyOptions<Options...> = 0>
  void refactor(const A& a, Options... options) {
    factor_into(a, factor_, options...);
  }

  [[nodiscard]] const Context& context() const noexcept { return info_.context(); }
  [[nodiscard]] Triangle triangle() const noexcept { return triangle_; }
  /// L or U, with zeros in the other triangle.
  [[nodiscard]] const BatchedMatrix<T>& factor() const& noexcept { return factor_; }
  [[nodiscard]] const Info& info() const& noexcept { return info_; }

  // A temporary hands its members over, so that nothing refers into it.
  [[nodiscard]] BatchedMatrix<T> factor() && noexcept { return std::move(factor_); }
  [[nodiscard]] Info info() && noexcept { return std::move(info_); }

  template <class B, class... Options, detail::IfCholeskyOptions<Options...> = 0>
  [[nodiscard]] BatchedMatrix<T> solve(const B& b, Options... options) const {
    BatchedMatrix<T> x(context(), detail::solution_extents(factor_, b), raw);
    call("Cholesky::solve", x.batch()).solve(b, "x", x, options...);
    return x;
  }

  template <class B, class... Options, detail::IfCholeskyOptions<Options...> = 0>
  void solve_in_place(B&& b, Options... options) const {
    potrs(context(), triangle_, factor_, std::forward<B>(b), options...);
  }

  /// Both triangles.
  template <class... Options, detail::IfCholeskyOptions<Options...> = 0>
  [[nodiscard]] BatchedMatrix<T> inverse(Options... options) const {
    BatchedMatrix<T> result(context(), factor_.view().geometry(), raw);
    call("Cholesky::inverse", result.batch()).invert(result, detail::Rest::mirrored, options...);
    return result;
  }

  [[nodiscard]] Array<detail::Real<T>> logdet() const {
    Array<detail::Real<T>> result(context(), factor_.batch(), raw);
    logdet_from_cholesky(context(), factor_, result);
    return result;
  }

 private:
  static constexpr detail::Uninitialized raw{};

  [[nodiscard]] detail::CholeskyCall<T> call(const char* name, Index batch) const {
    return detail::factor_call(context(), name, triangle_, factor_, batch);
  }

  template <class A, class... Options>
  BatchedMatrix<T>& factor_into(const A& a, BatchedMatrix<T>& factor, Options... options) {
    detail::CholeskyCall<T>(context(), "Cholesky", triangle_, false, a, factor.batch())
        .with_info(info_)
        .factor(factor, options...);
    return factor;
  }

  BatchedMatrix<T>& clear_other_triangle(BatchedMatrix<T>& factor) const {
    using S = detail::Scalar<T>;
    const detail::Geometry shape = factor.view().geometry();
    const auto lower = detail::to_operand<S>(shape).oriented(detail::turn_to_lower(triangle_));
    detail::run_native(
        context(), detail::TriangleJob<S>{detail::each_element(shape, lower), lower.as_const(), detail::Rest::zero});
    return factor;
  }

  Triangle triangle_;
  Info info_;
  BatchedMatrix<T> factor_;
};

template <class A, class... Options>
Cholesky(const A&, Options...) -> Cholesky<detail::ElementOf<A>>;
template <class A, class... Options>
Cholesky(const Context&, const A&, Options...) -> Cholesky<detail::ElementOf<A>>;

}  // namespace myriad
