// LU factorisation and Gauss-Jordan inversion in panels, for a team of several warps and a matrix in shared memory.
//
// The first warp eliminates one panel after another in its registers. The others meanwhile apply the panel before to
// the rest of the matrix, so they pay for no pivot search and meet one barrier a panel. Every element goes through the
// operations of an unblocked elimination, in the same order. Rows never move.
#pragma once

#include <utility>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "team.hpp"
#include "tile.hpp"
#include "tile_elimination.hpp"

namespace myriad::detail {

template <class S, class Shape>
struct PanelExchange : TileExchange<S, Shape::capacity> {
  static constexpr int width = Shape::panel_width;

  struct Panel {
    /// Zero for the rows that a step does not eliminate.
    S multiplier[width][Shape::rows * warp_size];
    int pivot_row[width];
  };

  /// One is applied while the next is written.
  Panel panel[2];
  /// For each warp, the pivot rows' entries in the columns that it is updating.
  Packet<S, width> above[Shape::groups][Shape::columns_at_once];
};

template <class S, class Shape, class Team, int Ld>
class PanelElimination {
  static constexpr int rows = Shape::rows;
  static constexpr int width = Shape::panel_width;
  using Panel = typename PanelExchange<S, Shape>::Panel;

 public:
  using Warp = decltype(std::declval<Team>().own_warp());
  using PanelTile = TileElimination<S, typename Shape::Panel, Warp>;

  /// `a` is column-major, with leading dimension `Ld`, and visible to the team.
  MYRIAD_INLINE PanelElimination(const Team& team, PanelExchange<S, Shape>& exchange, S* a, int n)
      : team_(team), exchange_(exchange), a_(a), n_(n) {}

  /// Leaves in `a` the factors with their rows unswapped, or the inverse scaled and permuted as `TileElimination`
  /// describes, with the column of step k at k. The first warp passes its `RowOrder` to `finish`.
  template <bool Invert, class Finish>
  MYRIAD_INLINE void run(Finish finish) const {
    if (team_.group() == 0) {
      const Warp warp = team_.own_warp();
      PanelTile tile(warp, exchange_, n_);
      MYRIAD_UNROLL_BY(1)
      for (int first = 0; first < n_; first += width) {
        if (first > 0) update_columns(first - width, first, smaller(width, n_ - first), n_);
        eliminate_panel<Invert>(tile, first);
        team_.wait(0);
      }
      finish(tile.order);
    } else {
      MYRIAD_UNROLL_BY(1)
      for (int first = 0; first < n_; first += width) {
        team_.wait(0);
        // All columns that the panel changes, but for the next panel's.
        const int next = first + width;
        const int start = Invert ? 0 : next;
        const int count = (Invert ? smaller(next, n_) : 0) + larger(0, n_ - next - width);
        const int share = divide_up(count, Shape::groups - 1);
        const int skipped = (team_.group() - 1) * share;
        update_columns(first, start + skipped, smaller(share, count - skipped), next);
      }
    }
    team_.sync();
  }

 private:
  [[nodiscard]] MYRIAD_INLINE int row(int slot) const { return team_.lane() + slot * warp_size; }
  [[nodiscard]] MYRIAD_INLINE S& at(int r, int c) const { return a_[r + c * Ld]; }
  [[nodiscard]] MYRIAD_INLINE Panel& panel_at(int first) const { return exchange_.panel[first / width & 1]; }

  /// Padding rows within the leading dimension are computed like any others, to save tests.
  [[nodiscard]] MYRIAD_INLINE bool is_stored(int slot) const { return (slot + 1) * warp_size <= Ld || row(slot) < Ld; }

