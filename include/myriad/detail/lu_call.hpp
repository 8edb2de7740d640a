// The part that every call of the LU family shares: its square operand, its report, and the choice of path.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "../core/arguments.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "../vendor/checked_lapack.hpp"
#include "../vendor/gemm.hpp"
#include "../vendor/lu.hpp"
#include "native.hpp"
#include "widened.hpp"

namespace myriad::detail {

template <class T>
class LuCall : public Arguments<T> {
  using S = Scalar<T>;

 public:
  /// `batch` is that of the results; `a` has the same, or is broadcast.
  template <class Matrices>
  LuCall(const Context& context, const char* call, const char* name, const Matrices& a, Index batch)
      : Arguments<T>(context, call), name_(name), inputs_(a.batch()) {
    const int n = this->side_of(name, a);
    square_ = {batch, n, this->input(name, a, {batch, n, n}), {}};
  }

  LuCall& with_info(ArrayView<int> info) {
    square_.report.info = this->array("info", info, square_.batch);
    return *this;
  }

  LuCall& with_det(ArrayView<T> det) {
    square_.report.det = this->array("det", det, square_.batch);
    return *this;
  }

  LuCall& with_slogdet(ArrayView<T> sign, ArrayView<Real<T>> log_abs) {
    square_.report.sign = this->array("sign", sign, square_.batch);
    square_.report.log_abs = this->array("log_abs", log_abs, square_.batch);
    return *this;
  }

  /// Says that `a` holds LU factors, with these pivots.
  LuCall& with_pivots(ArrayView<const int> pivots) {
    pivots_ = this->pivots(pivots, inputs_, square_.n);
    return *this;
  }

  /// A vendor's factors of a singular matrix may hold NaN; its info says that the determinant is 0 all the same.
  LuCall& with_known_info(const int* info) {
    known_info_ = info;
    return *this;
  }

  template <class Factors, class... Options>
  void factor(Factors&& factors, ArrayView<int> pivots, Options... options) {
    refuse_widening<Options...>();
    run(borrowing(factor_job(name_, std::forward<Factors>(factors), pivots), options...), options...);
  }

  template <class Factors, class... Options>
  void factor_shifted(const Coefficient<T>& alpha, const Coefficient<T>& beta, Factors&& factors, ArrayView<int> pivots,
                      const OptionalMask& mask, Options...) {
    const Index batch = square_.batch;
    run_own<Options...>(ShiftedFactorJob<S>{factor_job("lu", std::forward<Factors>(factors), pivots),
                                            this->per_matrix("alpha", alpha, batch),
                                            this->per_matrix("beta", beta, batch), this->mask(mask, batch)});
  }

  template <class... Options>
  void determinant(Options... options) {
    run(FactorJob<S>{square_, {}, nullptr}, options...);
  }

  template <class... Options>
  void determinant_from_factors(Options...) {
    refuse_widening<Options...>();
    check_size<promised_size<Options...>>();
    run_native(this->context(), DiagonalJob<S>{{square_, pivots_}, known_info_});
  }

  template <class Inverse, class... Options>
  void invert(Inverse&& inverse, Options... options) {
    run(InverseJob<S>{square_, inverse_operand(std::forward<Inverse>(inverse))}, options...);
  }

  template <class Inverse, class... Options>
  void invert_factors(Inverse&& inverse, Options... options) {
    refuse_widening<Options...>();
    run(GetriJob<S>{{square_, pivots_}, inverse_operand(std::forward<Inverse>(inverse))}, options...);
  }

  template <class B, class X, class... Options>
  void solve(const B& b, X&& x, Options... options) {
    const Batch<const S> in = this->input("b", b, extents(b.cols()));
    const Batch<S> out = this->output("x", std::forward<X>(x), extents(b.cols()), "b");
    run(SolveJob<S>{square_, static_cast<int>(b.cols()), in, out}, options...);
  }

  template <class B, class X, class... Options>
  void substitute(Op op, const B& b, const char* x_name, X&& x, Options... options) {
    refuse_widening<Options...>();
    const GetrsJob<S> job = getrs_job<Options...>(op, b, x_name, std::forward<X>(x));
    if (job.x) run(borrowing(job, options...), options...);
  }

  template <class B, class X, class... Options>
  void substitute_where(Op op, const B& b, X&& x, ArrayView<const int> mask, Options...) {
    const MaskedGetrsJob<S> job{getrs_job<Options...>(op, b, "x", std::forward<X>(x)), this->mask(mask, square_.batch)};
    if (job.x) run_own<Options...>(job);
  }

