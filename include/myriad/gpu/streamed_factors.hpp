// Brings LU factors from global memory to a substitution a few columns at a time, one step ahead of it.
#pragma once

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

/// Stands in for `ResidentFactors`. Neighbouring lanes read neighbouring addresses in either layout.
template <class S, class Shape, class Team>
class StreamedFactors {
  using Window = FactorWindow<S, Shape>;
  static constexpr int width = Window::width;

 public:
  using Scalar = S;
  static constexpr int rows = Shape::rows;
  /// Read ahead, the diagonal would cost a sector for each element, twice.
  static constexpr bool offers_diagonal = false;
  static constexpr bool has_unit_triangle = true;

  MYRIAD_INLINE StreamedFactors(const Team& team, Window& window, int n, Matrix<const S> lu)
      : team_(team), window_(window), n_(n), lu_(lu) {
    fetch(0, 0, n);
  }

  template <bool Forward, class Read>
  MYRIAD_INLINE void visit_columns(int first, Read read) const {
    team_.threads().finish_copies();
    team_.sync();
    read([&](int slot, int j) { return window_.at[team_.lane() + slot * Team::lanes + j * Window::ld]; });
    team_.sync();
    // The last columns come whole, and stay for the way back.
    if (Forward && first + width < n_) fetch(first + width, first + 2 * width < n_ ? first + width : 0, n_);
    if (!Forward && first > 0) fetch(first - width, 0, first);
  }

 private:
  /// Rows `begin` to `end - 1` of the columns from `first`.
  MYRIAD_INLINE void fetch(int first, int begin, int end) const {
    if (lu_.row_step == 1) {
      MYRIAD_UNROLL_BY(1)
      for (int row = begin + team_.lane(); row < end; row += Team::lanes) {
        copy<Window::ld>(row, first, 0, lu_.col_step, smaller(width, n_ - first), [](int) { return false; });
      }
    } else if (const int col = team_.lane() % width; first + col < n_) {
      // The next columns of a transposed matrix share its cache lines, but at either end of a triangle's row the rest
      // of the line would be evicted before its turn came.
      constexpr int rows_apart = Team::lanes / width;
      const int row = begin + team_.lane() / width;
      const bool inner = first > 0 && first + width < n_;
      copy<rows_apart>(
          row, first, col, rows_apart * lu_.row_step, (end - row + rows_apart - 1) / rows_apart,
          [&](int done) { return inner && static_cast<unsigned>(row + done * rows_apart - first) >= width; });
    }
  }

  /// `count` elements along a row or down a column of the window.
  template <int WindowStep, class WantsLine>
  MYRIAD_INLINE void copy(int row, int first, int col, Index step, int count, WantsLine wants_line) const {
    Cursor<const S> from(&lu_(row, first + col), step);
    S* const to = &window_.at[row + col * Window::ld];
    MYRIAD_UNROLL_BY(4)
    for (int done = 0; done < count; ++done) {
      const S* const element = from.next();
      if (wants_line(done)) {
        team_.threads().template start_copy<true>(to + done * WindowStep, element);
      } else {
        team_.threads().start_copy(to + done * WindowStep, element);
      }
    }
  }

  const Team& team_;
  Window& window_;
  int n_;
  Matrix<const S> lu_;
};

}  // namespace myriad::detail::gpu
