// LU factors, and what can be done with them: LAPACK's calls, and the Lu object. Nothing waits.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "batched_matrix.cuh"
#include "detail/lu_call.hpp"
#include "determinant.cuh"
#include "info.cuh"
#include "inverse.cuh"
#include "norm.cuh"
#include "refine.cuh"

namespace myriad {

/// Overwrites each matrix with L and U of PA = LU. `pivots` gets min(rows, cols) 1-based row swaps a matrix. A singular
/// matrix gets a non-zero info, and factors that are complete all the same.
template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
void getrf(const Context& context, A&& a, ArrayView<int> pivots, ArrayView<int> info, Options... options) {
  if constexpr (detail::promised_size<Options...> == detail::any_size) {
    if (a.rows() != a.cols()) return detail::factor_rectangles(context, std::forward<A>(a), pivots, info);
  }
  auto call = detail::lu_call(context, "getrf", "a", a);
  call.with_info(info).factor(std::forward<A>(a), pivots, options...);
}

/// getrf of alpha a + beta I, written to `lu`, which may be `a` itself. Each coefficient is a number, or an array in
/// the context's memory with one entry or with one for each matrix. Where the mask is 0, nothing is written.
template <class A, class Factors, class... Options, detail::IfOptions<Options...> = 0>
void getrf_shifted(const Context& context, detail::Coefficient<detail::ElementOf<A>> alpha, const A& a,
                   detail::Coefficient<detail::ElementOf<A>> beta, Factors&& lu, ArrayView<int> pivots,
                   ArrayView<int> info, detail::OptionalMask mask, Options... options) {
  detail::lu_call(context, "getrf_shifted", "a", a, detail::broadcast_batch(a.batch(), lu.batch()))
      .with_info(info)
      .factor_shifted(alpha, beta, std::forward<Factors>(lu), pivots, mask, options...);
}

template <class A, class Factors, class... Options, detail::IfOptions<Options...> = 0>
void getrf_shifted(const Context& context, detail::Coefficient<detail::ElementOf<A>> alpha, const A& a,
                   detail::Coefficient<detail::ElementOf<A>> beta, Factors&& lu, ArrayView<int> pivots,
                   ArrayView<int> info, Options... options) {
  getrf_shifted(context, alpha, a, beta, std::forward<Factors>(lu), pivots, info, std::nullopt, options...);
}

/// Overwrites `b` with the solution of op(A) x = b, given getrf's output. Singular factors give NaN.
template <class Factors, class B, class... Options, detail::IfMatrices<Factors> = 0, detail::IfOptions<Options...> = 0>
void getrs(const Context& context, Op op, const Factors& lu, ArrayView<const int> pivots, B&& b, Options... options) {
  const auto in = b.view();
  detail::lu_call(context, "getrs", "lu", lu, detail::broadcast_batch(lu.batch(), b.batch()))
      .with_pivots(pivots)
      .substitute(op, in, "b", std::forward<B>(b), options...);
}

/// The same into `x`, which may be `b` itself.
template <class Factors, class B, class X, class... Options, detail::IfMatrices<X> = 0,
          detail::IfOptions<Options...> = 0>
void getrs(const Context& context, Op op, const Factors& lu, ArrayView<const int> pivots, const B& b, X&& x,
           Options... options) {
  detail::lu_call(context, "getrs", "lu", lu, detail::broadcast_batch(lu.batch(), b.batch(), x.batch()))
      .with_pivots(pivots)
      .substitute(op, b, "x", std::forward<X>(x), options...);
}

/// Where the mask is 0, `x` keeps its values.
template <class Factors, class B, class X, class... Options, detail::IfMatrices<X> = 0,
          detail::IfOptions<Options...> = 0>
void getrs(const Context& context, Op op, const Factors& lu, ArrayView<const int> pivots, const B& b, X&& x,
           ArrayView<const int> mask, Options... options) {
  detail::lu_call(context, "getrs", "lu", lu, detail::broadcast_batch(lu.batch(), b.batch(), x.batch()))
      .with_pivots(pivots)
      .substitute_where(op, b, std::forward<X>(x), mask, options...);
}

/// The inverse, given getrf's output. `inverse` may be `lu` itself. Singular factors give a non-zero info and NaN.
template <class Factors, class Result, class... Options, detail::IfOptions<Options...> = 0>
void getri(const Context& context, const Factors& lu, ArrayView<const int> pivots, Result&& inverse,
           ArrayView<int> info, Options... options) {
  detail::lu_call(context, "getri", "lu", lu, detail::broadcast_batch(lu.batch(), inverse.batch()))
      .with_pivots(pivots)
      .with_info(info)
      .invert_factors(std::forward<Result>(inverse), options...);
}

template <class Factors, class... Options, detail::IfOptions<Options...> = 0>
void det_from_lu(const Context& context, const Factors& lu, ArrayView<const int> pivots, detail::Values<Factors> det,
                 Options... options) {
  detail::lu_call(context, "det_from_lu", "lu", lu)
      .with_pivots(pivots)
      .with_det(det)
      .determinant_from_factors(options...);
}

template <class Factors, class... Options, detail::IfOptions<Options...> = 0>
void slogdet_from_lu(const Context& context, const Factors& lu, ArrayView<const int> pivots,
                     detail::Values<Factors> sign, detail::RealValues<Factors> log_abs, Options... options) {
  detail::lu_call(context, "slogdet_from_lu", "lu", lu)
      .with_pivots(pivots)
      .with_slogdet(sign, log_abs)
      .determinant_from_factors(options...);
}

/// The factors of a batch, for solving many times. For a single solve or inverse the one-liners are faster.
template <class T>
class Lu {
 public:
  /// Keeps `a`.
  template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
  Lu(const Context& context, const A& a, Options... options)
      : pivots_(context, a.batch() * a.rows(), raw),
        info_(context, a.batch(), raw),
        factors_(context, a.view().geometry(), raw) {
    refactor(a, options...);
  }

