// LU factorisation and Gauss-Jordan elimination of the columns in shared memory, for a team of whole warps. A panel is
// eliminated in registers, and then applied to the other columns. Rows never move.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "panel_update.hpp"
#include "team.hpp"
#include "tile.hpp"
#include "tile_elimination.hpp"
#include "wide_panel.hpp"

namespace myriad::detail {

template <class S, class Shape>
struct PanelExchange
    : std::conditional_t<Shape::is_tall, WidePanelExchange<S, Shape>, TileExchange<S, Shape::capacity>> {
  PivotRows<S, Shape> above;
  /// The row that each step chose; with all columns at hand, for the latest panel only.
  alignas(16) int chosen[Shape::in_workspace ? Shape::capacity : Shape::panel_width];
  /// The step that chose each row; for the others, the capacity.
  alignas(16) std::int16_t step_of[Shape::capacity];
  /// For a panel in the workspace: the multipliers of its chosen rows, by step.
  alignas(16) S triangle[Shape::in_workspace ? Shape::panel_width : 1][Shape::in_workspace ? Shape::panel_width : 1];

  [[nodiscard]] MYRIAD_INLINE int* chosen_from(int first) { return chosen + (Shape::in_workspace ? first : 0); }

  /// An LU keeps entries of U among its multipliers: a step does nothing to the rows chosen so far.
  template <bool AllRows>
  [[nodiscard]] MYRIAD_INLINE bool changes(int row, int first, int k) const {
    return AllRows || step_of[row] - first > k;
  }
};

/// Leaves the factors with their rows unswapped; or with `AllRows` the multipliers of Gauss-Jordan elimination, which
/// become the inverse if all columns are at hand.
template <class S, class Shape, class Team, bool AllRows>
class PanelElimination {
  static constexpr bool inverts = AllRows && !Shape::in_workspace;
  static constexpr int rows = Shape::rows;
  static constexpr int width = Shape::panel_width;
  static constexpr int ld = Shape::template ld<S>;
  static constexpr int strip = PivotRows<S, Shape>::strip;
  using Warp = detail::Team<typename Team::Hardware, warp_size, 1>;
  using Eliminator =
      std::conditional_t<Shape::is_tall, WidePanel<S, Shape, Team>, TileElimination<S, typename Shape::Panel, Warp>>;

 public:
  /// `a` is column-major. Its padding is computed like the rest; it is never chosen, and nothing depends on it.
  /// `n` is larger than a strip.
  MYRIAD_INLINE PanelElimination(const Team& team, PanelExchange<S, Shape>& exchange, S* a, int n)
      : team_(team),
        eliminator_(std::conditional_t<Shape::is_tall, Team, Warp>(team.threads()), exchange, n),
        exchange_(exchange),
        a_(a),
        n_(n) {
    MYRIAD_UNROLL_BY(1)
    for (int i = team.rank(); i < Shape::capacity; i += Team::size) {
      exchange.step_of[i] = Shape::capacity;
      if (Shape::in_workspace) exchange.chosen[i] = 0;
    }
  }

  /// Steps `begin` to `end - 1`. `a` holds those columns, visible to the team, with all earlier steps applied.
  MYRIAD_INLINE void run(int begin, int end) {
    begin_ = begin;
    end_ = end;
    if constexpr (Shape::is_tall || Team::groups == 1) {
      take_turns();
    } else {
      overlap();
    }
  }

  /// The threads that know the `RowOrder` pass it to `finish`.
  template <class Finish>
  MYRIAD_INLINE void report(Finish finish) const {
    if (Shape::is_tall || team_.in_first_warp()) finish(eliminator_.order);
    team_.sync();
  }

 private:
  [[nodiscard]] MYRIAD_INLINE int row(int slot) const { return team_.lane() + slot * warp_size; }
  [[nodiscard]] MYRIAD_INLINE S& at(int r, int c) const { return a_[r + (c - begin_) * ld]; }
  [[nodiscard]] MYRIAD_INLINE bool is_stored(int slot) const { return (slot + 1) * warp_size <= ld || row(slot) < ld; }

  /// How many columns a panel changes: those that follow it, and for the inverse all others too, its own last.
  [[nodiscard]] MYRIAD_INLINE int changed_by(int first) const {
    return inverts ? round_up(n_, width) : end_ - first - width;
  }
  [[nodiscard]] MYRIAD_INLINE int changed_column(int first, int j) const {
    const int column = first + width + j;
    return inverts && column >= changed_by(first) ? column - changed_by(first) : column;
  }

  /// The whole team eliminates a panel, then applies it.
  MYRIAD_INLINE void take_turns() {
    MYRIAD_UNROLL_BY(1)
    for (int first = begin_; first < end_; first += width) {
      eliminate(first);
      team_.sync();
      substitute(first);
      if (changed_by(first) <= 0) break;
      update<Team::groups, inverts>(first, 0, changed_by(first), team_.group());
      team_.sync();
    }
  }

  /// The first warp eliminates one panel while others apply the one before. Their products on tensor cores would hold
  /// up its arithmetic, so then the warps that share its scheduler rest.
  MYRIAD_INLINE void overlap() {
    constexpr int schedulers = on_tensor_cores<S> ? 4 : Team::groups;
    constexpr int followers = Team::groups - divide_up(Team::groups, schedulers);
    const int warp = team_.group();
    MYRIAD_UNROLL_BY(1)
    for (int first = begin_;; first += width) {
      if (team_.in_first_warp()) {
        if (first < end_) eliminate(first);
      } else if (warp % schedulers != 0 && first > begin_ && changed_by(first - width) > strip) {
        update<followers, inverts>(first - width, strip, changed_by(first - width), warp - warp / schedulers - 1);
      }
      team_.sync();
      if (first >= end_) break;
      substitute(first);
      if (changed_by(first) <= 0) break;
      // Everything waits for the next panel's columns, so all warps share them.
      update<Team::groups, false>(first, 0, smaller(strip, changed_by(first)), team_.group());
      team_.sync();
    }
  }

