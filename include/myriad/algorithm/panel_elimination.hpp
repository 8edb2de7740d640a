// LU factorisation and Gauss-Jordan inversion in panels, for a team of several warps. Rows never move.
//
// A panel is eliminated in registers, and then applied to the other columns. The result is the factors with their rows
// unswapped; or the inverse, scaled and permuted as `TileElimination` describes, with the column of step k at k.
#pragma once

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "panel_update.hpp"
#include "team.hpp"
#include "tile.hpp"
#include "tile_elimination.hpp"
#include "wide_panel.hpp"

namespace myriad::detail {

template <class S, class Shape, bool Wide = Shape::in_workspace>
struct PanelExchange : TileExchange<S, Shape::capacity> {
  /// One is applied while the next is written.
  PanelOf<S, Shape> panel[2];
};

template <class S, class Shape>
struct PanelExchange<S, Shape, true> : WidePanelExchange<S, Shape> {
  PanelOf<S, Shape> panel[1];
};

template <class S, class Shape, class Team, bool Invert>
class PanelElimination {
  static constexpr int rows = Shape::rows;
  static constexpr int width = Shape::panel_width;
  static constexpr int ld = Shape::template ld<S>;
  using Warp = detail::Team<typename Team::Hardware, warp_size, 1>;
  using PanelTile = TileElimination<S, typename Shape::Panel, Warp>;

 public:
  /// `a` is column-major, and visible to the team. Its rows of padding are computed like any others; they are never
  /// chosen, and nothing depends on them.
  MYRIAD_INLINE PanelElimination(const Team& team, PanelExchange<S, Shape>& exchange, S* a, int n)
      : team_(team), exchange_(exchange), a_(a), n_(n) {}

  /// The threads that know the `RowOrder` pass it to `finish`.
  template <class Finish>
  MYRIAD_INLINE void run(Finish finish) const {
    if constexpr (Shape::in_workspace) {
      take_turns(finish);
    } else {
      overlap(finish);
    }
    team_.sync();
  }

 private:
  [[nodiscard]] MYRIAD_INLINE int row(int slot) const { return team_.lane() + slot * warp_size; }
  [[nodiscard]] MYRIAD_INLINE S& at(int r, int c) const { return a_[r + c * ld]; }
  [[nodiscard]] MYRIAD_INLINE bool is_stored(int slot) const { return (slot + 1) * warp_size <= ld || row(slot) < ld; }
  [[nodiscard]] MYRIAD_INLINE PanelOf<S, Shape>& panel_at(int first) const {
    return exchange_.panel[Shape::in_workspace ? 0 : first / width & 1];
  }

  /// For a matrix far from the multiprocessor: all threads eliminate a wide panel, then all apply it.
  template <class Finish>
  MYRIAD_INLINE void take_turns(Finish finish) const {
    WidePanel<S, Shape, Team> wide(team_, exchange_, n_);
    const int own = team_.rank();
    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < n_; first += width) {
      const int last = smaller(first + width, n_);
      MYRIAD_UNROLL
      for (int j = 0; j < width; ++j) wide.row[j] = load_if(own < n_ && first + j < n_, &at(own, first + j));
      wide.template factor<Invert>(first, last, [&](int k, Emitted<S> emitted) {
        if (own < Shape::capacity) at(own, k) = publish(first, k - first, own, emitted);
      });
      for (int k = last - first; Invert && own < Shape::capacity && k < width; ++k) panel_at(first).clear(k, own);
      team_.sync();
      update_columns(first, 0, team_.group(), Team::groups);
      team_.sync();
    }
    finish(wide.order);
  }

  /// For a matrix in shared memory: the first warp eliminates one panel while the others apply the one before.
  template <class Finish>
  MYRIAD_INLINE void overlap(Finish finish) const {
    const Warp warp(team_.threads());
    PanelTile tile(warp, exchange_, n_);
    const int end = Invert ? n_ + width : n_;  // the last panel of an LU has nothing to be applied to
    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < end; first += width) {
      if (team_.group() == 0) {
        if (first < n_) eliminate_in_warp(tile, first);
      } else if (first > 0) {
        update_columns(first - width, width, team_.group() - 1, Team::groups - 1);
      }
      team_.sync();
      if (first + width < n_) look_ahead(first);
    }
    if (team_.group() == 0) finish(tile.order);
  }

  /// Applies a panel to the next one. Everything waits for that, so all warps share out its rows.
  MYRIAD_INLINE void look_ahead(int first) const {
    using Update = PanelUpdate<S, Shape, typename Team::Hardware, 1>;
    const int next = first + width;
    Update update(team_.threads(), panel_at(first), smaller(width, n_ - next), [&](int j) { return &at(0, next + j); });
    const int first_row = team_.group() * Update::rows;
    if (first_row < n_) update.substitute();
    team_.sync();
    update.update_rows(first_row, n_, Team::groups * Update::rows);
    team_.sync();
  }

  /// One of `warps` shares in applying a panel to the columns that it changes, but for `skipped` that follow it.
  MYRIAD_INLINE void update_columns(int first, int skipped, int warp, int warps) const {
    // Wide shares leave warps idle in a small matrix, and in the later steps of an LU.
    constexpr int cols = Invert && Shape::capacity >= 96 ? update_cols<S, Shape> : 2;
    using Update = PanelUpdate<S, Shape, typename Team::Hardware, cols>;
    const int before = Invert ? smaller(first + width, n_) : 0;
    const int after = first + width + skipped;
    const int count = before + larger(0, n_ - after);
    MYRIAD_UNROLL_BY(1)
    for (int done = warp * Update::columns; done < count; done += warps * Update::columns) {
      Update update(team_.threads(), panel_at(first), count - done,
                    [&](int j) { return &at(0, done + j < before ? done + j : done + j - before + after); });
      update.substitute();
      update.update_rows(0, n_);
    }
  }

  /// Records a step for one row, and returns what the matrix keeps in its place: for the inverse, a column of the
  /// identity, which the panel is then applied to like any other.
  MYRIAD_INLINE S publish(int first, int step, int any_row, Emitted<S> emitted) const {
    panel_at(first).multiplier[step][any_row] = emitted.multiplier;
    if (any_row == 0) panel_at(first).pivot_row[step] = emitted.pivot_row;
    return Invert ? from_real<S>(emitted.pivot_row == any_row ? 1 : 0) : emitted.factor;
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
    const int last = smaller(first + width, n_);
    if (last - first == width) {
      S kept[rows][width];
      for_each_in_panel([&](int i, int j) { tile.a[i][j] = load_if(is_stored(i), &at(row(i), first + j)); });
      if (tile.template try_factor<Invert>(
              first, [&](int i, int j, Emitted<S> emitted) { kept[i][j] = publish(first, j, row(i), emitted); })) {
        for_each_in_panel([&](int i, int j) {
          if (is_stored(i)) at(row(i), first + j) = kept[i][j];
        });
        return;
      }
    }
    for_each_in_panel(
        [&](int i, int j) { tile.a[i][j] = load_if(row(i) < n_ && first + j < n_, &at(row(i), first + j)); });
    tile.template factor<Invert>(first, last, [&](int i, int k, Emitted<S> emitted) {
      const S value = publish(first, k - first, row(i), emitted);
      if (is_stored(i)) at(row(i), k) = value;
    });
    for (int k = last - first; Invert && k < width; ++k) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) panel_at(first).clear(k, row(i));
    }
  }

  const Team& team_;
  PanelExchange<S, Shape>& exchange_;
  S* a_;
  int n_;
};

}  // namespace myriad::detail
