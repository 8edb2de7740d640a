// Forward and back substitution on right-hand sides in registers. Each group solves its own columns, reading every
// element of the factors once.
#pragma once

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "divisor.hpp"

namespace myriad::detail {

/// Where the swaps of a pivot list bring each of a lane's rows from: row i of PB is row `source[i]` of B.
/// Returns false, and a harmless answer, if the list is not one that getrf could have written.
template <int Rows, class Team>
MYRIAD_INLINE bool trace_swaps(const Team& team, int n, const int* pivots, int (&source)[Rows]) {
  int target[Rows];
  int invalid = 0;
  MYRIAD_UNROLL
  for (int i = 0; i < Rows; ++i) {
    source[i] = team.lane() + i * Team::lanes;
    const int pivot = source[i] < n ? pivots[source[i]] : 1;
    if (pivot < 1 || pivot > n) invalid = 1;
    target[i] = smaller(larger(pivot, 1), n) - 1;
  }
  MYRIAD_UNROLL
  for (int slot = Rows - 1; slot >= 0; --slot) {
    for (int lane = smaller(Team::lanes, n - slot * Team::lanes) - 1; lane >= 0; --lane) {
      const int k = lane + slot * Team::lanes;
      const int other = team.broadcast(target[slot], lane);
      MYRIAD_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const int row = source[i];
        if (row == other) source[i] = k;
        if (row == k) source[i] = other;
      }
    }
  }
  return team.max_in_group(invalid) == 0;
}

/// A lane's rows of op(LU), in any memory. `Lookahead` columns are loaded at a time, to keep loads in flight.
template <class S, int Rows, class Step, int Lookahead, class Team>
class TileSubstitution {
 public:
  /// `row_start(r)` is the address of element (r, 0) of op(LU), and `col_step` the distance to (r, 1).
  template <class RowStart>
  MYRIAD_INLINE TileSubstitution(const Team& team, int n, Op op, RowStart row_start, Step col_step)
      : team_(team), n_(n), op_(op), col_step_(col_step) {
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) row_[i] = row_start(smaller(row(i), n - 1));
  }

  [[nodiscard]] MYRIAD_INLINE int row(int i) const { return team_.lane() + i * Team::lanes; }

  /// Overwrites x with the solution. Returns LAPACK's info; if that is not 0, x is meaningless.
  template <int Cols>
  MYRIAD_INLINE int solve(S (&x)[Rows][Cols]) const {
    Divisor<S> diagonal[Rows];
    int zero_from_end = 0;
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const S pivot = element(i, smaller(row(i), n_ - 1));
      if (is_zero(pivot)) zero_from_end = larger(zero_from_end, n_ - row(i));
      diagonal[i] = Divisor<S>(pivot);
    }
    // The unit triangle comes first in LU, and last in its transpose.
    sweep<true>(x, diagonal, op_ != Op::none);
    sweep<false>(x, diagonal, op_ == Op::none);
    zero_from_end = team_.max_in_group(zero_from_end);
    return zero_from_end == 0 ? 0 : n_ - zero_from_end + 1;
  }

 private:
  [[nodiscard]] MYRIAD_INLINE S element(int i, int col) const {
    return conjugate_if(op_ == Op::adjoint, row_[i][col * col_step_]);
  }

  template <bool Forward, int Cols>
  MYRIAD_INLINE void sweep(S (&x)[Rows][Cols], const Divisor<S> (&diagonal)[Rows], bool divide) const {
    MYRIAD_UNROLL
    for (int done = 0; done < Rows; ++done) {
      const int slot = Forward ? done : Rows - 1 - done;
      const int count = smaller(Team::lanes, n_ - slot * Team::lanes);
      MYRIAD_UNROLL_BY(1)
      for (int first = 0; first < count; first += Lookahead) {
        S column[Lookahead][Rows];
        MYRIAD_UNROLL
        for (int ahead = 0; ahead < Lookahead; ++ahead) {
          const int lane = Forward ? first + ahead : count - 1 - first - ahead;
          load_column<Forward>(slot, lane, first + ahead < count, column[ahead]);
        }
        MYRIAD_UNROLL
        for (int ahead = 0; ahead < Lookahead; ++ahead) {
          if (ahead > 0 && first + ahead >= count) break;
          const int lane = Forward ? first + ahead : count - 1 - first - ahead;
          if (divide && team_.lane() == lane) diagonal[slot].divide_each(x[slot]);
          eliminate<Forward>(slot, lane, column[ahead], x);
        }
      }
    }
  }

  /// The part of a column beyond the diagonal element, which `lane` holds in `slot`; zero for the other rows.
  template <bool Forward>
  MYRIAD_INLINE void load_column(int slot, int lane, bool wanted, S (&column)[Rows]) const {
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const bool beyond = i == slot ? (Forward ? team_.lane() > lane : team_.lane() < lane) : Forward == (i > slot);
      column[i] = wanted && beyond ? element(i, lane + slot * Team::lanes) : S{};
    }
  }

  template <bool Forward, int Cols>
  MYRIAD_INLINE void eliminate(int slot, int lane, const S (&column)[Rows], S (&x)[Rows][Cols]) const {
    MYRIAD_UNROLL
    for (int j = 0; j < Cols; ++j) {
      const S known = team_.broadcast(x[slot][j], lane);
      MYRIAD_UNROLL
      for (int i = 0; i < Rows; ++i) {
        if (Forward ? i >= slot : i <= slot) x[i][j] = subtract_product(x[i][j], column[i], known);
      }
    }
  }

  const Team& team_;
  int n_;
  Op op_;
  Step col_step_;
  const S* row_[Rows];
};

}  // namespace myriad::detail
