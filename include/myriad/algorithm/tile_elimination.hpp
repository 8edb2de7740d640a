// LU factorisation and Gauss-Jordan inversion of a matrix in registers, with partial pivoting.
//
// Rows never move: each remembers where LAPACK's swaps would have put it. Columns do move: after every round, in which
// each group eliminates its first column, the registers shift left by one. The pivot column is thus always register 0,
// and the loop over columns needs no unrolling, which keeps code and compile time small.
#pragma once

#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "divisor.hpp"
#include "team.hpp"
#include "tile.hpp"
#include "tile_pivoting.hpp"

namespace myriad::detail {

/// What a team keeps in shared memory during an elimination.
template <class S, class Shape>
struct TileExchange {
  S pivot[Shape::capacity];
};

/// A team of several warps also passes each pivot column through it, one step ahead of its use.
template <class S, class Shape>
struct BlockTileExchange : TileExchange<S, Shape> {
  Packet<S, Shape::rows> column[2][Shape::lanes];
  ChosenRow chosen[2];
};

template <class S, class Shape>
using ExchangeFor =
    std::conditional_t<(Shape::team_size > warp_size), BlockTileExchange<S, Shape>, TileExchange<S, Shape>>;

template <class S, class Shape, class Team>
class TileElimination {
  static constexpr int rows = Shape::rows;
  static constexpr int cols = Shape::cols;

 public:
  /// The caller fills this with the matrix, padded with zeros.
  S a[rows][cols];
  RowOrder<Shape, Team> order;

  MYRIAD_INLINE TileElimination(const Team& team, ExchangeFor<S, Shape>& exchange, int n)
      : order(team, n), team_(team), exchange_(exchange), n_(n) {}

  /// PA = LU. Each element of the factors goes to `emit(slot, column, value)` as it is finished, its row unswapped.
  template <class Emit>
  MYRIAD_INLINE void factor(Emit emit) {
    publish_first_column();
    factor_from<cols>(0, emit);
  }

  /// Leaves the inverse in `a`, scaled and permuted: the row that retired at step k is its row k times pivot k, and
  /// the column at `column_after_inversion(k)` is the one numbered like that row.
  MYRIAD_INLINE void invert() {
    publish_first_column();
    MYRIAD_UNROLL_BY(Team::size == 1 ? cols : 1)
    for (int k = 0; k < n_; k += Shape::groups) round<true, cols>(k, [](int, int, S) {});
  }

  [[nodiscard]] MYRIAD_INLINE int column_after_inversion(int step) const {
    return step + (cols - divide_up(n_, Shape::groups)) * Shape::groups;
  }

 private:
  /// Finished columns leave the tile, so later rounds run in narrower copies of the loop.
  template <int Width, class Emit>
  MYRIAD_INLINE void factor_from(int k, Emit emit) {
    constexpr int next_width = larger(0, Width - (Team::size == 1 ? 1 : larger(3, divide_up(cols, 3))));
    MYRIAD_UNROLL_BY(1)
    for (; n_ - k > next_width * Shape::groups; k += Shape::groups) round<false, Width>(k, emit);
    if constexpr (next_width > 0) factor_from<next_width>(k, emit);
  }

