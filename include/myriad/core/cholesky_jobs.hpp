// The jobs on positive definite matrices. They see only lower triangles: an upper one is the lower triangle of the
// transpose, which is the conjugate matrix.
#pragma once

#include <cstdint>
#include <type_traits>

#include "config.hpp"
#include "element.hpp"
#include "operand.hpp"

namespace myriad::detail {

/// What a result gets above its diagonal.
enum class Rest : std::uint8_t { kept, zero, mirrored };

/// `a` holds matrices, or if they are `factored` their Cholesky factors. Null outputs are not wanted.
template <class S>
struct CholeskyJob {
  using Scalar = S;
  Index batch;
  int n;
  Batch<const S> a;
  bool factored;
  int* info = nullptr;
  Real<S>* log_det = nullptr;

  /// The job for `count` matrices from `first` on.
  [[nodiscard]] CholeskyJob part(Index first, Index count) const {
    const auto advance = [first](auto* array) { return array != nullptr ? array + first : nullptr; };
    return {count, n, a.skip(first), factored, advance(info), advance(log_det)};
  }
};

template <class S>
struct PotrfJob : CholeskyJob<S> {
  Batch<S> factor;

  [[nodiscard]] PotrfJob with(const CholeskyJob<S>& part, Index first) const { return {part, factor.skip(first)}; }
};

/// If `conjugate`, it solves with the conjugate matrix.
template <class S>
struct PotrsJob : CholeskyJob<S> {
  bool conjugate;
  int nrhs;
  Batch<const S> b;
  Batch<S> x;

  [[nodiscard]] PotrsJob with(const CholeskyJob<S>& part, Index first) const {
    return {part, conjugate, nrhs, b.skip(first), x.skip(first)};
  }
};

template <class S>
struct PotriJob : CholeskyJob<S> {
  Batch<S> inverse;
  Rest rest;

  [[nodiscard]] PotriJob with(const CholeskyJob<S>& part, Index first) const {
    return {part, inverse.skip(first), rest};
  }
};

/// The room in which a GPU inverts a large factor: two squares, padded to whole slices of a sweep.
inline Index elements_to_invert(Index n) { return 2 * round_up<Index>(n, 8) * n; }

/// Reports on factors, and overwrites the n x `result_cols` result of one that failed with NaN.
template <class S>
struct RootsJob : CholeskyJob<S> {
  Batch<S> result{};
  int result_cols = 0;
};

template <class Job, class = void>
inline constexpr bool is_cholesky_job = false;
template <class Job>
inline constexpr bool is_cholesky_job<Job, std::void_t<decltype(&Job::with)>> = true;

}  // namespace myriad::detail
