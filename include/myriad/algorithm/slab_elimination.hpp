// LU factorisation and Gauss-Jordan inversion, left-looking in slabs of as many columns as shared memory holds.
//
// A slab has the steps of all earlier ones applied to it, is eliminated, and goes to the workspace. For the inverse,
// slabs of the identity then have the steps applied to them. Several blocks fit a multiprocessor that way, so one can
// work while another waits for its pivots. A matrix that is one slab never leaves shared memory.
#pragma once

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "panel_elimination.hpp"
#include "panel_update.hpp"

namespace myriad::detail {

/// Applies steps `begin` to `end - 1`, whose multipliers are in the workspace, to the `cols` columns of the slab.
template <class Shape, bool AllRows, class Team, class S, class Io>
MYRIAD_INLINE void apply_stored_steps(const Team& team, PanelExchange<S, Shape>& exchange, const Io& io, int n,
                                      int begin, int end, int cols) {
  constexpr int width = Shape::panel_width;
  static_assert(Team::size == Shape::capacity);
  const auto fetch_triangle = [&](int first) {
    MYRIAD_UNROLL
    for (int done = 0; done < width * width; done += Team::size) {
      const int i = (done + team.rank()) % width;
      const int k = (done + team.rank()) / width;
      if (first < end && k < i) {
        team.threads().start_copy(&exchange.triangle[k][i], &io.staged(exchange.chosen[first + i], first + k));
      }
    }
  };
  const int top = team.group() * warp_size;
  fetch_triangle(begin);
  MYRIAD_UNROLL_BY(1)
  for (int first = begin; first < end; first += width) {
    RowUpdate<S, Shape, typename Team::Hardware, warp_size> block(team.threads());
    block.load(top, {&io.staged(top, first), 1, Io::ld},
               [&](int i, int k) { return top < n && exchange.template changes<AllRows>(top + i, first, k); });
    team.threads().finish_copies();
    team.sync();
    if (const int j = team.rank(); j < cols) {
      exchange.above.substitute(
          j, AllRows ? n - first : width, [&](int k) { return io.held(exchange.chosen[first + k], j); },
          [&](int i, int k) { return exchange.triangle[k][i]; });
    }
    team.sync();
    fetch_triangle(first + width);
    if (top < n) block.apply(exchange.above, 0, cols, [&](int j) { return &io.held(0, j); });
  }
  team.sync();
}

/// Leaves in `io.staged` the factors with their rows unswapped; or the inverse, scaled and permuted as
/// `TileElimination` describes, with the column of step k at k. The threads that know the `RowOrder` pass it to
/// `finish`. Unless told to `keep_all`, the last slab of the factors is left in `io.held` alone.
/// `hold(first, cols)` brings columns of the matrix there.
template <class Shape, bool Invert, class Team, class S, class Io, class Hold, class Finish>
MYRIAD_INLINE void eliminate_in_slabs(const Team& team, PanelExchange<S, Shape>& exchange, const Io& io, Hold hold,
                                      int n, [[maybe_unused]] bool keep_all, Finish finish) {
  PanelElimination<S, Shape, Team, Invert> panels(team, exchange, &io.held(0, 0), n);
  if constexpr (!Shape::in_workspace) {
    hold(0, n);
    panels.run(0, n);
  } else {
    const int slabs = divide_up(n, Shape::slab);
    MYRIAD_UNROLL_BY(1)
    for (int turn = 0; turn < (Invert ? 2 : 1) * slabs; ++turn) {
      const bool of_identity = Invert && turn >= slabs;
      const int begin = (of_identity ? turn - slabs : turn) * Shape::slab;
      const int cols = smaller(Shape::slab, n - begin);
      if (!of_identity) {
        hold(begin, cols);
      } else {
        const int step = exchange.step_of[team.rank()];
        for (int j = 0; j < cols; ++j) io.held(team.rank(), j) = from_real<S>(step == begin + j ? 1 : 0);
      }
      apply_stored_steps<Shape, Invert>(team, exchange, io, n, of_identity ? begin : 0, of_identity ? n : begin, cols);
      if (!of_identity) panels.run(begin, begin + cols);
      if (Invert || keep_all || turn + 1 < slabs) io.put_away(begin, round_up(cols, Shape::panel_width));
    }
  }
  panels.report(finish);
}

}  // namespace myriad::detail
