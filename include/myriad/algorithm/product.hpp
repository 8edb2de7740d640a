// Matrix products in memory.
#pragma once

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"

namespace myriad::detail {

/// A matrix, or its elementwise conjugate, as a factor of a product.
template <class S>
struct Factor {
  Matrix<const S> matrix;
  bool conjugate = false;

  MYRIAD_INLINE S operator()(Index row, Index col) const { return conjugate_if(conjugate, matrix(row, col)); }
  [[nodiscard]] MYRIAD_INLINE Factor from(Index row, Index col) const { return {matrix.from(row, col), conjugate}; }
};

/// Calls `finish(i, j, start(i, j) - sum of a(i, k) b(k, j))` for each element of an m x n product. Terms are
/// subtracted one by one in order of k, so a blocked elimination rounds exactly as an unblocked one does.
template <class Team, class S, class Start, class Finish>
MYRIAD_INLINE void subtract_products(const Team& team, int m, int n, int depth, Factor<S> a, Factor<S> b, Start start,
                                     Finish finish) {
  constexpr int rows = sizeof(S) > 8 ? 2 : 4;
  constexpr int cols = 4;
  const Index row_tiles = divide_up(m, rows * Team::lanes);
  const Index tiles = row_tiles * divide_up(n, cols);
  for (Index tile = team.group(); tile < tiles; tile += Team::groups) {
    const Index first_row = tile % row_tiles * rows * Team::lanes + team.lane();
    const Index first_col = tile / row_tiles * cols;
    const auto row = [&](int i) { return first_row + i * Team::lanes; };
    const auto inside = [&](int i, int j) { return row(i) < m && first_col + j < n; };

    S sum[rows][cols];
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      MYRIAD_UNROLL
      for (int j = 0; j < cols; ++j) sum[i][j] = inside(i, j) ? start(row(i), first_col + j) : S{};
    }
    MYRIAD_UNROLL_BY(2)
    for (int k = 0; k < depth; ++k) {
      S left[rows];
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) left[i] = a(smaller<Index>(row(i), m - 1), k);
      MYRIAD_UNROLL
      for (int j = 0; j < cols; ++j) {
        const S right = b(k, smaller<Index>(first_col + j, n - 1));
        MYRIAD_UNROLL
        for (int i = 0; i < rows; ++i) sum[i][j] = subtract_product(sum[i][j], left[i], right);
      }
    }
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      MYRIAD_UNROLL
      for (int j = 0; j < cols; ++j) {
        if (inside(i, j)) finish(row(i), first_col + j, sum[i][j]);
      }
    }
  }
}

/// c = alpha a b + beta c, given the product `negated`. As in the BLAS, a beta of zero means that c is not read.
template <class S>
MYRIAD_INLINE void finish_product(S alpha, S negated, S beta, S& c) {
  c = subtract_product(multiply(beta, load_if(!is_zero(beta), &c)), alpha, negated);
}

}  // namespace myriad::detail
