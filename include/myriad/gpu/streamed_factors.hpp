// Brings factors from global memory to a substitution a few columns at a time, one step ahead of it.
#pragma once

#include "../algorithm/arithmetic.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"

namespace myriad::detail::gpu {

template <class S, class Shape>
struct FactorWindow {
  /// In a transposed matrix, each row of the window is one or two sectors.
  static constexpr int width = smaller(Shape::lanes, (Shape::rows > 4 ? 32 : 64) / int{sizeof(S)});
  /// The padding spreads the columns, and the teams of a warp, over the banks.
  static constexpr int ld = Shape::rows * Shape::lanes + smaller(Shape::lanes, 128 / int{sizeof(S)}) / width;

  S at[width * ld];
};

/// Stands in for `ResidentFactors`; or, if `Mirrored`, for `CholeskyFactors`, and then reads nothing above the
/// diagonal. Neighbouring lanes read neighbouring addresses in either layout.
template <class S, class Shape, class Team, bool Mirrored = false>
class StreamedFactors {
  using Window = FactorWindow<S, Shape>;
  static constexpr int width = Window::width;

 public:
  using Scalar = S;
  static constexpr int rows = Shape::rows;
  /// Read ahead, the diagonal would cost a sector for each element, twice.
  static constexpr bool offers_diagonal = false;
  static constexpr bool is_lu = !Mirrored;

  MYRIAD_INLINE StreamedFactors(const Team& team, Window& window, int n, Matrix<const S> factors)
      : team_(team), window_(window), n_(n), factors_(factors) {
    fetch<true>(0, 0, n);
  }

  template <bool Forward, class Read>
  MYRIAD_INLINE void visit_columns(int first, Read read) const {
    team_.threads().finish_copies();
    team_.sync();
    read([&](int slot, int j) {
      return conjugate_if(Mirrored && !Forward, window_.at[team_.lane() + slot * Team::lanes + j * Window::ld]);
    });
    team_.sync();
    if constexpr (!Forward) {
      if (first > 0) fetch<false>(first - width, 0, first);
    } else if (first + width < n_) {
      // The last columns of LU come whole, and stay for the way back.
      fetch<true>(first + width, Mirrored || first + 2 * width < n_ ? first + width : 0, n_);
    } else if constexpr (Mirrored) {
      fetch<false>(first, 0, n_);
    }
  }

 private:
  /// Rows `begin` to `end - 1` of the columns from `first`.
  template <bool Forward>
  MYRIAD_INLINE void fetch(int first, int begin, int end) const {
    const Matrix<const S> from = Mirrored && !Forward ? factors_.transposed() : factors_;
    if (from.row_step == 1) {
      MYRIAD_UNROLL_BY(1)
      for (int row = begin + team_.lane(); row < end; row += Team::lanes) {
        copy<Forward, 0, 1>(from, row, first, 0, smaller(width, n_ - first), [](int) { return false; });
      }
    } else if (const int col = team_.lane() % width; first + col < n_) {
      // The next columns of a transposed matrix share its cache lines, but at either end of a triangle's row the rest
      // of the line would be evicted before its turn came.
      constexpr int rows_apart = Team::lanes / width;
      const int row = begin + team_.lane() / width;
      const bool inner = first > 0 && first + width < n_;
      copy<Forward, rows_apart, 0>(from, row, first, col, (end - row + rows_apart - 1) / rows_apart, [&](int done) {
        return inner && static_cast<unsigned>(row + done * rows_apart - first) >= width;
      });
    }
  }

  /// `count` elements along a row or down a column of the window.
  template <bool Forward, int RowsApart, int ColsApart, class WantsLine>
  MYRIAD_INLINE void copy(Matrix<const S> from, int row, int first, int col, int count, WantsLine wants_line) const {
    Cursor<const S> elements(&from(row, first + col), RowsApart * from.row_step + ColsApart * from.col_step);
    S* const corner = &window_.at[row + col * Window::ld];
    MYRIAD_UNROLL_BY(4)
    for (int done = 0; done < count; ++done) {
      const S* const element = elements.next();
      S* const to = corner + done * (RowsApart + ColsApart * Window::ld);
      const int below_diagonal = row - first - col + done * (RowsApart - ColsApart);
      if (Mirrored && (Forward ? below_diagonal < 0 : below_diagonal > 0)) continue;
      if (wants_line(done)) {
        team_.threads().template start_copy<true>(to, element);
      } else {
        team_.threads().start_copy(to, element);
      }
    }
  }

  const Team& team_;
  Window& window_;
  int n_;
  Matrix<const S> factors_;
};

}  // namespace myriad::detail::gpu
