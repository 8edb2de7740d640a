// Part of a forward or back substitution on matrices in global memory.
#pragma once

#include <cstdint>

#include "../core/config.hpp"
#include "../core/matrix_jobs.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"

namespace myriad::detail {

/// Steps, rows or columns `first` to `last - 1`.
struct Range {
  int first, last;

  [[nodiscard]] MYRIAD_INLINE int size() const { return last - first; }
  [[nodiscard]] Range front() const { return {first, middle()}; }
  [[nodiscard]] Range back() const { return {middle(), last}; }

  /// About half way, where the kernels' tiles end.
  [[nodiscard]] int middle() const {
    int unit = 64;
    while (unit >= size()) unit /= 2;
    return first + divide_up(divide_up(size(), unit), 2) * unit;
  }
};

/// What the right-hand sides hold at first.
enum class Start : std::uint8_t {
  stored,
  /// For a `Product` alone.
  zero,
  /// The lower triangle is stored, and the rest is zero.
  lower_triangle,
  /// Columns from the first term on are those of the identity. Nothing above its diagonal is read or need be written.
  identity
};

/// Takes the unknowns numbered `terms` out of some `rows` of x. If both start together it solves for those unknowns;
/// otherwise they are known. Back substitution is forward substitution with everything in reverse order, so for an
/// upper triangle both ranges count from the end.
template <class S>
struct Sweep {
  using Scalar = S;
  /// LU factors or their transpose.
  Batch<const S> factors;
  bool conjugate, upper, unit_diagonal;
  Batch<S> x;
  int n, cols;
  Start start = Start::stored;
  /// If not null, column j of matrix i is stored as column `places[i * n + j]`.
  const int* places = nullptr;
  Range terms{0, n}, rows{0, n};

  [[nodiscard]] MYRIAD_INLINE bool solves() const { return rows.first == terms.first; }

  [[nodiscard]] MYRIAD_INLINE Matrix<const S> lower(Index matrix) const {
    return upper ? factors[matrix].reversed(n) : factors[matrix];
  }
  [[nodiscard]] MYRIAD_INLINE Matrix<S> unknowns(Index matrix) const {
    return upper ? x[matrix].rows_reversed(n) : x[matrix];
  }

  /// The adjoint system is the conjugate of a transposed one.
  [[nodiscard]] MYRIAD_INLINE S turned(S value) const { return conjugate_if(conjugate, value); }

  /// For stored right-hand sides in their own places, and unknowns that are known.
  [[nodiscard]] GemmJob<S> as_product(Index batch) const {
    const int row = upper ? n - rows.last : rows.first;
    const int term = upper ? n - terms.last : terms.first;
    return {batch,
            rows.size(),
            cols,
            terms.size(),
            from_real<S>(-1),
            from_real<S>(1),
            factors.from(row, term),
            x.from(term, 0).as_const(),
            is_complex<S> && conjugate,
            false,
            x.from(row, 0)};
  }

  [[nodiscard]] Sweep part(Range some_terms, Range some_rows) const {
    Sweep sweep = *this;
    sweep.terms = some_terms;
    sweep.rows = some_rows;
    if (start == Start::identity) sweep.cols = some_terms.last;
    return sweep;
  }
};

/// A sweep whose known unknowns are the first `depth` rows of another matrix. The factors are padded with zeros to
/// whole slices. If it is `triangular`, only the upper triangle of the other rows is read or written.
template <class S>
struct Product : Sweep<S> {
  Batch<const S> known;
  int depth;
  bool triangular;
};

}  // namespace myriad::detail
