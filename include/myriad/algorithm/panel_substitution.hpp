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
  Divisor<S> divisor[Shape::panel_width];
  S diagonal[Shape::capacity];
};

template <class S, class Shape, class Team>
class PanelSubstitution {
  static constexpr int width = Shape::panel_width;
  static constexpr int height = smaller(width, rows_per_update<S, Shape>(Team::groups));
  static constexpr int ld = Shape::template ld<S>;

 public:
  /// `lu` is the factors, or if `transposed` their transpose. The exchange holds their diagonal, visible to the team.
  MYRIAD_INLINE PanelSubstitution(const Team& team, SubstitutionExchange<S, Shape>& exchange, int n, Matrix<const S> lu,
                                  bool transposed)
      : team_(team), exchange_(exchange), n_(n), lu_(lu), transposed_(transposed) {}

  /// Overwrites `cols` columns of x, whose rows of padding are zero. If x is `lower_triangular`, its zeros are skipped.
  MYRIAD_INLINE void solve(S* x, int cols, bool lower_triangular) const {
    RowUpdate<S, Shape, typename Team::Hardware, height> update(team_.threads());
    fetch_triangle(span_of(0));
    MYRIAD_UNROLL_BY(1)
    for (int turn = 0; turn < 2 * panels_in_sweep(); ++turn) {
      const Span span = span_of(turn);
      const int count = lower_triangular && span.forward ? smaller(cols, span.first + width) : cols;
      const int top = span.first_row + team_.group() * height;
      const auto load = [&](int first_row) {
        update.load(first_row, [&](int i, int step) {
          return load_if(i < span.end_row && span.column(step) < n_, &lu_(i, span.column(step)));
        });
      };
      team_.threads().finish_copies();
      team_.sync();
      // With few blocks to a multiprocessor, nothing else would hide the wait for the factors.
      if (!Shape::in_workspace && top < span.end_row) load(top);
      substitute(span, x, count);
      team_.sync();
      if (turn + 1 < 2 * panels_in_sweep()) fetch_triangle(span_of(turn + 1));
      MYRIAD_UNROLL_BY(1)
      for (int first_row = top; first_row < span.end_row; first_row += Team::groups * height) {
        if (Shape::in_workspace || (Team::groups * height < Shape::capacity - width && first_row > top))
          load(first_row);
        update.apply(exchange_.known, 0, count, [&](int j) { return x + j * ld; });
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
      exchange_.divisor[team_.rank()] = Divisor<S>(k < n_ ? exchange_.diagonal[k] : from_real<S>(1));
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

  /// Solves for a panel's rows, with a thread to each column.
  MYRIAD_INLINE void substitute(const Span& span, S* x, int cols) const {
    MYRIAD_UNROLL_BY(1)
    for (int place = team_.rank(); place < round_up(cols, strip_width); place += Team::size) {
      const int j = PivotRows<S, Shape>::column_at(place);
      if (j >= cols) continue;
      auto& stored = *reinterpret_cast<Packed<S, width>*>(x + j * ld + span.first);
      Packed<S, width> entries = stored;
      reverse_unless(span.forward, entries.at);
      exchange_.known.substitute(
          place, entries.at, [&](int i, int k) { return exchange_.triangle[k][i]; },
          [&](int k, S& entry) {
            if (span.divides) entry = exchange_.divisor[k].divide(entry);
            if (span.column(k) >= n_) entry = S{};
          });
      reverse_unless(span.forward, entries.at);
      stored = entries;
    }
  }

  MYRIAD_INLINE static void reverse_unless(bool kept, S (&values)[width]) {
    MYRIAD_UNROLL
    for (int k = 0; k < width / 2; ++k) swap_if(!kept, values[k], values[width - 1 - k]);
  }

  const Team& team_;
  SubstitutionExchange<S, Shape>& exchange_;
  int n_;
  Matrix<const S> lu_;
  bool transposed_;
};

}  // namespace myriad::detail