  /// Finds a panel's pivot rows, with a thread to each column, and makes them visible to the team.
  MYRIAD_INLINE void substitute(int first) const {
    const int* const chosen = exchange_.chosen_from(first);
    if (const int k = Team::size - 1 - team_.rank(); k < smaller(n_ - first, width)) {
      exchange_.step_of[chosen[k]] = static_cast<std::int16_t>(first + k);
    }
    MYRIAD_UNROLL_BY(1)
    for (int j = team_.rank(); j < changed_by(first); j += Team::size) {
      const int column = changed_column(first, j);
      const bool own = inverts && static_cast<unsigned>(column - first) < width;
      exchange_.above.substitute(
          j, inverts ? n_ - first : width,
          [&](int k) { return select(own, from_real<S>(column - first == k ? 1 : 0), at(chosen[k], column)); },
          [&](int i, int k) { return at(chosen[i], first + k); });
    }
    team_.sync();
  }

  /// One of `Warps` shares in applying a panel to some of the columns that it changes. With `OwnColumns` they include
  /// its own, where columns of the identity take the place of the multipliers.
  template <int Warps, bool OwnColumns>
  MYRIAD_INLINE void update(int first, int begin, int end, int warp) const {
    // Taller blocks take fewer instructions, but may leave warps idle.
    constexpr int blocks = Shape::capacity / 32;
    constexpr bool tall = Shape::capacity % 32 == 0 && divide_up(2 * blocks, Warps) == 2 * divide_up(blocks, Warps);
    constexpr int height = tall ? 32 : Shape::capacity % 16 == 0 ? 16 : 8;
    RowUpdate<S, Shape, typename Team::Hardware, height> block(team_.threads());
    MYRIAD_UNROLL_BY(1)
    for (int top = warp * height; top < n_; top += Warps * height) {
      block.load(top, {&at(top, first), 1, ld},
                 [&](int i, int k) { return exchange_.template changes<AllRows>(top + i, first, k); });
      if constexpr (OwnColumns) {
        team_.sync_warp();
        const int i = top + team_.lane() % height;
        const int step = exchange_.step_of[i];
        MYRIAD_UNROLL
        for (int done = 0; done < width; done += warp_size / height) {
          const int k = first + done + team_.lane() / height;
          at(i, k) = from_real<S>(step == k ? 1 : 0);
        }
        team_.sync_warp();
      }
      block.apply(exchange_.above, begin, end, [&](int j) { return &at(0, changed_column(first, j)); });
    }
  }

  /// Notes the choice of the panel's step k, and returns what the matrix keeps of it in one row.
  [[nodiscard]] MYRIAD_INLINE S keep(int first, int k, int any_row, Emitted<S> emitted) const {
    if (any_row == 0) exchange_.chosen_from(first)[k] = emitted.chosen.row;
    return AllRows ? emitted.multiplier : emitted.factor;
  }

  MYRIAD_INLINE void eliminate(int first) {
    if constexpr (Shape::is_tall) {
      eliminate_in_block(eliminator_, first);
    } else {
      eliminate_in_warp(eliminator_, first);
    }
  }

  MYRIAD_INLINE void eliminate_in_block(Eliminator& wide, int first) const {
    const int own = team_.rank();
    MYRIAD_UNROLL
    for (int j = 0; j < width; ++j) wide.a[0][j] = load_if(own < n_ && first + j < n_, &at(own, first + j));
    wide.template factor<AllRows>(first, smaller(first + width, n_), [&](int, int k, Emitted<S> emitted) {
      at(own, k) = keep(first, k - first, own, emitted);
    });
    for (int k = n_; AllRows && k < first + width; ++k) at(own, k) = S{};
  }

  template <class Visit>
  MYRIAD_INLINE static void for_each_in_panel(Visit visit) {
    MYRIAD_UNROLL
    for (int j = 0; j < width; ++j) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) visit(i, j);
    }
  }

  MYRIAD_INLINE void eliminate_in_warp(Eliminator& tile, int first) const {
    const auto store = [&](int i, int k, S value) {
      if (is_stored(i)) at(row(i), k) = value;
    };
    if (first + width <= n_) {
      S kept[rows][width];
      for_each_in_panel([&](int i, int j) { tile.a[i][j] = load_if(is_stored(i), &at(row(i), first + j)); });
      if (tile.template try_factor<AllRows>(
              first, [&](int i, int j, Emitted<S> emitted) { kept[i][j] = keep(first, j, row(i), emitted); })) {
        for_each_in_panel([&](int i, int j) { store(i, first + j, kept[i][j]); });
        return;
      }
    }
    for_each_in_panel(
        [&](int i, int j) { tile.a[i][j] = load_if(row(i) < n_ && first + j < n_, &at(row(i), first + j)); });
    tile.template factor<AllRows>(first, smaller(first + width, n_), [&](int i, int k, Emitted<S> emitted) {
      store(i, k, keep(first, k - first, row(i), emitted));
    });
    for (int k = n_; AllRows && k < first + width; ++k) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) store(i, k, S{});
    }
  }

  const Team& team_;
  Eliminator eliminator_;
  PanelExchange<S, Shape>& exchange_;
  S* a_;
  int n_;
  int begin_ = 0;
  int end_ = 0;
};

}  // namespace myriad::detail
