// LU factorisation of a few columns that stay in memory, by a team of any size.
#pragma once

#include <cstdint>

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "divisor.hpp"

namespace myriad::detail {

/// A loop of at most `Width` turns, unrolled so that it can index registers.
template <int Width, class Body>
MYRIAD_INLINE void for_each_in_panel(int count, Body body) {
  unrolled<Width>([&](int i) {
    if (i < count) body(i);
  });
}

struct PivotCandidate {
  std::uint64_t magnitude;
  int row;

  [[nodiscard]] MYRIAD_INLINE PivotCandidate or_better(PivotCandidate other) const {
    return other.magnitude > magnitude || (other.magnitude == magnitude && other.row < row) ? other : *this;
  }

  /// The best that any of `Lanes` neighbouring lanes has.
  template <int Lanes, class Team>
  [[nodiscard]] MYRIAD_INLINE PivotCandidate among(const Team& team) const {
    PivotCandidate best = *this;
    MYRIAD_UNROLL
    for (int mask = 1; mask < Lanes; mask *= 2) {
      best = best.or_better({team.exchange(best.magnitude, mask), team.exchange(best.row, mask)});
    }
    return best;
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
  best = best.among<Team::lanes>(team);
  if (team.lane() == 0) search.best[team.group()] = best;
  team.sync();
  for (const PivotCandidate& other : search.best) best = best.or_better(other);
  return best.row;
}

/// Factors columns `first` to `last - 1` of n rows, swapping rows within those columns only. They are visible to
/// the team before and after.
template <int Width, class Team, class S>
MYRIAD_INLINE void factor_panel(const Team& team, PivotSearch<Team::groups>& search, int n, Matrix<S> a, int* pivots,
                                int first, int last) {
  for (int k = first; k < last; ++k) {
    const int chosen = find_pivot(team, search, n, a, k);
    if (team.rank() == 0) pivots[k] = chosen + 1;
    for (int j = first + team.rank(); j < last; j += Team::size) swap_values(a(k, j), a(chosen, j));
    team.sync();

    const Divisor<S> pivot(a(k, k));
    for (int i = k + 1 + team.rank(); i < n; i += Team::size) {
      // All loads come before the first store, so that they overlap.
      S row[Width]{};
      const S multiplier = pivot.divide(a(i, k));
      for_each_in_panel<Width>(last - k - 1,
                               [&](int j) { row[j] = subtract_product(a(i, k + 1 + j), multiplier, a(k, k + 1 + j)); });
      for_each_in_panel<Width>(last - k - 1, [&](int j) { a(i, k + 1 + j) = row[j]; });
      a(i, k) = multiplier;
    }
    team.sync();
  }
}

}  // namespace myriad::detail
