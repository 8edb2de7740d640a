// Forward and back substitution on right-hand sides in registers. Each group solves its own columns, reading every
// element of the factors once.
#pragma once

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "determinant.hpp"
#include "divisor.hpp"
#include "root.hpp"

namespace myriad::detail {

/// Where the swaps of a pivot list bring each of a lane's rows from: row i of PB is row `source[i]` of B.
/// An invalid entry swaps nothing. Returns whether all are valid.
template <int Rows, class Team>
MYRIAD_INLINE bool trace_swaps(const Team& team, int n, const int* pivots, int (&source)[Rows]) {
  static_assert(Team::lanes % 4 == 0);
  int target[Rows];
  int invalid = 0;
  MYRIAD_UNROLL
  for (int i = 0; i < Rows; ++i) {
    const int row = team.lane() + i * Team::lanes;
    const int pivot = load_if(row < n, pivots + row);
    if (row < n && !is_valid_pivot(pivot, row, n)) invalid = 1;
    source[i] = target[i] = is_valid_pivot(pivot, row, n) ? pivot - 1 : row;
  }
  // A row is final after its own swap, so only earlier ones matter.
  MYRIAD_UNROLL
  for (int slot = Rows - 1; slot >= 0; --slot) {
    MYRIAD_UNROLL_BY(1)
    for (int end = round_up(smaller(Team::lanes, n - slot * Team::lanes), 4); end > 0; end -= 4) {
      MYRIAD_UNROLL
      for (int back = 1; back <= 4; ++back) {
        const int lane = end - back;
        const int other = team.broadcast(target[slot], lane);
        MYRIAD_UNROLL
        for (int i = slot; i < Rows; ++i) {
          if (source[i] == other && (i > slot || team.lane() > lane)) source[i] = lane + slot * Team::lanes;
        }
      }
    }
  }
  return team.max_in_group(invalid) == 0;
}

/// What getrs stores. Its kernels differ only in the signs of zeros, which must not tell which one a batch took.
template <class S>
MYRIAD_INLINE S solution(bool solved, S value) {
  return select(solved, unsigned_zeros(value), not_a_number<S>());
}

/// Takes the unknowns that `lane` holds in `slot` out of the rows beyond it, in the first `cols` columns of x.
template <bool Forward, class Team, class S, int Rows, int Cols>
MYRIAD_INLINE void eliminate_unknown(const Team& team, int slot, int lane, const S (&multipliers)[Rows],
                                     S (&x)[Rows][Cols], int cols = Cols) {
  MYRIAD_UNROLL
  for (int j = 0; j < Cols; ++j) {
    if (j >= cols) break;
    const S known = team.broadcast(x[slot][j], lane);
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const bool beyond = i == slot ? (Forward ? team.lane() > lane : team.lane() < lane) : Forward == (i > slot);
      if (beyond) x[i][j] = subtract_product(x[i][j], multipliers[i], known);
    }
  }
}

/// A lane's rows of LU, or of its transpose, in memory that it can read at will.
template <class S, int Rows>
class ResidentFactors {
 public:
  using Scalar = S;
  static constexpr int rows = Rows;
  static constexpr bool offers_diagonal = true;
  static constexpr bool is_lu = true;

  /// `row_start(r)` is the address of element (r, 0), and `col_step` the distance to (r, 1).
  template <class Team, class RowStart>
  MYRIAD_INLINE ResidentFactors(const Team& team, int n, RowStart row_start, int col_step) : col_step_(col_step) {
    MYRIAD_UNROLL
    for (int i = 0; i < Rows; ++i) row_[i] = row_start(smaller(team.lane() + i * Team::lanes, n - 1));
  }

  [[nodiscard]] MYRIAD_INLINE S diagonal(int slot, int row) const { return row_[slot][row * col_step_]; }

  /// Calls `read(element)`, where `element(slot, j)` is in column `first + j`.
  template <bool Forward, class Read>
  MYRIAD_INLINE void visit_columns(int first, Read read) const {
    read([&](int slot, int j) { return row_[slot][(first + j) * col_step_]; });
  }

 private:
  int col_step_;
  const S* row_[Rows];
};

/// Takes the columns of `Factors` in order, `Width` at a time: first forward, then back.
template <int Width, class Team, class Factors>
class TileSubstitution {
  using S = typename Factors::Scalar;
  static constexpr int rows = Factors::rows;
  static_assert(Team::lanes % Width == 0);

 public:
  /// For any op but `none`, `factors` is the transpose of LU.
  MYRIAD_INLINE TileSubstitution(const Team& team, int n, Op op, const Factors& factors)
      : team_(team), n_(n), op_(op), factors_(factors) {}

  [[nodiscard]] MYRIAD_INLINE int row(int i) const { return team_.lane() + i * Team::lanes; }

