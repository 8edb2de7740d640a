// Forward and back substitution in panels, for a team of several warps and many right-hand sides in memory.
// The factors pass through shared memory once.
#pragma once

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "divisor.hpp"
#include "panel_update.hpp"
#include "team.hpp"

namespace myriad::detail {

template <class S, class Shape>
struct SubstitutionExchange {
  /// With two, the next is fetched while one is applied. Wide panels rely on other blocks to fill that time.
  static constexpr int panels = Shape::in_workspace ? 1 : 2;

  PanelOf<S, Shape> panel[panels];
  Divisor<S> divisor[panels][Shape::panel_width];
  S diagonal[Shape::capacity];
};

template <class S, class Shape, class Team>
class PanelSubstitution {
  using Exchange = SubstitutionExchange<S, Shape>;
  using Update = PanelUpdate<S, Shape, typename Team::Hardware>;
  static constexpr int width = Shape::panel_width;

 public:
  /// `lu` is the factors, or if `transposed` their transpose. The exchange holds their diagonal, visible to the team.
  MYRIAD_INLINE PanelSubstitution(const Team& team, Exchange& exchange, int n, Matrix<const S> lu, bool transposed)
      : team_(team), exchange_(exchange), n_(n), lu_(lu), transposed_(transposed) {}

  /// Overwrites `cols` columns of x, whose rows of padding are zero. If x is `lower_triangular`, its zeros are skipped.
  MYRIAD_INLINE void solve(S* x, int cols, bool lower_triangular) const {
    fetch(0);
    MYRIAD_UNROLL_BY(1)
    for (int turn = 0; turn < 2 * panels_in_sweep(); ++turn) {
      team_.threads().finish_copies();
      team_.sync();
      if constexpr (Exchange::panels == 2) fetch(turn + 1);
      const Span span = span_of(turn);
      const int count = lower_triangular && span.forward ? smaller(cols, span.first + width) : cols;
      MYRIAD_UNROLL_BY(1)
      for (int done = team_.group() * Update::columns; done < count; done += Team::groups * Update::columns) {
        Update update(team_.threads(), exchange_.panel[turn % Exchange::panels], count - done,
                      [&](int j) { return x + (done + j) * Shape::template ld<S>; });
        const auto divide = [&](int k, auto& values) {
          exchange_.divisor[turn % Exchange::panels][k].divide_each(values);
        };
        update.substitute(divide);
        update.update_rows(span.first_row, span.end_row);
        if (span.divides) update.scale_pivot_rows(divide);
      }
      if constexpr (Exchange::panels == 1) {
        team_.sync();
        fetch(turn + 1);
      }
    }
    team_.sync();
  }

 private:
  /// A panel's columns of the factors, and the rows that it changes.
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
    constexpr int unit = larger(Update::rows, width);
    return {forward, forward == transposed_, first, forward ? first / unit * unit : 0,
            divide_up(forward ? n_ : first + width, unit) * unit};
  }

  MYRIAD_INLINE void fetch(int turn) const {
    if (turn == 2 * panels_in_sweep()) return;
    const Span span = span_of(turn);
    auto& panel = exchange_.panel[turn % Exchange::panels];
    if (team_.rank() < width) {
      const int k = span.column(team_.rank());
      panel.pivot_row[team_.rank()] = k;
      exchange_.divisor[turn % Exchange::panels][team_.rank()] =
          Divisor<S>(span.divides && k < n_ ? exchange_.diagonal[k] : from_real<S>(1));
    }
    // A thread keeps to one step. Neighbouring lanes read neighbouring addresses.
    constexpr int rows_at_once = Team::size / width;
    static_assert(width % 8 == 0 && Team::size % width == 0 && rows_at_once % 4 == 0);
    constexpr int adjacent = rows_at_once % 8 == 0 ? 8 : 4;
    const int rank = team_.rank();
    const bool by_column = lu_.row_step == 1;
    const int step = (by_column ? rank / adjacent : rank) % width;
    const int k = span.column(step);
    int row = span.first_row + (by_column ? rank / (adjacent * width) * adjacent + rank % adjacent : rank / width);
    const int begin = span.forward ? k + 1 : 0;
    const int end = k >= n_ ? 0 : span.forward ? n_ : k;
    const S* from = &lu_(row, k);
    MYRIAD_UNROLL_BY(2)
    for (; row < span.end_row; row += rows_at_once, from += rows_at_once * lu_.row_step) {
      if (row >= begin && row < end) {
        team_.threads().start_copy(&panel.multiplier[step][row], from);
      } else {
        panel.multiplier[step][row] = S{};
      }
    }
  }

  const Team& team_;
  Exchange& exchange_;
  int n_;
  Matrix<const S> lu_;
  bool transposed_;
};

}  // namespace myriad::detail
