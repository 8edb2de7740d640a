// LU factorisation and Gauss-Jordan inversion of a matrix in registers, with partial pivoting.
//
// Rows never move: each carries a tag that says where LAPACK's swaps would have put it. Columns do move: after every
// round, in which each group eliminates its first column, the registers shift left by one. The pivot column is thus
// always register 0, and the loop over columns needs no unrolling, which keeps code and compile time small.
#pragma once

#include <climits>
#include <cstdint>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "divisor.hpp"
#include "team.hpp"
#include "tile.hpp"

namespace myriad::detail {

/// What the lanes of a team pass each other during an elimination.
template <class S, class Shape>
struct TileExchange {
  /// Two buffers let a team of several warps get by with one barrier a step.
  static constexpr int buffers = Shape::lanes * Shape::groups > warp_size ? 2 : 1;

  Packet<S, Shape::cols> row[Shape::groups];
  Packet<S, Shape::rows> column[buffers][Shape::groups > 1 ? Shape::lanes : 1];
  S pivot[Shape::capacity];
  int chosen[buffers];
};

/// A row's place in the elimination. An active row's tag falls as its position rises, so that the largest tag wins a
/// tie; a retired row's is negative, so that it never wins.
struct RowTag {
  static constexpr int position_mask = 127;
  static constexpr int padding = INT_MIN;

  MYRIAD_INLINE static int active(int position) { return position_mask - position; }
  MYRIAD_INLINE static int retired(int step, int tag) { return INT_MIN | tag << 8 | active(step); }
  MYRIAD_INLINE static bool is_active(int tag) { return tag >= 0; }
  MYRIAD_INLINE static int position(int tag) { return ~tag & position_mask; }
  /// Where a retired row stood when it was chosen: LAPACK's pivot index for its step, less one.
  MYRIAD_INLINE static int swapped_from(int tag) { return position(tag >> 8); }
};

template <class S, class Shape, class Team>
class TileElimination {
  static constexpr int rows = Shape::rows;
  static constexpr int cols = Shape::cols;
  static_assert(Shape::capacity <= RowTag::position_mask + 1);

 public:
  /// The caller fills this with the matrix, padded with zeros.
  S a[rows][cols];
  int tag[rows];

  MYRIAD_INLINE TileElimination(const Team& team, TileExchange<S, Shape>& exchange, int n)
      : team_(team), exchange_(exchange), n_(n) {
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) tag[i] = row(i) < n ? RowTag::active(row(i)) : RowTag::padding;
  }

  [[nodiscard]] MYRIAD_INLINE int row(int i) const { return team_.lane() + i * Shape::lanes; }

  /// PA = LU. Element (row(i), k) of the factors, rows unswapped, goes to `emit(i, k, value)` as it is finished.
  template <class Emit>
  MYRIAD_INLINE void factor(Emit emit) {
    factor_from<cols>(0, emit);
  }

  /// Leaves the inverse in `a`, short of three things: the row that retired at step k is its row k times pivot k,
  /// and the column of step k, at `column_after_inversion(k)`, is the column numbered like that row.
  MYRIAD_INLINE void invert() {
    MYRIAD_UNROLL_BY(1)
    for (int k = 0; k < n_; k += Shape::groups) round<true, cols>(k, [](int, int, S) {});
  }

  [[nodiscard]] MYRIAD_INLINE int column_after_inversion(int step) const {
    const int shifted = step - divide_up(n_, Shape::groups) * Shape::groups;
    return shifted + cols * Shape::groups;
  }

 private:
  /// Finished columns leave the tile, so later rounds run in narrower copies of the loop.
  template <int Width, class Emit>
  MYRIAD_INLINE void factor_from(int k, Emit emit) {
    constexpr int next_width = larger(0, Width - divide_up(cols, 4));
    MYRIAD_UNROLL_BY(1)
    for (; n_ - k > next_width * Shape::groups; k += Shape::groups) round<false, Width>(k, emit);
    if constexpr (next_width > 0) factor_from<next_width>(k, emit);
  }

