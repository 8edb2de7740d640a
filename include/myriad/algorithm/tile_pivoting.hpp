// LAPACK's choice of pivots and its swap list, for rows that stay in their registers.
#pragma once

#include <climits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "team.hpp"

namespace myriad::detail {

/// How many bits tell `count` things apart.
MYRIAD_INLINE constexpr int bits_for(int count) {
  int bits = 0;
  while (1 << bits < count) ++bits;
  return bits;
}

struct ChosenRow {
  int row;
  /// Where the swaps so far would have put it.
  int position;
};

/// A lane's rows, one in each slot. Every group of a team keeps the same record.
template <class Shape, class Team>
class RowOrder {
  static constexpr int row_bits = larger(7, bits_for(Shape::capacity));
  static constexpr int row_mask = (1 << row_bits) - 1;
  static_assert(2 * row_bits < 32);

 public:
  static constexpr int rows = Shape::rows;

  MYRIAD_INLINE RowOrder(const Team& team, int n) : RowOrder(team, n, [](int own_row) { return own_row; }) {}

  /// For a team that holds only some rows of the matrix. Its row r starts at `position_of(r)`.
  template <class PositionOf>
  MYRIAD_INLINE RowOrder(const Team& team, int n, PositionOf position_of) : team_(team) {
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      position_[i] = position_of(row(i));
      tag_[i] = position_[i] < n ? row(i) : INT_MIN;
    }
  }

  [[nodiscard]] MYRIAD_INLINE int row(int slot) const { return team_.lane() + slot * Shape::lanes; }
  [[nodiscard]] MYRIAD_INLINE bool is_active(int slot) const { return tag_[slot] >= 0; }

  /// Where the swaps so far have put an active row.
  [[nodiscard]] MYRIAD_INLINE int position(int slot) const { return position_[slot]; }
  /// The step whose pivot a retired row was; 0 for padding.
  [[nodiscard]] MYRIAD_INLINE int step(int slot) const { return tag_[slot] & row_mask; }
  /// Where a retired row stood when it was chosen: LAPACK's pivot index for its step, less one.
  [[nodiscard]] MYRIAD_INLINE int swapped_from(int slot) const { return tag_[slot] >> row_bits & row_mask; }

  /// Once all n steps are done: calls `visit(row, step, swapped_from)` for the lane's rows.
  template <class Visit>
  MYRIAD_INLINE void for_each_retired(int n, Visit visit) const {
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      if (row(i) < n) visit(row(i), step(i), swapped_from(i));
    }
  }

  MYRIAD_INLINE static int lane_of(int any_row) { return any_row & (Shape::lanes - 1); }

  template <class Value>
  MYRIAD_INLINE static Value in_slot_of(int any_row, const Value (&values)[rows]) {
    Value value = values[0];
    MYRIAD_UNROLL
    for (int i = 1; i < rows; ++i) value = any_row >= i * Shape::lanes ? values[i] : value;
    return value;
  }

  /// The pivot row of the column held by the group that `owns` it; its whole warp takes part.
  /// One reduction over the leading digits settles all but near-ties.
  template <class S>
  [[nodiscard]] MYRIAD_INLINE int choose(const S (&column)[rows], bool owns) const {
    int key[rows];
    make_keys(column, key);
    const int best = largest_key(key, owns, 0);
    return is_contested(key, owns, best) ? choose_exactly(column, owns) : best & row_mask;
  }

  /// `choose` for a team of one group, without a branch. Sets `doubt` in some lane if it may be wrong.
  template <class S>
  [[nodiscard]] MYRIAD_INLINE int guess(const S (&column)[rows], bool& doubt) const {
    int key[rows];
    make_keys(column, key);
    const int best = largest_key(key, true, 0);
    doubt |= has_rival_in_lane(key, best);
    return best & row_mask;
  }

  template <class S>
  [[nodiscard]] MYRIAD_INLINE int choose_exactly(const S (&column)[rows], bool owns = true) const {
    return best_in_warp(best_in_lane(column, owns)) & row_mask;
  }

  [[nodiscard]] MYRIAD_INLINE int position_in_slot_of(int any_row) const { return in_slot_of(any_row, position_); }

  MYRIAD_INLINE void retire(int k, ChosenRow chosen) {
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      if (position_[i] == k) position_[i] = chosen.position;
      if (tag_[i] == chosen.row) tag_[i] = INT_MIN | chosen.position << row_bits | k;
    }
  }

 private:
  template <class S>
  MYRIAD_INLINE void make_keys(const S (&column)[rows], int (&key)[rows]) const {
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) key[i] = (leading_bits(column[i]) & ~row_mask) | tag_[i];
  }

  MYRIAD_INLINE static bool has_rival_in_lane(const int (&key)[rows], int best) {
    // The difference wraps round, except for the best itself.
    unsigned closest = 0;
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i)
      closest = larger(closest, static_cast<unsigned>(key[i]) - static_cast<unsigned>(best));
    return closest > ~unsigned{row_mask};
  }

  [[nodiscard]] MYRIAD_INLINE int largest_key(const int (&key)[rows], bool owns, int flipped_bits) const {
    int best = key[0] ^ flipped_bits;
    MYRIAD_UNROLL
    for (int i = 1; i < rows; ++i) best = larger(best, key[i] ^ flipped_bits);
    return team_.max_in_warp(Shape::lanes == warp_size || owns ? best : INT_MIN) ^ flipped_bits;
  }

  /// Whether another row has the leading digits of the best. The answer is the same throughout a warp.
  [[nodiscard]] MYRIAD_INLINE bool is_contested(const int (&key)[rows], bool owns, int best) const {
    if constexpr (Team::size >= warp_size) {
      // A second reduction that prefers the other end of a tie runs alongside the first; a vote would follow it.
      return largest_key(key, owns, row_mask) != best;
    } else {
      return team_.any_in_warp(owns && has_rival_in_lane(key, best));
    }
  }

  template <class Magnitude>
  struct Candidate {
    Magnitude magnitude;
    /// Higher for a lower position, with the row in the last bits; negative for no row.
    int order;
  };

  template <class S>
  [[nodiscard]] MYRIAD_INLINE auto best_in_lane(const S (&column)[rows], bool owns) const {
    Candidate<decltype(magnitude(S{}))> best{0, -1};
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const auto size = magnitude(column[i]);
      const int order = ((INT_MAX >> row_bits) - position_[i]) << row_bits | row(i);
      const bool better = size > best.magnitude || (size == best.magnitude && order > best.order);
      if (owns && is_active(i) && better) best = {size, order};
    }
    return best;
  }

  /// Lanes drop out as they fall behind, on the high bits first.
  template <class Magnitude>
  [[nodiscard]] MYRIAD_INLINE int best_in_warp(Candidate<Magnitude> own) const {
    constexpr int digit_bits = 21;
    MYRIAD_UNROLL_BY(1)
    for (int shift = sizeof(Magnitude) == 8 ? 2 * digit_bits : digit_bits; shift >= 0; shift -= digit_bits) {
      const int digit = own.order < 0 ? -1 : static_cast<int>(own.magnitude >> shift & ((1U << digit_bits) - 1));
      if (digit != team_.max_in_warp(digit)) own.order = -1;
    }
    return team_.max_in_warp(own.order);
  }

  Team team_;
  /// An active row's number. Negative once it has retired, so that it never wins again.
  int tag_[rows];
  int position_[rows];
};

}  // namespace myriad::detail
