// Forward and back substitution on right-hand sides in registers. Each group solves its own columns, reading every
// element of the factors once.
#pragma once

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "determinant.hpp"
#include "divisor.hpp"

namespace myriad::detail {

/// Where the swaps of a pivot list bring each of a lane's rows from: row i of PB is row `source[i]` of B.
/// An invalid entry swaps nothing.
template <int Rows, class Team>
MYRIAD_INLINE void trace_swaps(const Team& team, int n, const int* pivots, int (&source)[Rows]) {
  int target[Rows];
  MYRIAD_UNROLL
  for (int i = 0; i < Rows; ++i) {
    source[i] = team.lane() + i * Team::lanes;
    const int pivot = source[i] < n ? pivots[source[i]] : 0;
    target[i] = is_valid_pivot(pivot, source[i], n) ? pivot - 1 : source[i];
  }
  MYRIAD_UNROLL
  for (int slot = Rows - 1; slot >= 0; --slot) {
    MYRIAD_UNROLL_BY(Rows > 2 ? 1 : 2)
    for (int lane = smaller(Team::lanes, n - slot * Team::lanes) - 1; lane >= 0; --lane) {
      const int k = lane + slot * Team::lanes;
      const int other = team.broadcast(target[slot], lane);
      MYRIAD_UNROLL
      for (int i = slot; i < Rows; ++i) {  // getrf's swaps never reach above their own row
        const int row = source[i];
        if (row == other) source[i] = k;
        if (row == k) source[i] = other;
      }
    }
  }
}

/// A lane's rows of op(LU), in any memory. `Lookahead` columns are loaded at a time, to keep loads in flight.
template <class S, int Rows, class Step, int Lookahead, class Team>
class TileSubstitution {
 public:
  /// `row_start(r)` is the address of element (r, 0) of LU, or for the other ops of its transpose, and `col_step` the
  /// distance to (r, 1).
  template <class RowStart>
  MYRIAD_INLINE TileSubstitution(const Team& team, int n, Op op, RowStart row_start, Step col_step)
      : team_(team), n_(n), op_(op), col_step_(col_step * Step{sizeof(S)}) {
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) row_[i] = row_start(smaller(row(i), n - 1));
  }

  [[nodiscard]] MYRIAD_INLINE int row(int i) const { return team_.lane() + i * Team::lanes; }

  /// Overwrites x with the solution. Returns LAPACK's info; if that is not 0, x is meaningless.
  /// `LowerTriangular` says that x is a tile with zeros above the diagonal, whose forward steps can be skipped.
  template <bool LowerTriangular = false, int Cols>
  MYRIAD_INLINE int solve(S (&x)[Rows][Cols]) const {
    Divisor<S> diagonal[Rows];
    int zero_from_end = 0;
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const S pivot = element(i, smaller(row(i), n_ - 1) * col_step_);
      if (is_zero(pivot)) zero_from_end = larger(zero_from_end, n_ - row(i));
      diagonal[i] = Divisor<S>(pivot);
    }
    conjugate_if_adjoint(x);
    // The unit triangle comes first in LU, and last in its transpose.
    sweep<true, LowerTriangular>(x, diagonal, op_ != Op::none);
    sweep<false, false>(x, diagonal, op_ == Op::none);
    conjugate_if_adjoint(x);
    zero_from_end = team_.max_in_group(zero_from_end);
    return zero_from_end == 0 ? 0 : n_ - zero_from_end + 1;
  }

 private:
  [[nodiscard]] MYRIAD_INLINE S element(int i, Step offset) const {
    return *reinterpret_cast<const S*>(reinterpret_cast<const char*>(row_[i]) + offset);
  }

  /// The adjoint system is the conjugate of a transposed one, and x is smaller than the factors.
  template <int Cols>
  MYRIAD_INLINE void conjugate_if_adjoint(S (&x)[Rows][Cols]) const {
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) {
      MYRIAD_UNROLL
      for (int j = 0; j < Cols; ++j) x[i][j] = conjugate_if(op_ == Op::adjoint, x[i][j]);
    }
  }

  template <bool Forward, bool LowerTriangular, int Cols>
  MYRIAD_INLINE void sweep(S (&x)[Rows][Cols], const Divisor<S> (&diagonal)[Rows], bool divide) const {
    MYRIAD_UNROLL
    for (int done = 0; done < Rows; ++done) {
      const int slot = Forward ? done : Rows - 1 - done;
      const int count = smaller(Team::lanes, n_ - slot * Team::lanes);
      const Step advance = Forward ? col_step_ : -col_step_;
      Step offset = (slot * Team::lanes + (Forward ? 0 : count - 1)) * col_step_;
      MYRIAD_UNROLL_BY(1)
      for (int first = 0; first < count; first += Lookahead) {
        S column[Lookahead][Rows];
        MYRIAD_UNROLL
        for (int ahead = 0; ahead < Lookahead; ++ahead) {
          const int lane = Forward ? first + ahead : count - 1 - first - ahead;
          load_column<Forward>(slot, lane, offset, first + ahead < count, column[ahead]);
          offset += advance;
        }
        MYRIAD_UNROLL
        for (int ahead = 0; ahead < Lookahead; ++ahead) {
          if (ahead > 0 && first + ahead >= count) break;
          const int lane = Forward ? first + ahead : count - 1 - first - ahead;
          if (divide && team_.lane() == lane) diagonal[slot].divide_each(x[slot]);
          const int cols = LowerTriangular ? divide_up((slot + 1) * Team::lanes, Team::groups) : Cols;
          eliminate<Forward>(slot, lane, column[ahead], x, cols);
        }
      }
    }
  }

  /// The part of a column beyond the diagonal element, which `lane` holds in `slot`; zero for the other rows.
  template <bool Forward>
  MYRIAD_INLINE void load_column(int slot, int lane, Step offset, bool wanted, S (&column)[Rows]) const {
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const bool beyond = i == slot ? (Forward ? team_.lane() > lane : team_.lane() < lane) : Forward == (i > slot);
      column[i] = wanted && beyond ? element(i, offset) : S{};
    }
  }

  template <bool Forward, int Cols>
  MYRIAD_INLINE void eliminate(int slot, int lane, const S (&column)[Rows], S (&x)[Rows][Cols], int cols) const {
    MYRIAD_UNROLL
    for (int j = 0; j < Cols; ++j) {
      if (j >= cols) break;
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
  /// In bytes, which saves a shift in every 64-bit address.
  Step col_step_;
  const S* row_[Rows];
};

}  // namespace myriad::detail
