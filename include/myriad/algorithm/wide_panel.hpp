// Elimination of a panel by a whole block, with one row in the registers of each thread.
#pragma once

#include <climits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "divisor.hpp"
#include "tile_elimination.hpp"
#include "tile_pivoting.hpp"

namespace myriad::detail {

template <class S, class Shape>
struct WidePanelExchange : TileExchange<S, Shape::capacity> {
  alignas(16) S pivot_row[Shape::panel_width];
  alignas(16) int largest[2][Shape::groups];
  int position;
};

/// A block, as `RowOrder` sees it: one very wide warp.
template <class Team>
class WideWarp {
 public:
  static constexpr int size = Team::size;

  MYRIAD_INLINE WideWarp(const Team& team, int (&largest)[2][Team::groups]) : team_(team), largest_(largest) {}

  [[nodiscard]] MYRIAD_INLINE int lane() const { return team_.rank(); }

  [[nodiscard]] MYRIAD_INLINE int max_in_warp(int value) const {
    turn_ ^= 1;
    value = team_.max_in_warp(value);
    if (team_.lane() == 0) largest_[turn_][team_.group()] = value;
    team_.sync();
    if constexpr (Team::groups > 8) {
      return team_.max_in_warp(largest_[turn_][smaller(team_.lane(), Team::groups - 1)]);
    } else {
      MYRIAD_UNROLL
      for (const int other : largest_[turn_]) value = larger(value, other);
      return value;
    }
  }

 private:
  Team team_;
  int (&largest_)[2][Team::groups];
  mutable int turn_ = 0;
};

template <class S, class Shape, class Team>
class WidePanel {
  static constexpr int width = Shape::panel_width;
  static_assert(Team::size == Shape::capacity);

  struct Rows {
    static constexpr int capacity = Team::size;
    static constexpr int lanes = Team::size;
    static constexpr int rows = 1;
  };

 public:
  /// The caller fills this, padded with zeros. Its elements shift left at every step, so the loop stays rolled.
  S row[width];
  RowOrder<Rows, WideWarp<Team>> order;

  MYRIAD_INLINE WidePanel(const Team& team, WidePanelExchange<S, Shape>& exchange, int n)
      : order({team, exchange.largest}, n), team_(team), exchange_(exchange) {}

  /// As `TileElimination::factor`. Each step calls `emit(column, Emitted)`.
  template <bool AllRows, int Width = width, class Emit>
  MYRIAD_INLINE void factor(int k, int last, Emit emit) {
    constexpr int next_width = Width - width / 2;
    MYRIAD_UNROLL_BY(1)
    for (; last - k > next_width; ++k) step<AllRows, Width>(k, emit);
    if constexpr (next_width > 0) factor<AllRows, next_width>(k, last, emit);
  }

 private:
  template <int Width>
  MYRIAD_INLINE void publish(int chosen) const {
    if (team_.rank() != chosen) return;
    MYRIAD_UNROLL
    for (int j = 0; j < Width; ++j) exchange_.pivot_row[j] = row[j];
    exchange_.position = order.position_in_slot_of(chosen);
  }

  template <bool AllRows, int Width, class Emit>
  MYRIAD_INLINE void step(int k, Emit emit) {
    const S column[1] = {row[0]};
    bool doubt = false;
    int chosen = order.guess(column, doubt);
    publish<Width>(chosen);
    if (team_.sync_and_any(doubt)) {
      chosen = order.choose_exactly(column);
      publish<Width>(chosen);
      team_.sync();
    }
    order.retire(k, {chosen, exchange_.position});
    const S pivot = exchange_.pivot_row[0];
    if (team_.rank() == 0) exchange_.pivot[k] = pivot;

    const bool eliminated = AllRows ? team_.rank() != chosen : order.is_active(0);
    const S multiplier = eliminated ? Divisor<S>(pivot).divide(row[0]) : S{};
    emit(k, Emitted<S>{eliminated ? multiplier : row[0], multiplier, chosen});
    MYRIAD_UNROLL
    for (int j = 1; j < Width; ++j) row[j - 1] = subtract_product(row[j], multiplier, exchange_.pivot_row[j]);
  }

  Team team_;
  WidePanelExchange<S, Shape>& exchange_;
};

}  // namespace myriad::detail
