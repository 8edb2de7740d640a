// LU factorisation of a few columns of any height in global memory, by a block or a cluster.
//
// The columns pass through the registers in narrower panels, left-looking. Rows move once, at the end.
#pragma once

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "cluster.hpp"
#include "swaps.hpp"
#include "team.hpp"
#include "tile_substitution.hpp"
#include "wide_panel.hpp"

namespace myriad::detail {

/// Up to `Capacity` rows and `Steps` columns, which pass `Width` at a time through the registers of `Blocks` blocks of
/// up to `Warps` warps, in fours.
template <int Capacity, int Warps, int Width, int Steps, int Blocks>
struct TallShape {
  static constexpr int capacity = Capacity;
  static constexpr int blocks = Blocks;
  static constexpr int groups = Warps;
  static constexpr int panel_width = Width;
  static constexpr int steps = Steps;
  static_assert(Width % 4 == 0 && Steps % Width == 0 && Steps > Width && 4 * warp_size % (2 * Steps) == 0);

  MYRIAD_INLINE static int warps_for(int rows) { return 4 * divide_up(rows, 4 * Capacity / Warps); }
};

template <class S, class Shape>
struct TallPanelExchange : WidePanelExchange<S, Shape> {
  /// The steps that come before the last panel.
  static constexpr int early = Shape::steps - Shape::panel_width;

  /// Their L, by column and by the step that chose the row.
  S triangle[early][early | 1];
  /// Their U, in the next panel's columns.
  Packed<S, Shape::panel_width> above[early];
  /// The row that each step chose, and LAPACK's pivot list.
  int chosen[Shape::steps];
  int swaps[Shape::steps];
};

template <class S, class Shape, class Team>
class TallPanel {
  using Exchange = TallPanelExchange<S, Shape>;
  using Blocks = Cluster<Shape::blocks>;
  using Warp = detail::Team<typename Team::Hardware, warp_size, 1>;
  using Panel = WidePanel<S, Shape, Team>;
  static constexpr int width = Shape::panel_width;
  static constexpr int slots = Panel::rows;

 public:
  /// `a` has no more columns than rows.
  MYRIAD_INLINE TallPanel(const Team& team, Exchange& exchange, Matrix<S> a, int rows, int cols)
      : team_(team),
        exchange_(exchange),
        panel_(team, exchange, rows, Shape::warps_for(rows)),
        a_(a),
        rows_(rows),
        cols_(cols) {}

  /// Leaves the pivots and the swaps in the exchange.
  MYRIAD_INLINE void factor() {
    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < cols_; first += width) {
      for_each_slot([&](int i) {
        MYRIAD_UNROLL
        for (int j = 0; j < width; ++j) panel_.a[i][j] = load_if(is_row(i) && first + j < cols_, &own(i, first + j));
      });
      if (first > 0) {
        find_rows_above(first);
        apply_steps(first);
      }
      panel_.template factor<false>(first, smaller(first + width, cols_), [&](int i, int k, Emitted<S> emitted) {
        if (i == 0 && team_.rank() == 0) {
          exchange_.chosen[k] = emitted.chosen.row;
          exchange_.swaps[k] = emitted.chosen.position + 1;
        }
        if (is_row(i)) own(i, k) = emitted.factor;
      });
      Blocks::sync(team_.threads());
    }
    swap_rows();
  }

 private:
  [[nodiscard]] MYRIAD_INLINE bool is_row(int slot) const { return panel_.row(slot) < rows_; }
  [[nodiscard]] MYRIAD_INLINE int threads() const { return Shape::warps_for(rows_) * warp_size; }
  [[nodiscard]] MYRIAD_INLINE S& own(int slot, int col) const {
    return a_.from(panel_.row(0), col)(slot * warp_size, 0);
  }

  template <class Visit>
  MYRIAD_INLINE static void for_each_slot(Visit visit) {
    MYRIAD_UNROLL
    for (int i = 0; i < slots; ++i) visit(i);
  }

