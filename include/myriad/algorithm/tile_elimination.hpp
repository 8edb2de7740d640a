// LU factorisation and Gauss-Jordan inversion of a matrix in the registers of up to a warp, with partial pivoting.
//
// Rows never move: each remembers where LAPACK's swaps would have put it. Columns do move: after every round, in which
// each group eliminates its first column, the registers shift left by one. The pivot column is thus always register 0,
// and the loop over columns needs no unrolling, which keeps code and compile time small.
#pragma once

#include <cstdint>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "divisor.hpp"
#include "team.hpp"
#include "tile.hpp"
#include "tile_pivoting.hpp"

namespace myriad::detail {

/// What a team keeps in shared memory during an elimination.
template <class S, int Capacity>
struct TileExchange {
  S pivot[Capacity];
};

/// What a step has found for one row.
template <class S>
struct Emitted {
  /// The row's entry in this column of L or U.
  S factor;
  /// Zero if the step does not eliminate this row.
  S multiplier;
  ChosenRow chosen;
};

template <class S, class Shape, class Team>
class TileElimination {
  /// Which rows a step eliminates, and whether the column of the inverse takes the place of the eliminated one.
  enum class Mode : std::uint8_t { rows_below, all_rows, invert };

  static constexpr int rows = Shape::rows;
  static constexpr int cols = Shape::cols;
  static_assert(!Team::spans_warps);

 public:
  /// The caller fills this with the matrix, padded with zeros.
  S a[rows][cols];
  RowOrder<Shape, Team> order;

  MYRIAD_INLINE TileElimination(const Team& team, TileExchange<S, Shape::capacity>& exchange, int n)
      : order(team, n), team_(team), exchange_(exchange), end_(n) {}

  /// Steps `first` to `last - 1` of PA = LU, or with `AllRows` of Gauss-Jordan elimination, on a tile that starts at
  /// column `first`. Each calls `emit(slot, column, Emitted)` for the lane's rows, unswapped.
  template <bool AllRows = false, class Emit>
  MYRIAD_INLINE void factor(int first, int last, Emit emit) {
    end_ = last;
    factor_from<AllRows ? Mode::all_rows : Mode::rows_below, cols>(first, emit);
  }

  /// `factor` for all columns of a warp's tile, as one stretch of code with no branches, which is twice as fast. It
  /// emits the same values, by column of the tile, unless it meets a near-tie or an extraordinary pivot: then it
  /// returns false, `order` is as it was, and the tile must be filled again.
  template <bool AllRows, class Emit>
  MYRIAD_INLINE bool try_factor(int first, Emit emit) {
    const RowOrder<Shape, Team> before = order;
    doubt_ = false;
    // A template recursion would give the same code, in twice the compile time.
    MYRIAD_UNROLL
    for (int j = 0; j < cols; ++j) {
      step<AllRows ? Mode::all_rows : Mode::rows_below, cols, true>(
          first + j, 0, [&](int slot, int, Emitted<S> emitted) { emit(slot, j, emitted); }, cols - j);
      shift<cols>();
    }
    if (!team_.any_in_warp(doubt_)) return true;
    order = before;
    return false;
  }

  /// Leaves the inverse in `a`, scaled and permuted: the row that retired at step k is its row k times pivot k, and
  /// the column at `column_after_inversion(k)` is the one numbered like that row.
  MYRIAD_INLINE void invert() {
    MYRIAD_UNROLL_BY(1)
    for (int k = 0; k < end_; k += Shape::groups) round<Mode::invert, cols>(k, [](int, int, Emitted<S>) {});
  }

  [[nodiscard]] MYRIAD_INLINE int column_after_inversion(int step) const {
    return step + (cols - divide_up(end_, Shape::groups)) * Shape::groups;
  }

 private:
  /// Finished columns leave the tile, so later rounds run in narrower copies of the loop.
  template <Mode Kind, int Width, class Emit>
  MYRIAD_INLINE void factor_from(int k, Emit emit) {
    constexpr int next_width = larger(0, Width - Shape::narrowing);
    MYRIAD_UNROLL_BY(1)
    for (; end_ - k > next_width * Shape::groups; k += Shape::groups) round<Kind, Width>(k, emit);
    if constexpr (next_width > 0) factor_from<Kind, next_width>(k, emit);
  }

