// LU factorisation and Gauss-Jordan inversion in panels, for a team of whole warps. Rows never move.
//
// A panel is eliminated in registers, and then applied to the other columns. The result is the factors with their rows
// unswapped; or the inverse, scaled and permuted as `TileElimination` describes, with the column of step k at k.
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
    : std::conditional_t<Shape::in_workspace, WidePanelExchange<S, Shape>, TileExchange<S, Shape::capacity>> {
  PivotRows<S, Shape> above;
  /// The rows that the latest panel chose.
  alignas(16) int chosen[Shape::panel_width];
  /// The step that chose a row; for the others, the capacity.
  alignas(16) std::int16_t step_of[Shape::capacity];
};

template <class S, class Shape, class Team, bool Invert>
class PanelElimination {
  static constexpr int rows = Shape::rows;
  static constexpr int width = Shape::panel_width;
  static constexpr int ld = Shape::template ld<S>;
  using Warp = detail::Team<typename Team::Hardware, warp_size, 1>;
  using PanelTile = TileElimination<S, typename Shape::Panel, Warp>;

 public:
  /// `a` is column-major, and visible to the team. Its padding is computed like the rest; it is never chosen, and
  /// nothing depends on it. `n` is larger than `strip_width`.
  MYRIAD_INLINE PanelElimination(const Team& team, PanelExchange<S, Shape>& exchange, S* a, int n)
      : team_(team), exchange_(exchange), a_(a), n_(n) {}

  /// The threads that know the `RowOrder` pass it to `finish`.
  template <class Finish>
  MYRIAD_INLINE void run(Finish finish) const {
    for (int i = team_.rank(); i < Shape::capacity; i += Team::size) exchange_.step_of[i] = Shape::capacity;
    if constexpr (Shape::in_workspace) {
      WidePanel<S, Shape, Team> wide(team_, exchange_, n_);
      take_turns([&](int first) { eliminate_in_block(wide, first); });
      finish(wide.order);
    } else {
      const Warp warp(team_.threads());
      PanelTile tile(warp, exchange_, n_);
      if constexpr (Team::groups == 1) {
        take_turns([&](int first) { eliminate_in_warp(tile, first); });
      } else {
        overlap(tile);
      }
      if (team_.group() == 0) finish(tile.order);
    }
    team_.sync();
  }

 private:
  [[nodiscard]] MYRIAD_INLINE int row(int slot) const { return team_.lane() + slot * warp_size; }
  [[nodiscard]] MYRIAD_INLINE S& at(int r, int c) const { return a_[r + c * ld]; }
  [[nodiscard]] MYRIAD_INLINE bool is_stored(int slot) const { return (slot + 1) * warp_size <= ld || row(slot) < ld; }

  /// How many columns a panel changes: those that follow it, and for the inverse all others too, its own last.
  [[nodiscard]] MYRIAD_INLINE int changed_by(int first) const {
    return Invert ? round_up(n_, width) : n_ - first - width;
  }
  [[nodiscard]] MYRIAD_INLINE int changed_column(int first, int j) const {
    const int column = first + width + j;
    return Invert && column >= changed_by(first) ? column - changed_by(first) : column;
  }

