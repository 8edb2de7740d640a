// Sums along the rows or columns of a matrix in memory, by a team of any size.
#pragma once

#include <type_traits>

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "team.hpp"

namespace myriad::detail {

/// Several sums that are formed side by side.
template <class Value, int Count>
struct Sums {
  Value at[Count];

  template <class Team>
  MYRIAD_INLINE void merge(const Team& team, int mask) {
    MYRIAD_UNROLL
    for (Value& own : at) own = add(own, team.exchange(own, mask));
  }
};

/// Calls `take(sum, element, at)` for each element of the first `lines` rows of `a`, and in one thread
/// `finish(line, sum)` for each row. With four lanes to a row, a warp reads whole sectors in either layout; the
/// smallest teams have rows so short that one lane does.
template <class Sum, int MostLanes = 0, class Team, class S, class Take, class Finish>
MYRIAD_INLINE void sum_lines(const Team& team, Matrix<S> a, int lines, int length, Take take, Finish finish) {
  constexpr int lanes = MostLanes != 0 ? smaller(MostLanes, Team::size) : Team::size > 4 ? 4 : 1;
  constexpr int together = Team::size == 1 ? 1 : sizeof(Sum) > 32 ? 2 : Team::size == 4 || sizeof(S) > 8 ? 4 : 8;
  const int lane = team.rank() % lanes;
  MYRIAD_UNROLL_BY(1)
  for (Index first = 0; first < lines; first += Team::size / lanes) {
    const auto line = static_cast<int>(smaller<Index>(lines, first + team.rank() / lanes));
    const int steps = line < lines ? divide_up(larger(0, length - lane), lanes) : 0;
    Sum sum{};
    MYRIAD_UNROLL_BY(1)
    for (int left = steps; left > 0; left -= together) {
      const int at = lane + (steps - left) * lanes;
      std::remove_const_t<S> elements[together];
      load_row(elements, Matrix<S>{&a(line, at), 0, lanes * a.col_step}, left);
      MYRIAD_UNROLL
      for (int e = 0; e < together; ++e) {
        if (e < left) take(sum, elements[e], at + e * lanes);
      }
    }
    MYRIAD_UNROLL
    for (int mask = 1; mask < lanes; mask *= 2) sum.merge(team, mask);
    if (line < lines && lane == 0) finish(line, sum);
  }
}

/// Memory that a whole team can reach, for `combine_in_team`.
template <int TeamSize>
struct TeamValues {
  double of_warp[divide_up(TeamSize, warp_size)];
};

/// Gives rank 0 the combination of every thread's value.
template <class Team, class Combine>
MYRIAD_INLINE double combine_in_team(const Team& team, TeamValues<Team::size>& values, double own, Combine combine) {
  MYRIAD_UNROLL
  for (int mask = 1; mask < smaller(Team::size, warp_size); mask *= 2) own = combine(own, team.exchange(own, mask));
  if constexpr (Team::spans_warps) {
    if (team.lane() == 0) values.of_warp[team.group()] = own;
    team.sync();
    MYRIAD_UNROLL_BY(1)
    for (int warp = 1; team.rank() == 0 && warp < Team::groups; ++warp) own = combine(own, values.of_warp[warp]);
  }
  return own;
}

/// The larger in magnitude, or NaN if either is.
template <class R>
MYRIAD_INLINE R dominant(R a, R b) {
  return magnitude(a) < magnitude(b) ? b : a;
}

}  // namespace myriad::detail
