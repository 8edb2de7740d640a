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

/// A team of several warps also passes each step's multipliers through it, in two buffers so that one barrier a step
/// is enough.
template <class S, class Shape>
struct BlockTileExchange : TileExchange<S, Shape> {
  Packet<S, Shape::rows> multipliers[2][Shape::lanes];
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
    factor_from<cols>(0, emit);
  }

  /// Leaves the inverse in `a`, scaled and permuted: the row that retired at step k is its row k times pivot k, and
  /// the column at `column_after_inversion(k)` is the one numbered like that row.
  MYRIAD_INLINE void invert() {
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
  MYRIAD_INLINE void step(int k, int owner, Emit emit) {
    const bool owns = team_.group() == owner;
    S multiplier[rows];
    ChosenRow chosen;
    if (team_.shares_warp_with(owner)) chosen = find_multipliers<Invert>(k, owner, multiplier, emit);
    if constexpr (Team::spans_warps) share(k % 2, owns, multiplier, chosen);
    order.retire(k, chosen);
    subtract_pivot_row<Width>(chosen.row, multiplier);

    if (Invert && owns) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) a[i][0] = order.row(i) == chosen.row ? from_real<S>(1) : negate(multiplier[i]);
    }
  }

  /// The multiplier of a row that is not eliminated is zero. In a team of several warps only the owner's are right.
  template <bool Invert, class Emit>
  MYRIAD_INLINE ChosenRow find_multipliers(int k, int owner, S (&multiplier)[rows], [[maybe_unused]] Emit emit) const {
    const bool owns = team_.group() == owner;
    S column[rows];
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      column[i] = a[i][0];
      const bool from_owner = Shape::groups > 1 && !Team::spans_warps;
      multiplier[i] = from_owner ? team_.from_rank(a[i][0], owner * Shape::lanes + team_.lane()) : a[i][0];
    }
    const int row = order.choose(column, owns);
    const S pivot = team_.from_rank(order.in_slot_of(row, column), owner * Shape::lanes + order.lane_of(row));
    if (owns && team_.lane() == 0) exchange_.pivot[k] = pivot;
    Divisor<S>(pivot).divide_each(multiplier);

    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const bool eliminated = order.row(i) != row && (Invert || order.is_active(i));
      if constexpr (!Invert) {
        if (owns) emit(i, k, eliminated ? multiplier[i] : column[i]);
      }
      if (!eliminated) multiplier[i] = S{};
    }
    return order.locate(row);
  }

  MYRIAD_INLINE void share(int buffer, bool owns, S (&multiplier)[rows], ChosenRow& chosen) const {
    auto& shared = exchange_.multipliers[buffer][team_.lane()];
    if (owns) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) shared.at[i] = multiplier[i];
      if (team_.lane() == 0) exchange_.chosen[buffer] = chosen;
    }
    team_.sync();
    chosen = exchange_.chosen[buffer];
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) multiplier[i] = shared.at[i];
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
