// Applies many row swaps at once: each thread finds one row that they move, so that no swap waits for another.
#pragma once

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "determinant.hpp"
#include "team.hpp"

namespace myriad::detail {

/// Steps `first` to `last - 1` of a pivot list for a matrix of `rows` rows.
struct Swaps {
  const int* pivots;
  int first, last, rows;

  /// The row that step k swaps with row k. A step that is invalid, or not one of these, swaps nothing.
  [[nodiscard]] MYRIAD_INLINE int partner(int k) const {
    const int pivot = load_if(first <= k && k < last, pivots + k);
    return is_valid_pivot(pivot, k, rows) && first <= k ? pivot - 1 : k;
  }

  /// Each swap has a thread for either of its rows. This is the row of the thread for `side` 0 or 1 of step k.
  [[nodiscard]] MYRIAD_INLINE int row_of(int k, int side) const { return side == 0 ? k : partner(k); }

  /// Where they take a row, or if `backward` where they bring it from. A whole warp takes part.
  template <class Warp>
  [[nodiscard]] MYRIAD_INLINE int follow(const Warp& warp, int row, bool backward) const {
    const auto step = [&](int done) { return backward ? last - 1 - done : first + done; };
    int next = partner(step(warp.lane()));
    MYRIAD_UNROLL_BY(1)
    for (int done = 0; done < last - first; done += warp_size) {
      const int own = next;
      next = partner(step(done + warp_size + warp.lane()));
      MYRIAD_UNROLL_BY(8)
      for (int lane = 0; lane < warp_size; ++lane) {
        const int k = step(done + lane);
        const int other = warp.broadcast(own, lane);
        row = row == k ? other : row == other ? k : row;
      }
    }
    return row;
  }
};

/// Each thread of a block copies row `from` of the first `cols` columns, at most `Cols`, to row `to`. All read before
/// any writes.
template <int Cols, class Threads, class S>
MYRIAD_INLINE void move_rows(const Threads& threads, Matrix<S> a, int cols, int from, int to) {
  if (from == to) cols = 0;
  S values[Cols];
  load_row(values, a.from(from, 0), cols);
  threads.sync_block();
  Cursor<S> row(&a(to, 0), a.col_step);
  MYRIAD_UNROLL
  for (int j = 0; j < Cols; ++j) {
    if (S* const element = row.next(); j < cols) *element = values[j];
  }
}

}  // namespace myriad::detail