  /// The whole team eliminates a panel, then applies it.
  template <class Eliminate>
  MYRIAD_INLINE void take_turns(Eliminate eliminate) const {
    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < n_; first += width) {
      eliminate(first);
      team_.sync();
      if (changed_by(first) <= 0) break;
      substitute(first);
      update<Team::groups, Invert>(first, 0, changed_by(first), team_.group());
      team_.sync();
    }
  }

  /// The first warp eliminates one panel while the others apply the one before.
  MYRIAD_INLINE void overlap(PanelTile& tile) const {
    MYRIAD_UNROLL_BY(1)
    for (int first = 0;; first += width) {
      if (team_.group() == 0) {
        if (first < n_) eliminate_in_warp(tile, first);
      } else if (first > 0 && changed_by(first - width) > strip_width) {
        update<Team::groups - 1, Invert>(first - width, strip_width, changed_by(first - width), team_.group() - 1);
      }
      team_.sync();
      if (first >= n_ || changed_by(first) <= 0) break;
      substitute(first);
      // Everything waits for the next panel's columns, so all warps share them.
      update<Team::groups, false>(first, 0, smaller(strip_width, changed_by(first)), team_.group());
      team_.sync();
    }
  }

  /// Finds a panel's pivot rows, with a thread to each column, and makes them visible to the team.
  MYRIAD_INLINE void substitute(int first) const {
    const int steps = Invert ? n_ - first : width;
    const int* const chosen = exchange_.chosen;
    if (team_.rank() < smaller(steps, width)) {
      exchange_.step_of[chosen[team_.rank()]] = static_cast<std::int16_t>(first + team_.rank());
    }
    if constexpr (Shape::in_workspace) {
      for (int e = team_.rank(); e < width * width; e += Team::size) {
        exchange_.triangle[e / width][e % width] = at(chosen[e % width], first + e / width);
      }
      team_.sync();
    }
    static_assert(Shape::capacity % width == 0);
    MYRIAD_UNROLL_BY(1)
    for (int place = team_.rank(); place < round_up(changed_by(first), strip_width); place += Team::size) {
      const int j = PivotRows<S, Shape>::column_at(place);
      if (j >= changed_by(first)) continue;
      const int column = changed_column(first, j);
      const bool own = Invert && static_cast<unsigned>(column - first) < width;
      S entries[width];
      MYRIAD_UNROLL
      for (int k = 0; k < width; ++k) {
        entries[k] = from_real<S>(column == first + k ? 1 : 0);
        if (!own) entries[k] = at(chosen[k], column);
      }
      exchange_.above.substitute(
          place, entries,
          [&](int i, int k) {
            if constexpr (Shape::in_workspace) {
              return exchange_.triangle[k][i];
            } else {
              return at(chosen[i], first + k);
            }
          },
          [&](int k, S& entry) {
            if (k >= steps) entry = S{};
          });
    }
    team_.sync();
  }

  /// One of `Warps` shares in applying a panel to some of the columns that it changes. With `OwnColumns` they include
  /// its own, where columns of the identity take the place of the multipliers.
  template <int Warps, bool OwnColumns>
  MYRIAD_INLINE void update(int first, int begin, int end, int warp) const {
    constexpr int height = rows_per_update<S, Shape>(Warps);
    RowUpdate<S, Shape, typename Team::Hardware, height> rows_update(team_.threads());
    MYRIAD_UNROLL_BY(1)
    for (int top = warp * height; top < n_; top += Warps * height) {
      rows_update.load(top, [&](int i, int k) {
        // Where an LU has entries of U, the step does nothing.
        return select(Invert || exchange_.step_of[i] - first > k, at(i, first + k), S{});
      });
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
      rows_update.apply(exchange_.above, begin, end, [&](int j) { return &at(0, changed_column(first, j)); });
    }
  }

  /// Notes a step's choice, and returns what the matrix keeps of it in one row.
  [[nodiscard]] MYRIAD_INLINE S keep(int step, int any_row, Emitted<S> emitted) const {
    if (any_row == 0) exchange_.chosen[step] = emitted.pivot_row;
    return Invert ? emitted.multiplier : emitted.factor;
  }

  MYRIAD_INLINE void eliminate_in_block(WidePanel<S, Shape, Team>& wide, int first) const {
    const int own = team_.rank();
    MYRIAD_UNROLL
    for (int j = 0; j < width; ++j) wide.row[j] = load_if(own < n_ && first + j < n_, &at(own, first + j));
    wide.template factor<Invert>(first, smaller(first + width, n_),
                                 [&](int k, Emitted<S> emitted) { at(own, k) = keep(k - first, own, emitted); });
    for (int k = n_; Invert && k < first + width; ++k) at(own, k) = S{};
  }

  template <class Visit>
  MYRIAD_INLINE static void for_each_in_panel(Visit visit) {
    MYRIAD_UNROLL
    for (int j = 0; j < width; ++j) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) visit(i, j);
    }
  }

  MYRIAD_INLINE void eliminate_in_warp(PanelTile& tile, int first) const {
    const auto store = [&](int i, int k, S value) {
      if (is_stored(i)) at(row(i), k) = value;
    };
    if (first + width <= n_) {
      S kept[rows][width];
      for_each_in_panel([&](int i, int j) { tile.a[i][j] = load_if(is_stored(i), &at(row(i), first + j)); });
      if (tile.template try_factor<Invert>(
              first, [&](int i, int j, Emitted<S> emitted) { kept[i][j] = keep(j, row(i), emitted); })) {
        for_each_in_panel([&](int i, int j) { store(i, first + j, kept[i][j]); });
        return;
      }
    }
    for_each_in_panel(
        [&](int i, int j) { tile.a[i][j] = load_if(row(i) < n_ && first + j < n_, &at(row(i), first + j)); });
    tile.template factor<Invert>(first, smaller(first + width, n_), [&](int i, int k, Emitted<S> emitted) {
      store(i, k, keep(k - first, row(i), emitted));
    });
    for (int k = n_; Invert && k < first + width; ++k) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) store(i, k, S{});
    }
  }

  const Team& team_;
  PanelExchange<S, Shape>& exchange_;
  S* a_;
  int n_;
};

}  // namespace myriad::detail