  template <class Visit>
  MYRIAD_INLINE static void for_each_in_panel(Visit visit) {
    MYRIAD_UNROLL
    for (int j = 0; j < width; ++j) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) visit(i, j);
    }
  }

  template <bool Invert>
  MYRIAD_INLINE void eliminate_panel(PanelTile& tile, int first) const {
    Panel& panel = panel_at(first);
    const int last = smaller(first + width, n_);
    // Publishes a step, and returns what the matrix keeps in its place: for the inverse, a column of the identity,
    // which the panel is then applied to like any other.
    const auto publish = [&](int slot, int j, Emitted<S> emitted) {
      panel.multiplier[j][row(slot)] = emitted.multiplier;
      if (slot == 0 && team_.lane() == 0) panel.pivot_row[j] = emitted.pivot_row;
      return Invert ? from_real<S>(emitted.pivot_row == row(slot) ? 1 : 0) : emitted.factor;
    };

    // Rows of padding may hold anything: they are never chosen, and nothing depends on them.
    if (last - first == width) {
      S kept[rows][width];
      for_each_in_panel([&](int i, int j) { tile.a[i][j] = is_stored(i) ? at(row(i), first + j) : S{}; });
      if (tile.template try_factor<Invert>(
              first, [&](int i, int j, Emitted<S> emitted) { kept[i][j] = publish(i, j, emitted); })) {
        for_each_in_panel([&](int i, int j) {
          if (is_stored(i)) at(row(i), first + j) = kept[i][j];
        });
        return;
      }
    }
    for_each_in_panel(
        [&](int i, int j) { tile.a[i][j] = row(i) < n_ && first + j < n_ ? at(row(i), first + j) : S{}; });
    tile.template factor<Invert>(first, last, [&](int i, int k, Emitted<S> emitted) {
      const S value = publish(i, k - first, emitted);
      if (is_stored(i)) at(row(i), k) = value;
    });
    // A short last panel is filled up with steps that do nothing.
    for (int k = last - first; Invert && k < width; ++k) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) panel.multiplier[k][row(i)] = S{};
      if (team_.lane() == 0) panel.pivot_row[k] = 0;
    }
  }

  /// Applies the panel that starts at `first` to `count` columns from `start`, stepping over the panel at `gap`.
  MYRIAD_INLINE void update_columns(int first, int start, int count, int gap) const {
    constexpr int together = sizeof(S) * rows > 32 ? 1 : 2;
    const Panel& panel = panel_at(first);
    auto& above = exchange_.above[team_.group()];
    MYRIAD_UNROLL_BY(1)
    for (int done = 0; done < count; done += Shape::columns_at_once) {
      const int now = smaller(count - done, Shape::columns_at_once);
      const auto column = [&](int j) { return start + done + j + (start + done + j >= gap ? width : 0); };
      if (team_.lane() < now) substitute(panel, column(team_.lane()), above[team_.lane()]);
      S multiplier[rows][width];
      for_each_in_panel([&](int i, int k) { multiplier[i][k] = panel.multiplier[k][row(i)]; });
      team_.sync_warp();

      // An odd last column is done twice over, from the same inputs.
      MYRIAD_UNROLL_BY(1)
      for (int j = 0; j < now; j += together) {
        S values[together][rows];
        MYRIAD_UNROLL
        for (int t = 0; t < together; ++t) {
          const int own = smaller(j + t, now - 1);
          MYRIAD_UNROLL
          for (int i = 0; i < rows; ++i) values[t][i] = is_stored(i) ? at(row(i), column(own)) : S{};
          MYRIAD_UNROLL
          for (int k = 0; k < width; ++k) {
            MYRIAD_UNROLL
            for (int i = 0; i < rows; ++i)
              values[t][i] = subtract_product(values[t][i], multiplier[i][k], above[own].at[k]);
          }
        }
        MYRIAD_UNROLL
        for (int t = 0; t < together; ++t) {
          MYRIAD_UNROLL
          for (int i = 0; i < rows; ++i) {
            if (is_stored(i)) at(row(i), column(smaller(j + t, now - 1))) = values[t][i];
          }
        }
      }
      team_.sync_warp();
    }
  }

  /// The entry that each of the panel's pivot rows has in this column when its step comes.
  MYRIAD_INLINE void substitute(const Panel& panel, int column, Packet<S, width>& above) const {
    S entry[width];
    MYRIAD_UNROLL
    for (int k = 0; k < width; ++k) {
      const int pivot_row = panel.pivot_row[k];
      entry[k] = at(pivot_row, column);
      MYRIAD_UNROLL
      for (int earlier = 0; earlier < k; ++earlier) {
        entry[k] = subtract_product(entry[k], panel.multiplier[earlier][pivot_row], entry[earlier]);
      }
    }
    MYRIAD_UNROLL
    for (int k = 0; k < width; ++k) above.at[k] = entry[k];
  }

  const Team& team_;
  PanelExchange<S, Shape>& exchange_;
  S* a_;
  int n_;
};

}  // namespace myriad::detail