  /// Solves for U in the panel that starts at column `done`, with a few of its columns to each of four warps.
  MYRIAD_INLINE void find_rows_above(int done) const {
    constexpr int rows = divide_up(Exchange::early, warp_size);
    constexpr int cols = width / 4;
    const Warp warp(team_.threads());
    const int first = team_.group() * cols;

    MYRIAD_UNROLL_BY(1)
    for (int e = team_.rank(); e < width * done; e += threads()) {
      const int step = done - width + e % width;
      team_.threads().start_copy(&exchange_.triangle[e / width][step], &a_(exchange_.chosen[step], e / width));
    }
    S x[rows][cols];
    const auto for_each = [&](auto visit) {
      MYRIAD_UNROLL
      for (int e = 0; e < rows * cols; ++e)
        visit(x[e % rows][e / rows], warp.lane() + e % rows * warp_size, first + e / rows);
    };
    for_each([&](S& value, int step, int j) {
      value = load_if(step < done && j < width && done + j < cols_,
                      &a_(exchange_.chosen[smaller(step, done - 1)], done + j));
    });
    team_.threads().finish_copies();
    team_.sync();
    if (first < width) {
      solve_triangle(warp, done, x);
      for_each([&](S value, int step, int j) {
        if (step < done) exchange_.above[step].at[j] = value;
      });
    }
    team_.sync();
  }

  /// Lane p holds rows p, p + 32, ... of x. No branch separates four steps, so that their reads overlap.
  template <int Rows, int Cols>
  MYRIAD_INLINE void solve_triangle(const Warp& warp, int n, S (&x)[Rows][Cols]) const {
    MYRIAD_UNROLL
    for (int slot = 0; slot < Rows; ++slot) {
      MYRIAD_UNROLL_BY(1)
      for (int first = 0; first < smaller(warp_size, n - slot * warp_size); first += 4) {
        MYRIAD_UNROLL
        for (int step = 0; step < 4; ++step) {
          const S* const column = exchange_.triangle[slot * warp_size + first + step];
          S multipliers[Rows];
          MYRIAD_UNROLL
          for (int i = slot; i < Rows; ++i)
            multipliers[i] = column[smaller(i * warp_size + warp.lane(), Exchange::early - 1)];
          eliminate_unknown<true>(warp, slot, first + step, multipliers, x);
        }
      }
    }
  }

  /// The rows that these steps chose come out as their rows of U.
  MYRIAD_INLINE void apply_steps(int done) {
    constexpr int together = smaller(width, larger(1, 64 / int{slots * sizeof(S)}));
    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < done; first += together) {
      S multipliers[together][slots];
      MYRIAD_UNROLL
      for (int k = 0; k < together; ++k) {
        for_each_slot([&](int i) {
          const bool changes = panel_.order.is_active(i) || panel_.order.step(i) > first + k;
          multipliers[k][i] = load_if(changes, &own(i, first + k));
        });
      }
      MYRIAD_UNROLL
      for (int k = 0; k < together; ++k) {
        MYRIAD_UNROLL
        for (int j = 0; j < width; ++j) {
          const S above = exchange_.above[first + k].at[j];
          for_each_slot([&](int i) { panel_.a[i][j] = subtract_product(panel_.a[i][j], multipliers[k][i], above); });
        }
      }
    }
  }

  MYRIAD_INLINE void swap_rows() const {
    // Threads beyond the two for each swap share out the columns.
    const int shares = Shape::blocks * threads() / (2 * Shape::steps);
    constexpr int together = smaller(Shape::steps / Shape::blocks, 128 / int{sizeof(S)});
    const int thread = Blocks::block(team_.threads()) * threads() + team_.rank();
    const Swaps swaps{exchange_.swaps, 0, cols_, rows_};
    const int k = thread % Shape::steps;
    const int to = swaps.row_of(k, thread / Shape::steps % 2);
    const int from = swaps.follow(Warp(team_.threads()), to, true);
    MYRIAD_UNROLL_BY(1)
    for (int done = 0; done < cols_; done += shares * together) {
      const int first = done + thread / (2 * Shape::steps) * together;
      move_rows<together>(team_.threads(), a_.from(0, first), k < cols_ ? cols_ - first : 0, from, to);
    }
  }

  const Team& team_;
  Exchange& exchange_;
  Panel panel_;
  Matrix<S> a_;
  int rows_, cols_;
};

}  // namespace myriad::detail
