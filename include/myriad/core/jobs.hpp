// What the public calls ask of a back end. Each job is plain data that a kernel can take by value.
#pragma once

#include <type_traits>

#include "config.hpp"
#include "element.hpp"
#include "operand.hpp"

namespace myriad {

/// How many matrices of a batch have a non-zero `info`.
struct Failures {
  Index count;
  /// The index of the first, or -1 if there is none.
  Index first;
};

class Context;

namespace detail {

template <class S>
struct GemmJob;

/// Another library's product, which a job may use for its largest updates. Returns false if it declines.
template <class S>
using BorrowedProduct = bool (*)(const Context&, const GemmJob<S>&);

/// What the pivots say about each matrix. Null members are not wanted.
template <class S>
struct Report {
  int* info = nullptr;
  S* det = nullptr;
  S* sign = nullptr;
  Real<S>* log_abs = nullptr;

  [[nodiscard]] MYRIAD_INLINE bool wants_determinant() const { return det != nullptr || sign != nullptr; }

  [[nodiscard]] MYRIAD_INLINE Report skip(Index count) const {
    const auto advance = [count](auto* array) { return array != nullptr ? array + count : nullptr; };
    return {advance(info), advance(det), advance(sign), advance(log_abs)};
  }
};

/// `batch` matrices of n x n: the input of every job of the LU family.
template <class S>
struct SquareJob {
  using Scalar = S;
  Index batch;
  int n;
  Batch<const S> a;
  Report<S> report;
};

/// getrf; or, without `factors` and `pivots`, a determinant. In every job an output may be exactly its input.
template <class S>
struct FactorJob : SquareJob<S> {
  Batch<S> factors;
  int* pivots;
  BorrowedProduct<S> borrowed = nullptr;
};

/// getrf in place for matrices of any shape but empty. Each has as many pivots as its shorter side.
template <class S>
struct RectangularJob {
  Index batch;
  int rows, cols;
  Batch<S> a;
  int* pivots;
  int* info;
};

template <class S>
struct InverseJob : SquareJob<S> {
  Batch<S> inverse;
};

template <class S>
struct SolveJob : SquareJob<S> {
  int nrhs;
  Batch<const S> b;
  Batch<S> x;
};

/// The jobs whose `a` already holds LU factors.
template <class S>
struct FactoredJob : SquareJob<S> {
  PivotLists pivots;
};

template <class S>
struct GetrsJob : FactoredJob<S> {
  Op op;
  int nrhs;
  Batch<const S> b;
  Batch<S> x;
  BorrowedProduct<S> borrowed = nullptr;
};

/// The form of its matrix that a job solves with.
template <class S>
MYRIAD_INLINE Op op_of(const SquareJob<S>&) {
  return Op::none;
}
template <class S>
MYRIAD_INLINE Op op_of(const GetrsJob<S>& job) {
  return job.op;
}

/// A job's matrix, or for any op but `none` its transpose.
template <class Job>
MYRIAD_INLINE auto oriented_matrix(const Job& job, Index index) {
  return op_of(job) == Op::none ? job.a[index] : job.a[index].transposed();
}

template <class S>
struct GetriJob : FactoredJob<S> {
  Batch<S> inverse;
};

/// Fills the report from the factors' diagonal, and overwrites the n x `result_cols` result of a singular matrix,
/// or of one with invalid pivots, with NaN. A positive entry of `known_info` declares a matrix singular, whatever its
/// diagonal holds.
template <class S>
struct DiagonalJob : FactoredJob<S> {
  const int* known_info = nullptr;
  Batch<S> result{};
  int result_cols = 0;
  /// Whether a zero pivot is sure to have left no finite element in the result, which is quicker to read.
  bool result_shows_singularity = false;
};

/// Adds the non-zero entries of `info` to `*failures`, which starts as {0, -1}.
struct CountFailuresJob {
  Index batch;
  const int* info;
  Failures* failures;
};

template <template <class> class Kind, class Job>
inline constexpr bool is_job = false;
template <template <class> class Kind, class S>
inline constexpr bool is_job<Kind, Kind<S>> = true;

template <class Job, class = void>
inline constexpr bool is_square_job = false;
template <class Job>
inline constexpr bool is_square_job<Job, std::void_t<decltype(Job::report)>> = true;

template <class Job>
inline constexpr bool is_inversion = is_job<InverseJob, Job> || is_job<GetriJob, Job>;

template <class Job>
inline constexpr bool has_right_sides = is_job<SolveJob, Job> || is_job<GetrsJob, Job>;

template <class Job>
int right_sides_of([[maybe_unused]] const Job& job) {
  if constexpr (has_right_sides<Job>) {
    return job.nrhs;
  } else {
    return 0;
  }
}

}  // namespace detail
}  // namespace myriad
