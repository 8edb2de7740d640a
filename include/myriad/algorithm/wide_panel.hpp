// Elimination of a panel by a block or a cluster, with a few rows in the registers of each thread.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "cluster.hpp"
#include "divisor.hpp"
#include "memory_panel.hpp"
#include "tile_elimination.hpp"
#include "tile_pivoting.hpp"

namespace myriad::detail {

/// The row that a block would choose.
template <class S, int Width>
struct alignas(16) Nominee {
  S entries[Width];
  /// For a cluster to compare. The position is negative if the block has no row left.
  alignas(16) std::uint64_t magnitude;
  ChosenRow row;
};

template <class S, class Shape>
struct WidePanelExchange : TileExchange<S, Shape::steps> {
  using Row = Nominee<S, Shape::panel_width>;
  struct Nothing {};

  Row own;
  alignas(16) int largest[2][Shape::groups];
  std::conditional_t<(Shape::blocks > 1), Mailbox<Row, Shape::blocks>, Nothing> mailbox;
};

/// A block, as `RowOrder` sees it: one very wide warp. It may have fewer `warps` than its team has room for, so each
/// holds `Span` consecutive rows.
template <class Team, int Span>
class WideWarp {
 public:
  MYRIAD_INLINE WideWarp(const Team& team, int warps, int (&largest)[2][Team::groups])
      : team_(team), warps_(warps), largest_(largest) {}

  [[nodiscard]] MYRIAD_INLINE int lane() const { return team_.group() * Span + team_.lane(); }

  [[nodiscard]] MYRIAD_INLINE int max_in_warp(int value) const {
    turn_ ^= 1;
    value = team_.max_in_warp(value);
    if (team_.lane() == 0) largest_[turn_][team_.group()] = value;
    team_.sync();
    if constexpr (Team::groups > 8) {
      return team_.max_in_warp(largest_[turn_][smaller(team_.lane(), warps_ - 1)]);
    } else {
      MYRIAD_UNROLL
      for (const int other : largest_[turn_]) value = larger(value, other);
      return value;
    }
  }

 private:
  Team team_;
  int warps_;
  int (&largest_)[2][Team::groups];
  mutable int turn_ = 0;
};

template <class S, class Shape, class Team>
class WidePanel {
  static constexpr int width = Shape::panel_width;
  static_assert(Shape::capacity % (Shape::blocks * Team::size) == 0);
  using Row = Nominee<S, width>;
  static_assert(Shape::blocks * sizeof(Row) <= 16 * 4 * warp_size, "each thread of four warps can send one word");

  /// One block's.
  struct Rows {
    static constexpr int capacity = Shape::capacity / Shape::blocks;
    static constexpr int lanes = warp_size;
    static constexpr int rows = capacity / Team::size;
  };
  static constexpr int span = Rows::rows * warp_size;

 public:
  static constexpr int rows = Rows::rows;
  /// The caller fills this, padded with zeros. Its columns shift left at every step, so the loop stays rolled.
  S a[rows][width];
  RowOrder<Rows, WideWarp<Team, span>> order;

  MYRIAD_INLINE WidePanel(const Team& team, WidePanelExchange<S, Shape>& exchange, int n, int warps = Team::groups)
      : order({team, warps, exchange.largest}, n, [&](int own_row) { return in_matrix(team, own_row); }),
        team_(team),
        exchange_(exchange),
        warps_(warps) {
    if constexpr (Shape::blocks > 1) team.threads().open(exchange.mailbox);
  }

  /// The row of the matrix that a slot holds.
  [[nodiscard]] MYRIAD_INLINE int row(int slot) const { return in_matrix(team_, order.row(0)) + slot * warp_size; }

  /// As `TileElimination::factor`.
  template <bool AllRows, int Width = width, class Emit>
  MYRIAD_INLINE void factor(int k, int last, Emit emit) {
    constexpr int next_width = Width - divide_up(width, 2);
    MYRIAD_UNROLL_BY(1)
    for (; last - k > next_width; ++k) step<AllRows, Width>(k, emit);
    if constexpr (next_width > 0) factor<AllRows, next_width>(k, last, emit);
  }

 private:
  /// The blocks of a cluster take turns to hold a warp's rows.
  MYRIAD_INLINE static int in_matrix(const Team& team, int own_row) {
    return (own_row & -span) * Shape::blocks + Cluster<Shape::blocks>::block(team.threads()) * span +
           (own_row & (span - 1));
  }

  /// If the block has no row left, `own_row` is arbitrary, and some thread says so.
  template <int Width>
  MYRIAD_INLINE void nominate(int own_row) const {
    if (team_.lane() != order.lane_of(own_row) || team_.group() != smaller(own_row / span, warps_ - 1)) return;
    Row& own = exchange_.own;
    if (Shape::blocks > 1) own.row.position = -1;
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      if (order.row(i) != own_row || !order.is_active(i)) continue;
      MYRIAD_UNROLL
      for (int j = 0; j < Width; ++j) own.entries[j] = a[i][j];
      if (Shape::blocks > 1) own.magnitude = magnitude(a[i][0]);
      own.row = {row(i), order.position(i)};
    }
  }

  /// Retires the pivot row of step k, and returns it in shared memory.
  template <int Width>
  [[nodiscard]] MYRIAD_INLINE const Row& choose(int k, const S (&column)[rows]) {
    bool doubt = false;
    int own_row = order.guess(column, doubt);
    nominate<Width>(own_row);
    if (team_.sync_and_any(doubt)) {
      own_row = order.choose_exactly(column);
      nominate<Width>(own_row);
      team_.sync();
    }
    const Row* winner = &exchange_.own;
    if constexpr (Shape::blocks > 1) {
      const Row* const nominees = team_.threads().all_gather(exchange_.mailbox, exchange_.own, k);
      const int block = best_of(nominees);
      winner = nominees + block;
      if (block != team_.threads().block_in_cluster()) own_row = Rows::capacity;
    }
    order.retire(k, {own_row, winner->row.position});
    return *winner;
  }

  [[nodiscard]] MYRIAD_INLINE int best_of(const Row* nominees) const {
    const int block = team_.lane() % Shape::blocks;
    const int position = nominees[block].row.position;
    const PivotCandidate own{position < 0 ? 0 : nominees[block].magnitude,
                             (position < 0 ? Shape::capacity : position) * Shape::blocks + block};
    return own.among<Shape::blocks>(team_).row & (Shape::blocks - 1);
  }

  template <bool AllRows, int Width, class Emit>
  MYRIAD_INLINE void step(int k, Emit emit) {
    S column[rows];
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) column[i] = a[i][0];
    const Row& pivot_row = choose<Width>(k, column);
    const ChosenRow chosen = pivot_row.row;
    const S pivot = pivot_row.entries[0];
    if (team_.rank() == 0) exchange_.pivot[k] = pivot;

    Divisor<S>(pivot).divide_each(column);
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const bool eliminated = AllRows ? row(i) != chosen.row : order.is_active(i);
      column[i] = select(eliminated, column[i], S{});
      emit(i, k, Emitted<S>{select(eliminated, column[i], a[i][0]), column[i], chosen});
    }
    MYRIAD_UNROLL
    for (int j = 1; j < Width; ++j) {
      const S above = pivot_row.entries[j];
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) a[i][j - 1] = subtract_product(a[i][j], column[i], above);
    }
  }

  Team team_;
  WidePanelExchange<S, Shape>& exchange_;
  int warps_;
};

}  // namespace myriad::detail