  template <bool Invert, int Width, class Emit>
  MYRIAD_INLINE void round(int first, Emit emit) {
    // Unrolled, the shift below is only a renaming of registers.
    MYRIAD_UNROLL_BY(Shape::groups <= 2 ? Shape::groups : 1)
    for (int owner = 0; owner < Shape::groups; ++owner) {
      if (owner > 0 && first + owner >= n_) break;
      step<Invert, Width>(first + owner, owner, emit);
    }
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const S front = a[i][0];
      MYRIAD_UNROLL
      for (int j = 1; j < Width; ++j) a[i][j - 1] = a[i][j];
      if constexpr (Invert) a[i][Width - 1] = front;
    }
  }

  /// Eliminates column k, which is the first column of group `owner`.
  template <bool Invert, int Width, class Emit>
  MYRIAD_INLINE void step(int k, int owner, [[maybe_unused]] Emit emit) {
    const bool owns = team_.group() == owner;
    S multiplier[rows];
    S pivot_row[Width];
    int chosen = 0;
    if (team_.shares_warp_with(owner)) chosen = choose_pivot(owns);
    const S pivot = share(k, owner, chosen, multiplier, pivot_row);
    Divisor<S>(pivot).divide_each(multiplier);

    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const bool is_pivot = tag[i] == chosen;
      if (tag[i] == RowTag::active(k)) tag[i] = chosen;
      if (is_pivot) tag[i] = RowTag::retired(k, chosen);

      const bool eliminated = Invert ? !is_pivot : RowTag::is_active(tag[i]);
      if constexpr (!Invert) {
        if (owns) emit(i, k, eliminated ? multiplier[i] : a[i][0]);
      }
      const S factor = eliminated ? multiplier[i] : S{};
      MYRIAD_UNROLL
      for (int j = 0; j < Width; ++j) a[i][j] = subtract_product(a[i][j], factor, pivot_row[j]);
      if (Invert && owns) a[i][0] = is_pivot ? from_real<S>(1) : negate(multiplier[i]);
    }
  }

  /// The tag of the pivot row. One reduction over leading digits and tags settles all but near-ties.
  [[nodiscard]] MYRIAD_INLINE int choose_pivot(bool owns) const {
    int key[rows];
    int best = INT_MIN;
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      key[i] = (leading_bits(a[i][0]) & ~RowTag::position_mask) | tag[i];
      best = larger(best, key[i]);
    }
    best = team_.max_in_warp(owns ? best : INT_MIN);

    bool contested = false;
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      contested |= static_cast<unsigned>(best) - 1U - static_cast<unsigned>(key[i]) < RowTag::position_mask;
    }
    return team_.any_in_warp(owns && contested) ? choose_pivot_exactly(owns) : best & RowTag::position_mask;
  }

  [[nodiscard]] MYRIAD_INLINE int choose_pivot_exactly(bool owns) const {
    decltype(magnitude(S{})) largest = 0;
    int best = -1;
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const auto size = magnitude(a[i][0]);
      if (owns && RowTag::is_active(tag[i]) && (size > largest || (size == largest && tag[i] > best))) {
        largest = size;
        best = tag[i];
      }
    }
    // Lanes drop out as they fall behind, on the high bits first.
    MYRIAD_UNROLL_BY(1)
    for (int shift = sizeof(largest) == 8 ? 42 : 21; shift >= 0; shift -= 21) {
      const int digits = best < 0 ? -1 : static_cast<int>(largest >> shift & 0x1fffffU);
      if (digits != team_.max_in_warp(digits)) best = -1;
    }
    return team_.max_in_warp(best);
  }

  /// Gives every lane its part of the pivot's column and row, and `chosen`. Returns the pivot and records it.
  template <int Width>
  MYRIAD_INLINE S share(int k, int owner, int& chosen, S (&column)[rows], S (&pivot_row)[Width]) const {
    [[maybe_unused]] auto& shared_column =
        exchange_.column[k % exchange_.buffers][Shape::groups > 1 ? team_.lane() : 0];
    team_.sync_warp();
    if (Shape::groups > 1 && team_.group() == owner) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) shared_column.at[i] = a[i][0];
      if constexpr (Team::spans_warps) {
        MYRIAD_UNROLL
        for (int i = 0; i < rows; ++i) {
          if (tag[i] == chosen) exchange_.pivot[k] = a[i][0];
        }
        if (team_.lane() == 0) exchange_.chosen[k % exchange_.buffers] = chosen;
      }
    }
    if constexpr (Team::spans_warps) {
      team_.sync();
      chosen = exchange_.chosen[k % exchange_.buffers];
    }

    share_row(chosen, pivot_row);
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) column[i] = Shape::groups > 1 ? shared_column.at[i] : a[i][0];

    if constexpr (Team::spans_warps) {
      return exchange_.pivot[k];
    } else {
      const S pivot = Shape::groups > 1 ? exchange_.row[owner].at[0] : pivot_row[0];
      if (team_.rank() == 0) exchange_.pivot[k] = pivot;
      return pivot;
    }
  }

  template <int Width>
  MYRIAD_INLINE void share_row(int chosen, S (&pivot_row)[Width]) const {
    if constexpr (Team::size == 1) {
      MYRIAD_UNROLL
      for (int j = 0; j < Width; ++j) {
        pivot_row[j] = a[0][j];
        MYRIAD_UNROLL
        for (int i = 1; i < rows; ++i) pivot_row[j] = tag[i] == chosen ? a[i][j] : pivot_row[j];
      }
    } else {
      auto& shared_row = exchange_.row[team_.group()];
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) {
        if (tag[i] != chosen) continue;
        MYRIAD_UNROLL
        for (int j = 0; j < Width; ++j) shared_row.at[j] = a[i][j];
      }
      team_.sync_warp();
      MYRIAD_UNROLL
      for (int j = 0; j < Width; ++j) pivot_row[j] = shared_row.at[j];
    }
  }

  const Team& team_;
  TileExchange<S, Shape>& exchange_;
  int n_;
};

}  // namespace myriad::detail
