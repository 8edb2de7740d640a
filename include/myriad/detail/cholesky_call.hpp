// The part that every call on positive definite matrices shares: its triangle, its outputs, and the choice of path.
#pragma once

#include <type_traits>
#include <utility>

#include "../core/arguments.hpp"
#include "../core/cholesky_jobs.hpp"
#include "../core/options.hpp"
#include "../vendor/factorisations.hpp"
#include "native.hpp"

namespace myriad::detail {

/// A backend or a size; and for the one-liners, a triangle.
template <class... Options>
using IfCholeskyOptions = std::enable_if_t<((names_backend<Options> || size_in<Options> != any_size) && ...), int>;
template <class... Options>
using IfOptionsOrTriangle = std::enable_if_t<
    ((names_backend<Options> || size_in<Options> != any_size || std::is_same_v<Options, Triangle>) && ...), int>;

template <class... Options>
Triangle chosen_triangle(Options... options) {
  static_assert((0 + ... + int{std::is_same_v<Options, Triangle>}) <= 1, "myriad: a call takes one Triangle");
  return chosen(Triangle::lower, options...);
}

/// The jobs see only lower triangles.
inline Op turn_to_lower(Triangle triangle) { return triangle == Triangle::lower ? Op::none : Op::transpose; }

template <class T>
class CholeskyCall : public Arguments<T> {
  using S = Scalar<T>;

 public:
  /// `batch` is that of the results; `a` has the same, or is broadcast. It holds matrices, unless it is `factored`.
  template <class Matrices>
  CholeskyCall(const Context& context, const char* call, Triangle triangle, bool factored, const Matrices& a,
               Index batch)
      : Arguments<T>(context, call), name_(factored ? "factor" : "a"), turn_(turn_to_lower(triangle)) {
    const int n = this->side_of(name_, a);
    job_ = {batch, n, this->input(name_, a, {batch, n, n}).oriented(turn_), factored};
  }

  CholeskyCall& with_info(ArrayView<int> info) {
    job_.info = this->array("info", info, job_.batch);
    return *this;
  }

  CholeskyCall& with_log_det(ArrayView<Real<T>> log_det) {
    job_.log_det = this->array("log_det", log_det, job_.batch);
    return *this;
  }

  template <class Factor, class... Options>
  void factor(Factor&& factor, Options... options) {
    run(PotrfJob<S>{job_, square_output(name_, std::forward<Factor>(factor))}, options...);
  }

  template <class... Options>
  void report(Options... options) {
    run(PotrfJob<S>{job_, {}}, options...);
  }

  template <class... Options>
  void read_diagonal(Options...) {
    this->template check_size<promised_size<Options...>>(name_, job_.n);
    run_native(this->context(), RootsJob<S>{job_});
  }

  template <class B, class X, class... Options>
  void solve(const B& b, const char* x_name, X&& x, Options... options) {
    const Extents shape{job_.batch, job_.n, b.cols()};
    const Batch<const S> in = this->input("b", b, shape);
    const Batch<S> out = this->output(x_name, std::forward<X>(x), shape, "b");
    run(PotrsJob<S>{job_, is_complex<S> && turn_ != Op::none, out ? static_cast<int>(b.cols()) : 0, in, out},
        options...);
  }

  template <class Inverse, class... Options>
  void invert(Inverse&& inverse, Rest rest, Options... options) {
    run(PotriJob<S>{job_, square_output("inverse", std::forward<Inverse>(inverse)), rest}, options...);
  }

 private:
  template <class Matrices>
  Batch<S> square_output(const char* name, Matrices&& matrices) {
    return this->output(name, std::forward<Matrices>(matrices), {job_.batch, job_.n, job_.n}, name_).oriented(turn_);
  }

  template <class Job, class... Options>
  void run(const Job& job, [[maybe_unused]] Options... options) const {
    constexpr int promised = promised_size<Options...>;
    this->template check_size<promised>(name_, job.n);
    const auto run_own = [&](const Job& part) { run_native<promised>(this->context(), part); };
    if constexpr (names_backend<Options...>) {
      if (chosen_backend(options...) == Backend::vendor && !job.factored && job.a) {
        return vendor::run_cholesky(this->context(), this->call(), job, run_own);
      }
    }
    run_own(job);
  }

  const char* name_;
  Op turn_;
  CholeskyJob<S> job_;
};

/// Starts a call on matrices.
template <class A>
CholeskyCall<ElementOf<A>> positive_definite_call(const Context& context, const char* call, Triangle triangle,
                                                  const A& a, Index batch) {
  return {context, call, triangle, false, a, batch};
}

/// Starts a call on their factors.
template <class Factor>
CholeskyCall<ElementOf<Factor>> factor_call(const Context& context, const char* call, Triangle triangle,
                                            const Factor& factor, Index batch) {
  return {context, call, triangle, true, factor, batch};
}

}  // namespace myriad::detail
