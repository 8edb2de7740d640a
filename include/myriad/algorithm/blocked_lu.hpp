// LU factorisation and substitution for a matrix of any size that stays in memory.
// Each function expects its inputs to be visible to the whole team, and leaves its outputs so.
#pragma once

#include <cstdint>

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "divisor.hpp"
#include "product.hpp"

namespace myriad::detail {

/// One thread factors a panel without vector instructions, so its panels are narrow.
inline constexpr int host_panel_width = 4;
template <class S, class Team>
inline constexpr int panel_width = Team::size == 1 ? host_panel_width
                                   : is_complex<S> ? 8
                                                   : 16;

/// A loop of at most a panel's width, unrolled so that it can index registers.
template <class S, class Team, class Body>
MYRIAD_INLINE void for_each_in_panel(int count, Body body) {
  unrolled<panel_width<S, Team>>([&](int i) {
    if (i < count) body(i);
  });
}

struct PivotCandidate {
  std::uint64_t magnitude;
  Index row;

  [[nodiscard]] MYRIAD_INLINE PivotCandidate or_better(PivotCandidate other) const {
    return other.magnitude > magnitude || (other.magnitude == magnitude && other.row < row) ? other : *this;
  }
};

/// Memory that a whole team can reach, for the pivot search.
template <int Groups>
struct PivotSearch {
  PivotCandidate best[Groups];
};

template <class Team, class S>
MYRIAD_INLINE int find_pivot(const Team& team, PivotSearch<Team::groups>& search, int n, Matrix<S> a, int k) {
  PivotCandidate best{0, k};
  for (int i = k + team.rank(); i < n; i += Team::size) {
    const std::uint64_t size = magnitude(a(i, k));
    best = {larger(size, best.magnitude), size > best.magnitude ? i : best.row};
  }
  MYRIAD_UNROLL
  for (int mask = 1; mask < Team::lanes; mask *= 2) best = best.or_better(team.exchange(best, mask));
  if (team.lane() == 0) search.best[team.group()] = best;
  team.sync();
  for (const PivotCandidate& other : search.best) best = best.or_better(other);
  return static_cast<int>(best.row);
}

/// Applies swaps `first` to `last - 1` of a pivot list to the rows of `a`, or undoes them.
template <class Team, class S>
MYRIAD_INLINE void swap_rows(const Team& team, Matrix<S> a, int cols, const int* pivots, int first, int last,
                             bool undo = false) {
  for (Index j = team.rank(); j < cols; j += Team::size) {
    for (int step = first; step < last; ++step) {
      const int k = undo ? first + last - 1 - step : step;
      swap_if(true, a(k, j), a(pivots[k] - 1, j));
    }
  }
  team.sync();
}

/// Factors columns `first` to `last - 1`, swapping rows within those columns only.
template <class Team, class S>
MYRIAD_INLINE void factor_panel(const Team& team, PivotSearch<Team::groups>& search, int n, Matrix<S> a, int* pivots,
                                int first, int last) {
  for (int k = first; k < last; ++k) {
    const int chosen = find_pivot(team, search, n, a, k);
    if (team.rank() == 0) pivots[k] = chosen + 1;
    for (int j = first + team.rank(); j < last; j += Team::size) swap_if(true, a(k, j), a(chosen, j));
    team.sync();

    const Divisor<S> pivot(a(k, k));
    for (int i = k + 1 + team.rank(); i < n; i += Team::size) {
      // All loads come before the first store, so that they overlap.
      S row[panel_width<S, Team>]{};
      const S multiplier = pivot.divide(a(i, k));
      for_each_in_panel<S, Team>(
          last - k - 1, [&](int j) { row[j] = subtract_product(a(i, k + 1 + j), multiplier, a(k, k + 1 + j)); });
      for_each_in_panel<S, Team>(last - k - 1, [&](int j) { a(i, k + 1 + j) = row[j]; });
      a(i, k) = multiplier;
    }
    team.sync();
  }
}

/// One block step of forward substitution with the lower triangle `t` of `rows` rows: solves for the first `width`
/// rows of b, and eliminates them from the rest.
template <class Team, class S>
MYRIAD_INLINE void substitute_panel(const Team& team, int rows, int width, Factor<S> t, bool unit_diagonal, Matrix<S> b,
                                    int cols) {
#ifndef __CUDA_ARCH__
  if constexpr (Team::size == 1) {
    if (Team::Hardware::substitute_in_vectors(rows, width, t, unit_diagonal, b, cols)) return;
  }
#endif
  for (Index j = team.rank(); j < cols; j += Team::size) {
    // The unknowns move up one place at every step, so that the loop need not be unrolled.
    S x[panel_width<S, Team> + 1]{};
    for_each_in_panel<S, Team>(width, [&](int i) { x[i] = b(i, j); });
    MYRIAD_UNROLL_BY(1)
    for (int k = 0; k < width; ++k) {
      const S known = unit_diagonal ? x[0] : Divisor<S>(t(k, k)).divide(x[0]);
      for_each_in_panel<S, Team>(width - k - 1,
                                 [&](int i) { x[i] = subtract_product(x[i + 1], t(k + 1 + i, k), known); });
      b(k, j) = known;
    }
  }
  team.sync();
  if (rows > width) update(team, rows - width, cols, width, t.from(width, 0), {b.as_const()}, b.from(width, 0));
  team.sync();
}

template <class Team, class S>
MYRIAD_INLINE void factor_in_memory(const Team& team, PivotSearch<Team::groups>& search, int n, Matrix<S> a,
                                    int* pivots) {
  for (int first = 0; first < n; first += panel_width<S, Team>) {
    const int last = smaller(n, first + panel_width<S, Team>);
    factor_panel(team, search, n, a, pivots, first, last);
    swap_rows(team, a, first, pivots, first, last);
    if (last == n) break;
    swap_rows(team, a.from(0, last), n - last, pivots, first, last);
    substitute_panel(team, n - first, last - first, Factor<S>{a.from(first, first).as_const()}, true,
                     a.from(first, last), n - last);
  }
}

/// Overwrites b with the solution of op(A) x = b, for n > 0.
template <class Team, class S>
MYRIAD_INLINE void substitute_in_memory(const Team& team, int n, Op op, Matrix<const S> lu, const int* pivots,
                                        Matrix<S> b, int cols) {
  const bool transposed = op != Op::none;
  if (!transposed) swap_rows(team, b, cols, pivots, 0, n);
  Factor<S> triangle{transposed ? lu.transposed() : lu, op == Op::adjoint};
  MYRIAD_UNROLL_BY(1)
  for (int pass = 0; pass < 2; ++pass) {
    // The unit triangle comes first in LU, and last in its transpose.
    const bool unit_diagonal = transposed == (pass == 1);
    for (int k = 0; k < n; k += panel_width<S, Team>) {
      substitute_panel(team, n - k, smaller(panel_width<S, Team>, n - k), triangle.from(k, k), unit_diagonal,
                       b.from(k, 0), cols);
    }
    // Back substitution is forward substitution with everything in reverse order.
    triangle.matrix = triangle.matrix.reversed(n);
    b = b.rows_reversed(n);
  }
  if (transposed) swap_rows(team, b, cols, pivots, 0, n, true);
}

}  // namespace myriad::detail