 private:
  template <class... Options>
  static constexpr void refuse_widening() {
    static_assert(!widens<Options...>,
                  "myriad: in_double is for inverses, solves and determinants, not stored factors");
  }

  template <class Factors>
  FactorJob<S> factor_job(const char* name, Factors&& factors, ArrayView<int> pivots) {
    return {square_, this->output(name, std::forward<Factors>(factors), extents(square_.n), name_),
            this->array("pivots", pivots, square_.batch * square_.n)};
  }

  template <class... Options, class B, class X>
  GetrsJob<S> getrs_job(Op op, const B& b, const char* x_name, X&& x) {
    const Batch<const S> in = this->input("b", b, extents(b.cols()));
    const Batch<S> out = this->output(x_name, std::forward<X>(x), extents(b.cols()), "b");
    check_size<promised_size<Options...>>();
    return {{square_, pivots_}, op, static_cast<int>(b.cols()), in, out};
  }

  template <class Job, class... Options>
  static Job borrowing(Job job, [[maybe_unused]] Options... options) {
    constexpr int promised = promised_size<Options...>;
    if constexpr (promised == any_size || promised >= vendor::smallest_for_cublas_updates) {
      job.borrowed = vendor::product_for_updates<S>(job.n, chosen_backend(options...));
    }
    return job;
  }

  /// For the jobs that no vendor has.
  template <class... Options, class Job>
  void run_own(const Job& job) const {
    refuse_widening<Options...>();
    check_size<promised_size<Options...>>();
    run_native<promised_size<Options...>>(this->context(), job);
  }

  [[nodiscard]] Extents extents(Index cols) const { return {square_.batch, square_.n, cols}; }

  template <class Inverse>
  Batch<S> inverse_operand(Inverse&& inverse) {
    return this->output("inverse", std::forward<Inverse>(inverse), extents(square_.n), name_);
  }

  template <int N>
  void check_size() const {
    ArgumentChecks::check_size<N>(name_, square_.n);
  }

  template <class Job, class... Options>
  void run(const Job& job, Options... options) const {
    check_size<promised_size<Options...>>();
    if constexpr (widens<Options...> && !std::is_same_v<S, Wide<S>>) {
      if (job.batch > 0) run_widened(this->context(), job, [&](const auto& wide) { choose_path(wide, options...); });
    } else {
      choose_path(job, options...);
    }
  }

  /// cuBLAS's LU breaks the contract on singular and tiny matrices, so `automatic` never chooses it.
  template <class Job, class... Options>
  void choose_path(const Job& job, Options... options) const {
    constexpr int promised = promised_size<Options...>;
    [[maybe_unused]] const Backend backend = chosen_backend(options...);
    if constexpr (names_backend<Options...>) {
      if (backend == Backend::vendor && job.batch > 0 && job.n > 0) {
        vendor::run_lu(this->context(), this->call(), job);
        return;
      }
    }
    if constexpr (promised == any_size || promised >= vendor::smallest_for_lapack) {
      if (backend == Backend::automatic && vendor::try_lapack(this->context(), job)) return;
    }
    run_native<promised>(this->context(), job);
  }

  const char* name_;
  Index inputs_;
  SquareJob<S> square_;
  PivotLists pivots_;
  const int* known_info_ = nullptr;
};

/// No vendor has a batched routine for this, so every back end runs myriad's own code.
template <class A>
void factor_rectangles(const Context& context, A&& a, ArrayView<int> pivots, ArrayView<int> info) {
  using T = ElementOf<A>;
  const Extents shape = a.view().geometry();
  Arguments<T> arguments(context, "getrf");
  const RectangularJob<Scalar<T>> job{shape.batch,
                                      static_cast<int>(shape.rows),
                                      static_cast<int>(shape.cols),
                                      arguments.output("a", std::forward<A>(a), shape),
                                      arguments.array("pivots", pivots, shape.batch * smaller(shape.rows, shape.cols)),
                                      arguments.array("info", info, shape.batch)};
  if (!shape.empty()) return run_native(context, job);
  set_bytes(context, job.info, 0, static_cast<std::size_t>(shape.batch) * sizeof(int));
}

/// Starts a call whose results have the batch of `a`.
template <class Matrices>
LuCall<ElementOf<Matrices>> lu_call(const Context& context, const char* call, const char* name, const Matrices& a) {
  return {context, call, name, a, a.batch()};
}

template <class Matrices>
LuCall<ElementOf<Matrices>> lu_call(const Context& context, const char* call, const char* name, const Matrices& a,
                                    Index batch) {
  return {context, call, name, a, batch};
}

}  // namespace myriad::detail
