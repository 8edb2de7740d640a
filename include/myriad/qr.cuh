// Householder's QR factors, and what can be done with them: LAPACK's calls, and the Qr object. Nothing waits.
#pragma once

#include <utility>

#include "batched_matrix.cuh"
#include "blas.cuh"
#include "detail/qr_call.hpp"
#include "info.cuh"
#include "least_squares.cuh"

namespace myriad {

/// Overwrites each matrix with R, and below it the reflectors of Q. `tau` gets min(rows, cols) scalars a matrix, and
/// `info` the 1-based index of the first exact zero on the diagonal of R. The factors are complete all the same.
template <class A>
void geqrf(const Context& context, A&& a, detail::Values<A> tau, ArrayView<int> info,
           Backend backend = Backend::automatic) {
  const auto in = a.view();
  detail::QrCall<detail::ElementOf<A>>(context, "geqrf", backend).factor(in, std::forward<A>(a), tau, info);
}

/// Overwrites `c` with op(Q) c or c op(Q), for the square Q of geqrf's output. It is also LAPACK's unmqr.
template <class Factors, class C>
void ormqr(const Context& context, Side side, Op op, const Factors& qr, ArrayView<const detail::ElementOf<Factors>> tau,
           C&& c) {
  detail::QrCall<detail::ElementOf<Factors>> call(context, "ormqr");
  // A product from the right is the transpose of one from the left.
  const bool right = side == Side::right;
  const Op turn = right ? Op::transpose : Op::none;
  const detail::Extents shape{detail::broadcast_batch(qr.batch(), c.batch()), qr.rows(), right ? c.rows() : c.cols()};
  const auto factors = call.factors(qr, tau, shape.batch);
  const auto out = call.output("c", std::forward<C>(c), shape.oriented(turn)).oriented(turn);
  call.steps.multiply(shape.batch, factors, (op != Op::none) != right, (op == Op::transpose) != right, out.as_const(),
                      factors.rows, out, static_cast<int>(shape.cols));
}

/// The leading columns of Q, as many as `q` has, given geqrf's output. `q` may be `qr` itself. It is also LAPACK's
/// ungqr.
template <class Factors, class Q>
void orgqr(const Context& context, const Factors& qr, ArrayView<const detail::ElementOf<Factors>> tau, Q&& q) {
  detail::QrCall<detail::ElementOf<Factors>> call(context, "orgqr");
  const detail::Extents shape{detail::broadcast_batch(qr.batch(), q.batch()), qr.rows(), q.cols()};
  if (shape.cols > shape.rows) detail::fail("orgqr: q has ", shape.cols, " columns, expected at most ", shape.rows);
  const auto factors = call.factors(qr, tau, shape.batch);
  const auto out = call.output("q", std::forward<Q>(q), shape, "qr");
  if (!out) return;
  const auto cols = static_cast<int>(shape.cols);
  // Pointer arrays may differ and yet point to the same matrices.
  if (factors.a.starts_with(out.as_const()) || out.pointers != nullptr) {
    return call.steps.form_q_in_place(shape.batch, factors, out, cols);
  }
  call.steps.form_q(shape.batch, factors, out, cols);
}

/// The factors of a batch of any shape, for solving or applying Q many times.
template <class T>
class Qr {
 public:
  /// Keeps `a`.
  template <class A, detail::IfMatrices<A> = 0>
  Qr(const Context& context, const A& a, Backend backend = Backend::automatic)
      : tau_(context, a.batch() * detail::smaller(a.rows(), a.cols()), raw),
        info_(context, a.batch(), raw),
        factors_(context, a.view().geometry(), raw) {
    refactor(a, backend);
  }

  template <class A, detail::IfMatrices<A> = 0>
  explicit Qr(const A& a, Backend backend = Backend::automatic) : Qr(a.context(), a, backend) {}

  /// Takes over the storage of `a`, unless it throws.
  explicit Qr(BatchedMatrix<T>&& a, Backend backend = Backend::automatic)
      : tau_(a.context(), a.batch() * detail::smaller(a.rows(), a.cols()), raw),
        info_(a.context(), a.batch(), raw),
        factors_(std::move(factor_into(a, a, backend))) {}