  /// Overwrites x with the solution. Returns LAPACK's info; if that is not 0, x is meaningless.
  /// `LowerTriangular` says that x is a tile with zeros above the diagonal, whose forward steps can be skipped.
  template <bool LowerTriangular = false, int Cols>
  MYRIAD_INLINE int solve(S (&x)[rows][Cols]) const {
    Diagonal diagonal = read_diagonal();
    conjugate_if_adjoint(x);
    // The unit triangle comes first in LU, and last in its transpose.
    sweep<true, LowerTriangular>(x, diagonal, op_ != Op::none || !Factors::is_lu);
    sweep<false, false>(x, diagonal, op_ == Op::none || !Factors::is_lu);
    conjugate_if_adjoint(x);
    const int zero_from_end = team_.max_in_group(diagonal.zero_from_end);
    return zero_from_end == 0 ? 0 : n_ - zero_from_end + 1;
  }

  /// Solves for those of columns `first`, `first + Team::groups`, ... that lie before `end`, `Cols` at most. It reads
  /// every `b(row, col)` before any `put(row, col, solved, value)`. Row i of PB is row `source[i]` of B.
  template <int Cols, class RightSide, class Put>
  MYRIAD_INLINE void solve_columns(const int (&source)[rows], Index first, int end, RightSide b, Put put) const {
    const auto for_each = [&](auto visit) {
      MYRIAD_UNROLL
      for (int e = 0; e < rows * Cols; ++e) {
        const Index col = first + e % Cols * Team::groups;
        if (row(e / Cols) < n_ && col < end) visit(e / Cols, e % Cols, col);
      }
    };
    S x[rows][Cols]{};
    for_each([&](int i, int j, Index col) { x[i][j] = b(op_ == Op::none ? source[i] : row(i), col); });
    const bool solved = solve(x) == 0;
    team_.sync_warp();
    for_each([&](int i, int j, Index col) { put(op_ == Op::none ? row(i) : source[i], col, solved, x[i][j]); });
  }

 private:
  /// A lane's part of it.
  struct Diagonal {
    Divisor<S> divisor[rows];
    int zero_from_end = 0;

    MYRIAD_INLINE void set(int slot, S pivot, int from_end) {
      const bool failed = Factors::is_lu ? is_zero(pivot) : is_failed_root(pivot);
      if (failed) zero_from_end = larger(zero_from_end, from_end);
      divisor[slot] = Divisor<S>(pivot);
    }
  };

  [[nodiscard]] MYRIAD_INLINE Diagonal read_diagonal() const {
    Diagonal diagonal;
    if constexpr (Factors::offers_diagonal) {
      MYRIAD_UNROLL
      for (int i = 0; i < rows; ++i) diagonal.set(i, factors_.diagonal(i, smaller(row(i), n_ - 1)), n_ - row(i));
    }
    return diagonal;
  }

  /// The adjoint system is the conjugate of a transposed one, and x is smaller than the factors.
  template <int Cols>
  MYRIAD_INLINE void conjugate_if_adjoint(S (&x)[rows][Cols]) const {
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      MYRIAD_UNROLL
      for (int j = 0; j < Cols; ++j) x[i][j] = conjugate_if(op_ == Op::adjoint, x[i][j]);
    }
  }

  template <bool Forward, bool LowerTriangular, int Cols>
  MYRIAD_INLINE void sweep(S (&x)[rows][Cols], Diagonal& diagonal, bool divide) const {
    MYRIAD_UNROLL
    for (int done = 0; done < rows; ++done) {
      const int slot = Forward ? done : rows - 1 - done;
      const int count = smaller(Team::lanes, n_ - slot * Team::lanes);
      const int cols = LowerTriangular ? divide_up((slot + 1) * Team::lanes, Team::groups) : Cols;
      MYRIAD_UNROLL_BY(1)
      for (int passed = 0; passed < count; passed += Width) {
        const int first = Forward ? passed : round_up(count, Width) - Width - passed;
        S column[Width][rows];
        factors_.template visit_columns<Forward>(slot * Team::lanes + first, [&](auto element) {
          if constexpr (!Factors::offers_diagonal) {
            const int j = team_.lane() % Width;
            diagonal.set(slot, element(slot, j), team_.lane() == first + j ? n_ - row(slot) : 0);
          }
          MYRIAD_UNROLL
          for (int e = 0; e < Width * rows; ++e) {
            const int i = e % rows;
            if (Forward ? i >= slot : i <= slot) column[e / rows][i] = element(i, e / rows);
          }
        });
        MYRIAD_UNROLL
        for (int step = 0; step < Width; ++step) {
          const int j = Forward ? step : Width - 1 - step;
          if (j > 0 && first + j >= count) continue;
          if (divide && team_.lane() == first + j) diagonal.divisor[slot].divide_each(x[slot]);
          eliminate_unknown<Forward>(team_, slot, first + j, column[j], x, cols);
        }
      }
    }
  }

  const Team& team_;
  int n_;
  Op op_;
  const Factors& factors_;
};

template <int Width, class Team, class Factors>
MYRIAD_INLINE TileSubstitution<Width, Team, Factors> tile_substitution(const Team& team, int n, Op op,
                                                                       const Factors& factors) {
  return {team, n, op, factors};
}

}  // namespace myriad::detail