  template <Mode Kind, int Width, class Emit>
  MYRIAD_INLINE void round(int first, Emit emit) {
    // Unrolled, the shift below is only a renaming of registers. Each form of the loop has its exit where the compiler
    // needs no extra copy of the tile.
    MYRIAD_UNROLL_BY(Shape::groups <= 2 ? Shape::groups : 1)
    for (int owner = 0; owner < Shape::groups; ++owner) {
      if (Shape::groups == 2 && owner == 1 && first + 1 == end_) break;
      step<Kind, Width>(first + owner, owner, emit);
      if (Shape::groups > 2 && first + owner + 1 == end_) break;
    }
    shift<Width>();
  }

  template <int Width>
  MYRIAD_INLINE void shift() {
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const S front = a[i][0];
      MYRIAD_UNROLL
      for (int j = 1; j < Width; ++j) a[i][j - 1] = a[i][j];
      a[i][Width - 1] = front;
    }
  }

  /// Eliminates column k, which is the first column of group `owner`, from the first `width` of each lane.
  template <Mode Kind, int Width, bool Guess = false, class Emit>
  MYRIAD_INLINE void step(int k, int owner, Emit emit, int width = Width) {
    // Where no registers shift, a predicate costs less than a multiplier of zero.
    constexpr bool skips_retired = Guess && Kind == Mode::rows_below;
    const bool owns = team_.group() == owner;
    S multiplier[rows];
    const ChosenRow chosen = get_pivot_column<Guess>(k, owner, multiplier);
    order.retire(k, chosen);

    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const bool eliminated = Kind == Mode::rows_below ? order.is_active(i) : order.row(i) != chosen.row;
      const S effective = select(eliminated, multiplier[i], S{});
      if (owns) emit(i, k, Emitted<S>{select(eliminated, multiplier[i], a[i][0]), effective, chosen});
      if (!skips_retired) multiplier[i] = effective;
    }

    subtract_pivot_row<Width, !Guess && Team::size == warp_size, skips_retired>(chosen.row, multiplier, width);
    if (Kind == Mode::invert && owns) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) a[i][0] = order.row(i) == chosen.row ? from_real<S>(1) : negate(multiplier[i]);
    }
  }

  /// Gives every lane its rows of column k, divided by the pivot.
  template <bool Guess>
  MYRIAD_INLINE ChosenRow get_pivot_column(int k, int owner, S (&quotient)[rows]) {
    S own[rows];
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      own[i] = a[i][0];
      quotient[i] = Shape::groups > 1 ? team_.from_rank(own[i], owner * Shape::lanes + team_.lane()) : own[i];
    }
    const int row = Guess ? order.guess(own, doubt_) : order.choose(own, team_.group() == owner);
    const S pivot = team_.from_rank(order.in_slot_of(row, own), owner * Shape::lanes + order.lane_of(row));
    const int position = team_.broadcast(order.position_in_slot_of(row), order.lane_of(row));
    if (team_.rank() == 0) exchange_.pivot[k] = pivot;
    if constexpr (Guess) {
      doubt_ |= !Divisor<S>(pivot).is_ordinary();
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) quotient[i] = multiply(quotient[i], reciprocal(pivot));
    } else {
      Divisor<S>(pivot).divide_each(quotient);
    }
    return {row, position};
  }

  /// Registers cannot be indexed. A warp with one matrix branches to the code for the pivot's slot, unless the row
  /// is short; a warp with several selects.
  template <int Width, bool Branch, bool SkipRetired, int First = 0, int Count = rows>
  MYRIAD_INLINE void subtract_pivot_row(int row, const S (&multiplier)[rows], int width = Width) {
    if constexpr (Branch && Count > 1 && Width > 8) {
      constexpr int half = Count / 2;
      if (row < (First + half) * Shape::lanes) {
        subtract_pivot_row<Width, Branch, SkipRetired, First, half>(row, multiplier);
      } else {
        subtract_pivot_row<Width, Branch, SkipRetired, First + half, Count - half>(row, multiplier);
      }
    } else {
      MYRIAD_UNROLL
      for (int j = Shape::groups == 1 ? 1 : 0; j < Width; ++j) {
        if (j >= width) continue;
        S own = a[First][j];
        MYRIAD_UNROLL
        for (int i = First + 1; i < First + Count; ++i) own = row >= i * Shape::lanes ? a[i][j] : own;
        const S above = team_.broadcast(own, order.lane_of(row));
        MYRIAD_UNROLL
        for (int i = 0; i < rows; ++i) {
          if (!SkipRetired || order.is_active(i)) a[i][j] = subtract_product(a[i][j], multiplier[i], above);
        }
      }
    }
  }

  Team team_;
  TileExchange<S, Shape::capacity>& exchange_;
  int end_;
  bool doubt_ = false;
};

}  // namespace myriad::detail
