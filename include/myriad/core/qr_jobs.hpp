// The jobs of the QR family. Q is the product of reflectors I - tau v v^H, stored as LAPACK stores them.
#pragma once

#include <cstddef>

#include "config.hpp"
#include "operand.hpp"

namespace myriad::detail {

/// Writes the factors of `from`, which is not empty, to `a`. `tau` is a batch of columns, and `info` may be null.
template <class S>
struct GeqrfJob {
  Index batch;
  int rows, cols;
  Batch<const S> from;
  Batch<S> a, tau;
  int* info;

  [[nodiscard]] MYRIAD_INLINE int steps() const { return smaller(rows, cols); }
};

/// Writes Q c or its variants to `to`, which is not empty. c is the identity, or `from_rows` rows of `from` over zeros.
template <class S>
struct ReflectJob {
  Index batch;
  int rows, cols, steps;
  Batch<const S> v, tau;
  Batch<S> to;
  Batch<const S> from;
  int from_rows;
  /// Both together make the transpose.
  bool adjoint = false, conjugate = false;
  bool of_identity = false;

  /// The reflectors that change the columns before `end`.
  [[nodiscard]] MYRIAD_INLINE int steps_for(Index end) const {
    return of_identity && end < steps ? static_cast<int>(end) : steps;
  }

  /// The reflector to apply after `done` of `count`.
  [[nodiscard]] MYRIAD_INLINE int step_after(int done, int count) const { return adjoint ? done : count - 1 - done; }
};

/// Least squares for matrices that are not wide, in one launch on a GPU.
template <class S>
struct FitJob {
  Index batch;
  int rows, cols, nrhs;
  Batch<const S> a, b;
  Batch<S> x;
  int* info;
  /// From `gpu::row_for_fit`.
  std::size_t tuning_row;
};

/// Finds the first zero on the diagonal of R.
template <class S>
struct RankJob {
  Index batch;
  int steps;
  Batch<const S> r;
  int* info;
};

}  // namespace myriad::detail