  /// Factors other matrices of the same shape, without allocating.
  template <class A>
  void refactor(const A& a, Backend backend = Backend::automatic) {
    factor_into(a, factors_, backend);
  }

  [[nodiscard]] const Context& context() const noexcept { return info_.context(); }
  [[nodiscard]] const BatchedMatrix<T>& factors() const& noexcept { return factors_; }
  [[nodiscard]] const Array<T>& tau() const& noexcept { return tau_; }
  [[nodiscard]] const Info& info() const& noexcept { return info_; }

  // A temporary hands its members over, so that nothing refers into it.
  [[nodiscard]] BatchedMatrix<T> factors() && noexcept { return std::move(factors_); }
  [[nodiscard]] Array<T> tau() && noexcept { return std::move(tau_); }
  [[nodiscard]] Info info() && noexcept { return std::move(info_); }

  /// The first min(rows, cols) columns of Q.
  [[nodiscard]] BatchedMatrix<T> q() const { return columns_of_q(steps()); }
  [[nodiscard]] BatchedMatrix<T> full_q() const { return columns_of_q(factors_.rows()); }

  /// min(rows, cols) rows, with zeros below the diagonal.
  [[nodiscard]] BatchedMatrix<T> r() const {
    const detail::Extents shape{factors_.batch(), steps(), factors_.cols()};
    BatchedMatrix<T> result(context(), shape, raw);
    detail::QrCall<T> call(context(), "Qr::r");
    call.steps.form_r(shape.batch, call.factors(factors_, tau_, shape.batch), call.output("r", result, shape));
    return result;
  }

  /// Overwrites `c` with its product with op(Q), which is square.
  template <class C>
  void apply_q(C&& c, Op op = Op::none, Side side = Side::left) const {
    ormqr(context(), side, op, factors_, tau_, std::forward<C>(c));
  }

  /// What `least_squares` gives. For wide matrices it factors R again, so prefer that call.
  template <class B>
  [[nodiscard]] BatchedMatrix<T> solve(const B& b) const {
    const detail::Extents shape{detail::broadcast_batch(factors_.batch(), b.batch()), factors_.rows(), b.cols()};
    const auto nrhs = static_cast<int>(b.cols());
    detail::QrCall<T> call(context(), "Qr::solve");
    const auto factors = call.factors(factors_, tau_, shape.batch);
    const auto in = call.input("b", b, shape);
    BatchedMatrix<T> x(context(), {shape.batch, steps(), shape.cols}, raw);
    const auto out = call.output("x", x, x.view().geometry());
    if (factors.rows >= factors.cols) {
      call.steps.solve(shape.batch, factors, in, out, nrhs);
      return x;
    }
    call.steps.multiply(shape.batch, factors, true, false, in, factors.rows, out, nrhs);
    return least_squares(r(), x).x;
  }

 private:
  static constexpr detail::Uninitialized raw{};

  [[nodiscard]] Index steps() const { return detail::smaller(factors_.rows(), factors_.cols()); }

  [[nodiscard]] BatchedMatrix<T> columns_of_q(Index cols) const {
    BatchedMatrix<T> result(context(), {factors_.batch(), factors_.rows(), cols}, raw);
    orgqr(context(), factors_, tau_, result);
    return result;
  }

  template <class A>
  BatchedMatrix<T>& factor_into(const A& a, BatchedMatrix<T>& factors, Backend backend) {
    detail::QrCall<T>(context(), "Qr", backend).factor(a, factors, tau_, info_);
    return factors;
  }

  Array<T> tau_;
  Info info_;
  BatchedMatrix<T> factors_;
};

template <class A>
Qr(const A&, Backend = {}) -> Qr<detail::ElementOf<A>>;
template <class A>
Qr(const Context&, const A&, Backend = {}) -> Qr<detail::ElementOf<A>>;

}  // namespace myriad
