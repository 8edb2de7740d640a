// Forward and back substitution in panels, for a team of whole warps and many right-hand sides in memory.
// Each element of the factors is read once.
#pragma once

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "divisor.hpp"
#include "panel_update.hpp"
#include "team.hpp"

namespace myriad::detail {

template <class S, class Shape>
struct SubstitutionExchange {
  PivotRows<S, Shape> known;
  /// A panel's diagonal block, by step and by the step that solves the row.
  alignas(16) S triangle[Shape::panel_width][Shape::panel_width];
  S reciprocal[Shape::panel_width];
  S diagonal[Shape::capacity];
};

template <class S, class Shape, class Team>
class PanelSubstitution {
  static constexpr int width = Shape::panel_width;
  static constexpr int height = width;
  static constexpr int strip = PivotRows<S, Shape>::strip;
  static constexpr int ld = Shape::template ld<S>;

 public:
  /// `lu` is the factors, or if `transposed` their transpose. The exchange holds their diagonal, visible to the team.
  MYRIAD_INLINE PanelSubstitution(const Team& team, SubstitutionExchange<S, Shape>& exchange, int n, Matrix<const S> lu,
                                  bool transposed)
      : team_(team), exchange_(exchange), n_(n), lu_(lu), transposed_(transposed) {}

  /// Overwrites `cols` columns of x, whose rows of padding are zero. Work on the zeros of a `lower_triangular` x is
  /// skipped.
  MYRIAD_INLINE void solve(S* x, int cols, bool lower_triangular) const {
    bool extraordinary = false;
    for (int k = team_.lane(); k < n_; k += warp_size) {
      extraordinary |= !Divisor<S>(exchange_.diagonal[k]).is_ordinary();
    }
    extraordinary = team_.any_in_warp(extraordinary);

    fetch_triangle(span_of(0));
    MYRIAD_UNROLL_BY(1)
    for (int turn = 0; turn < 2 * panels_in_sweep(); ++turn) {
      const Span span = span_of(turn);
      const int count = span.forward && lower_triangular ? smaller(cols, span.first + width) : cols;
      // Warps that outnumber the blocks of rows share out their columns.
      const int blocks = larger(1, divide_up(span.end_row - span.first_row, height));
      const int shares = larger(1, Team::groups / blocks);
      const int share = team_.group() / blocks;
      const int top = share < shares && share * strip < count ? span.first_row + team_.group() % blocks * height : n_;

      RowUpdate<S, Shape, typename Team::Hardware, height> update(team_.threads());
      const auto load = [&](int first_row) {
        const Matrix<const S> panel{&lu_(first_row, span.column(0)), lu_.row_step,
                                    span.forward ? lu_.col_step : -lu_.col_step};
        update.load(first_row, panel,
                    [&](int i, int step) { return first_row + i < span.end_row && span.column(step) < n_; });
      };
      load(top);  // these arrive while the triangle is solved
      team_.threads().finish_copies();
      team_.sync();
      MYRIAD_UNROLL_BY(1)
      for (int j = team_.rank(); j < count; j += Team::size) {
        if (extraordinary && span.divides) {
          substitute_carefully(span, j, x + j * ld);
        } else {
          substitute(span, j, x + j * ld);
        }
      }
      team_.sync();
      if (turn + 1 < 2 * panels_in_sweep()) fetch_triangle(span_of(turn + 1));
      MYRIAD_UNROLL_BY(1)
      for (int first_row = top; first_row < span.end_row; first_row += Team::groups * height) {
        if (Team::groups * height < Shape::capacity - width && first_row > top) load(first_row);
        update.apply(exchange_.known, share * strip, count, [&](int j) { return x + j * ld; }, shares * strip);
      }
    }
    team_.sync();
  }

 private:
  /// A panel's columns of the factors, and the rows beyond its diagonal block.
  struct Span {
    bool forward, divides;
    int first, first_row, end_row;

    [[nodiscard]] MYRIAD_INLINE int column(int step) const { return first + (forward ? step : width - 1 - step); }
  };

  [[nodiscard]] MYRIAD_INLINE int panels_in_sweep() const { return divide_up(n_, width); }

  [[nodiscard]] MYRIAD_INLINE Span span_of(int turn) const {
    const bool forward = turn < panels_in_sweep();
    const int first = (forward ? turn : 2 * panels_in_sweep() - 1 - turn) * width;
    // The unit triangle comes first in LU, and last in its transpose.
    return {forward, forward == transposed_, first, forward ? first + width : 0, forward ? n_ : first};
  }

  MYRIAD_INLINE void fetch_triangle(const Span& span) const {
    if (team_.rank() < width) {
      const int k = span.column(team_.rank());
      exchange_.reciprocal[team_.rank()] = k < n_ ? reciprocal(exchange_.diagonal[k]) : S{};
    }
    MYRIAD_UNROLL_BY(1)
    for (int e = team_.rank(); e < width * width; e += Team::size) {
      const int row = span.column(e % width);
      const int col = span.column(e / width);
      S* const to = &exchange_.triangle[e / width][e % width];
      if (row < n_ && col < n_) {
        team_.threads().start_copy(to, &lu_(row, col));
      } else {
        *to = S{};
      }
    }
  }

  /// Solves for a panel's rows of column j.
  MYRIAD_INLINE void substitute(const Span& span, int j, S* column) const {
    S entries[width];
    exchange_.known.substitute(
        j, entries, [&](int k) { return column[span.column(k)]; },
        [&](int i, int k) { return exchange_.triangle[k][i]; },
        [&](int k, S entry) { return select(span.divides, multiply(entry, exchange_.reciprocal[k]), entry); });
    MYRIAD_UNROLL
    for (int k = 0; k < width; ++k) column[span.column(k)] = entries[k];
  }

  /// The same for any diagonal, in memory.
  MYRIAD_INLINE void substitute_carefully(const Span& span, int j, S* column) const {
    MYRIAD_UNROLL_BY(1)
    for (int k = 0; k < width; ++k) {
      S& known = column[span.column(k)];
      known = span.column(k) < n_ ? Divisor<S>(exchange_.triangle[k][k]).divide(known) : S{};
      MYRIAD_UNROLL_BY(1)
      for (int i = k + 1; i < width; ++i) {
        column[span.column(i)] = subtract_product(column[span.column(i)], exchange_.triangle[k][i], known);
      }
      exchange_.known.set(k, j, known);
    }
  }

  const Team& team_;
  SubstitutionExchange<S, Shape>& exchange_;
  int n_;
  Matrix<const S> lu_;
  bool transposed_;
};

}  // namespace myriad::detail