  template <class A, class... Options, detail::IfMatrices<A> = 0, detail::IfOptions<Options...> = 0>
  explicit Lu(const A& a, Options... options) : Lu(a.context(), a, options...) {}

  /// Takes over the storage of `a`, unless it throws.
  template <class... Options, detail::IfOptions<Options...> = 0>
  explicit Lu(BatchedMatrix<T>&& a, Options... options)
      : pivots_(a.context(), a.batch() * a.rows(), raw),
        info_(a.context(), a.batch(), raw),
        factors_(std::move(factor_into(a, a, options...))) {}

  /// Factors other matrices of the same shape, without allocating.
  template <class A, class... Options, detail::IfOptions<Options...> = 0>
  void refactor(const A& a, Options... options) {
    factor_into(a, factors_, options...);
  }

  [[nodiscard]] const Context& context() const noexcept { return info_.context(); }
  [[nodiscard]] const BatchedMatrix<T>& factors() const& noexcept { return factors_; }
  [[nodiscard]] const Array<int>& pivots() const& noexcept { return pivots_; }
  [[nodiscard]] const Info& info() const& noexcept { return info_; }

  // A temporary hands its members over, so that nothing refers into it.
  [[nodiscard]] BatchedMatrix<T> factors() && noexcept { return std::move(factors_); }
  [[nodiscard]] Array<int> pivots() && noexcept { return std::move(pivots_); }
  [[nodiscard]] Info info() && noexcept { return std::move(info_); }

  template <class B, class... Options, detail::IfOptions<Options...> = 0>
  [[nodiscard]] BatchedMatrix<T> solve(const B& b, Op op, Options... options) const {
    BatchedMatrix<T> x(context(), {detail::broadcast_batch(factors_.batch(), b.batch()), b.rows(), b.cols()}, raw);
    detail::lu_call(context(), "Lu::solve", "lu", factors_, x.batch())
        .with_pivots(pivots_)
        .substitute(op, b, "x", x, options...);
    return x;
  }