  template <bool Invert, int Width, class Emit>
  MYRIAD_INLINE void round(int first, Emit emit) {
    // Unrolled, the shift below is only a renaming of registers. Each form of the loop has its exit where the compiler
    // needs no extra copy of the tile.
    MYRIAD_UNROLL_BY(Shape::groups <= 2 ? Shape::groups : 1)
    for (int owner = 0; owner < Shape::groups; ++owner) {
      if (Shape::groups == 2 && owner == 1 && first + 1 == n_) break;
      step<Invert, Width>(first + owner, owner, emit);
      if (Shape::groups > 2 && first + owner + 1 == n_) break;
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
    const ChosenRow chosen = get_pivot_column(k, owner, multiplier);
    order.retire(k, chosen);

    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const bool eliminated = Invert ? order.row(i) != chosen.row : order.is_active(i);
      if constexpr (!Invert) {
        if (owns) emit(i, k, eliminated ? multiplier[i] : a[i][0]);
      }
      if (!eliminated) multiplier[i] = S{};
    }

    // Choosing a pivot takes longer than the update, so the warp with the next column starts on that at once, and
    // catches up while the others go ahead.
    const int next_owner = owner + 1 == Shape::groups ? 0 : owner + 1;
    const bool leads = Team::spans_warps && k + 1 < n_ && team_.shares_warp_with(next_owner);
    if constexpr (Team::spans_warps) {
      if (leads) look_ahead<Width>(k + 1, next_owner, chosen.row, multiplier);
    }
    subtract_pivot_row<Width>(chosen.row, multiplier);
    if (Invert && owns) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) a[i][0] = order.row(i) == chosen.row ? from_real<S>(1) : negate(multiplier[i]);
    }
    if constexpr (Team::spans_warps) {
      if (!leads) team_.wait(k + 1);
    }
  }

  /// Gives every lane its rows of column k, divided by the pivot.
  MYRIAD_INLINE ChosenRow get_pivot_column(int k, [[maybe_unused]] int owner, S (&quotient)[rows]) const {
    if constexpr (Team::spans_warps) {
      const ChosenRow chosen = exchange_.chosen[k & 1];
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) quotient[i] = exchange_.column[k & 1][team_.lane()].at[i];
      Divisor<S>(exchange_.pivot[k]).divide_each(quotient);
      return chosen;
    } else {
      S own[rows];
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) {
        own[i] = a[i][0];
        quotient[i] = Shape::groups > 1 ? team_.from_rank(own[i], owner * Shape::lanes + team_.lane()) : own[i];
      }
      const int row = order.choose(own, team_.group() == owner);
      const S pivot = team_.from_rank(order.in_slot_of(row, own), owner * Shape::lanes + order.lane_of(row));
      const int position = team_.broadcast(order.position_in_slot_of(row), order.lane_of(row));
      if (team_.rank() == 0) exchange_.pivot[k] = pivot;
      Divisor<S>(pivot).divide_each(quotient);
      return {row, position};
    }
  }

  /// Brings a copy of column k up to date, ahead of the rest of the tile, and publishes it.
  template <int Width>
  MYRIAD_INLINE void look_ahead(int k, int owner, int previous_row, const S (&multiplier)[rows]) const {
    S column[rows];
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) column[i] = owner == 0 ? a[i][Width > 1 ? 1 : 0] : a[i][0];  // not yet shifted
    const S above = team_.broadcast(order.in_slot_of(previous_row, column), order.lane_of(previous_row));
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) column[i] = subtract_product(column[i], multiplier[i], above);
    publish(k, owner, column);
    team_.arrive(k);
  }

  MYRIAD_INLINE void publish(int k, int owner, const S (&column)[rows]) const {
    const bool owns = team_.group() == owner;
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      if (owns) exchange_.column[k & 1][team_.lane()].at[i] = column[i];
    }
    const int row = order.choose(column, owns);
    if (owns && team_.lane() == order.lane_of(row)) {
      exchange_.pivot[k] = order.in_slot_of(row, column);
      exchange_.chosen[k & 1] = {row, order.position_in_slot_of(row)};
    }
  }

  MYRIAD_INLINE void publish_first_column() const {
    if constexpr (Team::spans_warps) {
      S column[rows];
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) column[i] = a[i][0];
      if (team_.shares_warp_with(0)) publish(0, 0, column);
      team_.sync();
    }
  }

  /// Registers cannot be indexed. A warp with one matrix branches to the code for the pivot's slot; a warp with
  /// several selects.
  template <int Width, int First = 0, int Count = rows>
  MYRIAD_INLINE void subtract_pivot_row(int row, const S (&multiplier)[rows]) {
    if constexpr (Team::size >= warp_size && Count > 1) {
      constexpr int half = Count / 2;
      if (row < (First + half) * Shape::lanes) {
        subtract_pivot_row<Width, First, half>(row, multiplier);
      } else {
        subtract_pivot_row<Width, First + half, Count - half>(row, multiplier);
      }
    } else {
      MYRIAD_UNROLL
      for (int j = Shape::groups == 1 ? 1 : 0; j < Width; ++j) {
        S own = a[First][j];
        MYRIAD_UNROLL
        for (int i = First + 1; i < First + Count; ++i) own = row >= i * Shape::lanes ? a[i][j] : own;
        const S above = team_.broadcast(own, order.lane_of(row));
        MYRIAD_UNROLL
        for (int i = 0; i < rows; ++i) a[i][j] = subtract_product(a[i][j], multiplier[i], above);
      }
    }
  }

  const Team& team_;
  ExchangeFor<S, Shape>& exchange_;
  int n_;
};

}  // namespace myriad::detail
