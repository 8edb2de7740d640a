// The LU family on matrices of different sizes. Each call does what its namesake does, and nothing waits.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "core/arguments.hpp"
#include "detail/native.hpp"
#include "determinant.cuh"
#include "info.cuh"
#include "mixed_batch.cuh"

namespace myriad {
namespace detail {

template <class Matrices>
using IfMixed = std::enable_if_t<sizeof(std::declval<Matrices&>().sizes()) != 0, int>;

/// The arguments of a call whose first is a mixed batch of square matrices.
template <class T>
class MixedCall : public ArgumentChecks {
  using S = Scalar<T>;

 public:
  template <class A>
  MixedCall(const Context& context, const char* call, const char* name, const A& a)
      : ArgumentChecks(context, call), sizes_(a.sizes()), name_(name) {
    array("sizes", sizes_.places(), sizes_.batch());
    square = {sizes_.batch(), 0, input(name, a, std::nullopt), {}};
  }

  SquareJob<S> square;

  template <class Matrices>
  Batch<const S> input(const char* name, const Matrices& matrices, std::optional<Index> cols) {
    return {checked<const T>(name, matrices.view(), cols, nullptr)};
  }

  template <class Matrices>
  Batch<S> output(const char* name, Matrices&& matrices, std::optional<Index> cols, const char* in_place_of) {
    require_writable<Matrices, decltype(matrices.view().elements().data())>();
    return {checked<T>(name, matrices.view(), cols, in_place_of)};
  }

  template <class B>
  [[nodiscard]] int columns_of(const B& b) const {
    if (!b.cols()) fail(call(), ": b holds square matrices, expected a fixed number of columns");
    return static_cast<int>(*b.cols());
  }

  template <class Value>
  Scalar<Value>* one_each(const char* name, ArrayView<Value> values) {
    return array(name, values, sizes_.batch());
  }

  template <class Job>
  void run(const Job& job) const {
    run_native(context(), MixedJob<Job>{job.batch, job, sizes_.places().data(), &sizes_.groups()});
  }

 private:
  template <class Value, class View>
  Scalar<Value>* checked(const char* name, const View& view, std::optional<Index> cols, const char* in_place_of) {
    require_same_element<View, T>();
    if (view.batch() != sizes_.batch())
      fail(call(), ": ", name, " has a batch of ", view.batch(), ", expected ", sizes_.batch());
    if (const std::optional<Index> at = sizes_.first_difference(view.sizes())) {
      fail(call(), ": matrix ", *at, " of ", name, " has ", view.sizes().place(*at).n, " rows, but that of ", name_,
           " has ", sizes_.place(*at).n);
    }
    const auto shape = [](std::optional<Index> count) { return "n x " + (count ? std::to_string(*count) : "n"); };
    if (view.cols() != cols)
      fail(call(), ": the matrices of ", name, " are ", shape(view.cols()), ", expected ", shape(cols));
    return array(name, ArrayView<Value>(view.elements()), view.elements().size(), in_place_of);
  }

  MixedSizes sizes_;
  const char* name_;
};

}  // namespace detail

template <class T>
struct MixedInverse {
  MixedBatch<T> inverse;
  Info info;
};

template <class T>
struct MixedSolution {
  MixedBatch<T> x;
  Info info;
};

// Into the caller's storage. `pivots` holds the lists one after another: `sizes().total_rows()` entries.

template <class A, detail::IfMixed<A> = 0>
void getrf(const Context& context, A&& a, ArrayView<int> pivots, ArrayView<int> info) {
  using T = detail::ElementOf<A>;
  detail::MixedCall<T> call(context, "getrf", "a", a);
  call.square.report.info = call.one_each("info", info);
  int* const lists = call.array("pivots", pivots, a.sizes().total_rows());
  call.run(detail::FactorJob<detail::Scalar<T>>{call.square, call.output("a", std::forward<A>(a), std::nullopt, "a"),
                                                lists});
}

template <class Factors, class B, class X, detail::IfMixed<Factors> = 0>
void getrs(const Context& context, Op op, const Factors& lu, ArrayView<const int> pivots, const B& b, X&& x) {
  using T = detail::ElementOf<Factors>;
  detail::MixedCall<T> call(context, "getrs", "lu", lu);
  const int nrhs = call.columns_of(b);
  const detail::GetrsJob<detail::Scalar<T>> job{{call.square, {call.array("pivots", pivots, lu.sizes().total_rows())}},
                                                op,
                                                nrhs,
                                                call.input("b", b, nrhs),
                                                call.output("x", std::forward<X>(x), nrhs, "b")};
  if (nrhs > 0) call.run(job);
}

template <class Factors, class B, detail::IfMixed<Factors> = 0>
void getrs(const Context& context, Op op, const Factors& lu, ArrayView<const int> pivots, B&& b) {
  const auto in = b.view();
  getrs(context, op, lu, pivots, in, std::forward<B>(b));
}

template <class A, class Result, detail::IfMixed<A> = 0>
void inverse(const Context& context, const A& a, Result&& result, ArrayView<int> info) {
  using T = detail::ElementOf<A>;
  detail::MixedCall<T> call(context, "inverse", "a", a);
  call.square.report.info = call.one_each("info", info);
  call.run(detail::InverseJob<detail::Scalar<T>>{
      call.square, call.output("inverse", std::forward<Result>(result), std::nullopt, "a")});
}

template <class A, class B, class X, detail::IfMixed<A> = 0>
void solve(const Context& context, const A& a, const B& b, X&& x, ArrayView<int> info) {
  using T = detail::ElementOf<A>;
  detail::MixedCall<T> call(context, "solve", "a", a);
  call.square.report.info = call.one_each("info", info);
  const int nrhs = call.columns_of(b);
  call.run(detail::SolveJob<detail::Scalar<T>>{call.square, nrhs, call.input("b", b, nrhs),
                                               call.output("x", std::forward<X>(x), nrhs, "b")});
}

template <class A, detail::IfMixed<A> = 0>
void slogdet(const Context& context, const A& a, detail::Values<A> sign, detail::RealValues<A> log_abs) {
  using T = detail::ElementOf<A>;
  detail::MixedCall<T> call(context, "slogdet", "a", a);
  call.square.report = {nullptr, nullptr, call.one_each("sign", sign), call.one_each("log_abs", log_abs)};
  call.run(detail::FactorJob<detail::Scalar<T>>{call.square, {}, nullptr});
}

// Into new storage, in the context of the sizes.

template <class A, detail::IfMixed<A> = 0>
[[nodiscard]] MixedInverse<detail::ElementOf<A>> inverse(const A& a) {
  constexpr detail::Uninitialized raw;
  MixedInverse<detail::ElementOf<A>> out{{a.sizes(), std::nullopt, raw}, {a.context(), a.batch(), raw}};
  inverse(a.context(), a, out.inverse, out.info);
  return out;
}

template <class A, class B, detail::IfMixed<A> = 0>
[[nodiscard]] MixedSolution<detail::ElementOf<A>> solve(const A& a, const B& b) {
  constexpr detail::Uninitialized raw;
  MixedSolution<detail::ElementOf<A>> out{{a.sizes(), b.cols(), raw}, {a.context(), a.batch(), raw}};
  solve(a.context(), a, b, out.x, out.info);
  return out;
}

template <class A, detail::IfMixed<A> = 0>
[[nodiscard]] LogDeterminant<detail::ElementOf<A>> slogdet(const A& a) {
  auto result = detail::allocate_log_determinant<detail::ElementOf<A>>(a.context(), a.batch());
  slogdet(a.context(), a, result.sign, result.log_abs);
  return result;
}

}  // namespace myriad