  template <class B, class... Options, detail::IfOptions<Options...> = 0>
  [[nodiscard]] BatchedMatrix<T> solve(const B& b, Options... options) const {
    return solve(b, Op::none, options...);
  }

  template <class B, class... Options, detail::IfOptions<Options...> = 0>
  void solve_in_place(B&& b, Op op, Options... options) const {
    getrs(context(), op, factors_, pivots_, std::forward<B>(b), options...);
  }

  template <class B, class... Options, detail::IfOptions<Options...> = 0>
  void solve_in_place(B&& b, Options... options) const {
    solve_in_place(std::forward<B>(b), Op::none, options...);
  }

  template <class... Options, detail::IfOptions<Options...> = 0>
  [[nodiscard]] BatchedMatrix<T> inverse(Options... options) const {
    Inverse<T> out{{context(), factors_.view().geometry(), raw}, {context(), factors_.batch(), raw}};
    getri(context(), factors_, pivots_, out.inverse, out.info, options...);
    return std::move(out.inverse);
  }

  template <class... Options, detail::IfOptions<Options...> = 0>
  [[nodiscard]] Array<T> det(Options... options) const {
    Array<T> result(context(), factors_.batch(), raw);
    determinant_call("Lu::det").with_det(result).determinant_from_factors(options...);
    return result;
  }

  template <class... Options, detail::IfOptions<Options...> = 0>
  [[nodiscard]] LogDeterminant<T> slogdet(Options... options) const {
    auto result = detail::allocate_log_determinant<T>(context(), factors_.batch());
    determinant_call("Lu::slogdet").with_slogdet(result.sign, result.log_abs).determinant_from_factors(options...);
    return result;
  }

  /// The reciprocal of each matrix's condition number in the 1-norm. It takes n^3 steps.
  [[nodiscard]] Array<detail::Real<T>> rcond(Backend backend = Backend::automatic) const {
    Array<detail::Real<T>> result(context(), factors_.batch(), raw);
    rcond_from_lu(context(), factors_, result, backend);
    return result;
  }

  /// Improves solutions `x` of op(a) x = b, as `myriad::refine` does, and returns their backward errors.
  template <class A, class B, class X>
  Array<detail::Real<T>> refine(const A& a, const B& b, X&& x, Op op = Op::none,
                                int most_steps = usual_refinement_steps) const {
    Array<detail::Real<T>> errors(context(), x.batch(), raw);
    myriad::refine(context(), op, a, factors_, pivots_, b, std::forward<X>(x), errors, most_steps);
    return errors;
  }

 private:
  static constexpr detail::Uninitialized raw{};

  template <class A, class... Options>
  BatchedMatrix<T>& factor_into(const A& a, BatchedMatrix<T>& factors, Options... options) {
    detail::LuCall<T>(context(), "Lu", "a", a, factors.batch()).with_info(info_).factor(factors, pivots_, options...);
    by_vendor_ = detail::chosen_backend(options...) == Backend::vendor;
    return factors;
  }

  [[nodiscard]] detail::LuCall<T> determinant_call(const char* name) const {
    auto call = detail::lu_call(context(), name, "lu", factors_);
    call.with_pivots(pivots_);
    if (by_vendor_) call.with_known_info(info_.data());
    return call;
  }

  bool by_vendor_ = false;
  Array<int> pivots_;
  Info info_;
  BatchedMatrix<T> factors_;
};

template <class A, class... Options>
Lu(const A&, Options...) -> Lu<detail::ElementOf<A>>;
template <class A, class... Options>
Lu(const Context&, const A&, Options...) -> Lu<detail::ElementOf<A>>;

}  // namespace myriad
