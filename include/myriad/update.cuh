// Follows a change to a matrix in its determinant and its inverse, in n * n steps for each unit of rank. Nothing waits.
//
// Rounding errors add up from update to update, and grow with a ratio near zero: invert afresh from time to time.
// Above n = 256 or rank 4 an update is made of products, and the `Backend` chooses whose.
#pragma once

#include <optional>
#include <utility>

#include "batched_matrix.cuh"
#include "core/arguments.hpp"
#include "detail/update_steps.hpp"

namespace myriad {
namespace detail {

template <class T>
struct LineChange {
  Coefficient<int> index;
  BatchedView<const T> values;
  bool of_row;
};

template <class T>
struct LowRankChange {
  BatchedView<const T> u, v;
};

/// A change of a column is one of a row of the transpose.
template <class T>
void describe(Arguments<T>& arguments, const LineChange<T>& change, UpdateJob<Scalar<T>>& job) {
  const PerMatrix<int> index = arguments.per_matrix("index", change.index, job.batch);
  if (!change.index.each && !is_row_of(index.common, job.n)) {
    fail(arguments.call(), ": index is ", index.common, ", but the matrices are ", job.n, " x ", job.n);
  }
  job.change = {1, {}, arguments.input("values", change.values, {job.batch, job.n, 1}).transposed(), index};
  if (!change.of_row) job.inverse = job.inverse.transposed();
}

template <class T>
void describe(Arguments<T>& arguments, const LowRankChange<T>& change, UpdateJob<Scalar<T>>& job) {
  const Extents shape{job.batch, job.n, change.u.cols()};
  const auto u = arguments.input("u", change.u, shape);
  job.change = {static_cast<int>(shape.cols), u, arguments.input("v", change.v, shape).transposed(), {}};
}

template <class T>
Index batch_of(const LineChange<T>& change) {
  return broadcast_batch(change.values.batch(), change.index.each ? change.index.each->size() : 1);
}

template <class T>
Index batch_of(const LowRankChange<T>& change) {
  return broadcast_batch(change.u.batch(), change.v.batch());
}

template <template <class> class Kind, class T>
void run_update(Arguments<T>& arguments, const Kind<T>& change, UpdateJob<Scalar<T>> job, Backend backend) {
  using S = Scalar<T>;
  const Context& context = arguments.context();
  describe(arguments, change, job);
  if (job.batch == 0) return;
  const bool fits = job.n <= largest_fused_update && job.change.k <= highest_fused_rank;
  if constexpr (is_job<LineChange, Kind<T>>) {
    fits || job.ratio != nullptr ? run_native(context, job) : replace_row_in_steps(context, job, backend);
  } else if (job.change.u) {
    fits ? run_native(context, job) : add_low_rank_in_steps(context, job, backend);
  } else if (job.ratio != nullptr) {
    run_native(context, FillJob<S>{each_of(job.batch, job.ratio), from_real<S>(1), {}});
  } else {
    run_native(context, FillJob<int>{each_of(job.batch, job.info, job.mask), 0, 0});
  }
}

}  // namespace detail

/// Row `index` becomes `values`, a batch of one-column matrices. The index counts from 0, and is one number or an array
/// in the context's memory. Like a view, a change only refers to its arguments.
template <class Values>
[[nodiscard]] detail::LineChange<detail::ElementOf<Values>> row_change(detail::Coefficient<int> index,
                                                                       Values&& values) {
  return {index, std::forward<Values>(values).view(), true};
}

template <class Values>
[[nodiscard]] detail::LineChange<detail::ElementOf<Values>> column_change(detail::Coefficient<int> index,
                                                                          Values&& values) {
  return {index, std::forward<Values>(values).view(), false};
}

/// Adds u times the transpose of v, with no conjugate. Both are n x k.
template <class U, class V>
[[nodiscard]] detail::LowRankChange<detail::ElementOf<U>> low_rank_change(U&& u, V&& v) {
  return {std::forward<U>(u).view(), std::forward<V>(v).view()};
}

/// The determinant of the changed matrix over that of the matrix, given its inverse.
template <class Inverse, class Change>
void det_ratio(const Context& context, const Inverse& inverse, const Change& change, detail::Values<Inverse> ratio,
               Backend backend = Backend::automatic) {
  detail::Arguments<detail::ElementOf<Inverse>> arguments(context, "det_ratio");
  const Index batch = detail::broadcast_batch(inverse.batch(), batch_of(change));
  const int n = arguments.side_of("inverse", inverse);
  const auto in = arguments.input("inverse", inverse, {batch, n, n});
  run_update(arguments, change, {batch, n, in.as_mutable(), {}, arguments.array("ratio", ratio, batch), nullptr, {}},
             backend);
}

template <class Inverse, class Change>
[[nodiscard]] Array<detail::ElementOf<Inverse>> det_ratio(const Context& context, const Inverse& inverse,
                                                          const Change& change, Backend backend = Backend::automatic) {
  Array<detail::ElementOf<Inverse>> ratio(context, detail::broadcast_batch(inverse.batch(), batch_of(change)),
                                          detail::Uninitialized{});
  det_ratio(context, inverse, change, ratio, backend);
  return ratio;
}

template <class Inverse, class Change>
[[nodiscard]] Array<detail::ElementOf<Inverse>> det_ratio(const Inverse& inverse, const Change& change,
                                                          Backend backend = Backend::automatic) {
  return det_ratio(inverse.context(), inverse, change, backend);
}

/// Overwrites the inverse of each matrix with that of the changed matrix. If that is singular, its info is positive and
/// its inverse NaN. An index out of range gives an info of -1 and no change. Where the mask is 0, nothing changes.
template <class Inverse, class Change>
void update_inverse(const Context& context, Inverse&& inverse, const Change& change, ArrayView<int> info,
                    detail::OptionalMask mask, Backend backend = Backend::automatic) {
  detail::Arguments<detail::ElementOf<Inverse>> arguments(context, "update_inverse");
  const Index batch = inverse.batch();
  const int n = arguments.side_of("inverse", inverse);
  const auto out = arguments.output("inverse", std::forward<Inverse>(inverse), {batch, n, n});
  run_update(arguments, change,
             {batch, n, out, {}, nullptr, arguments.array("info", info, batch), arguments.mask(mask, batch)}, backend);
}

template <class Inverse, class Change>
void update_inverse(const Context& context, Inverse&& inverse, const Change& change, ArrayView<int> info,
                    Backend backend = Backend::automatic) {
  update_inverse(context, std::forward<Inverse>(inverse), change, info, std::nullopt, backend);
}

}  // namespace myriad
