// Cholesky's factorisation and substitution for a triangle that a team holds in shared memory.
#pragma once

#include <type_traits>

#include "../core/config.hpp"
#include "cholesky.hpp"
#include "panel_update.hpp"
#include "team.hpp"
#include "tile.hpp"
#include "tile_substitution.hpp"

namespace myriad::detail {

/// A lower triangle, column by column. For panels the columns come in bands, which start at the top of their square on
/// the diagonal, so that updates need no masks.
template <class S, class Shape>
class PackedTriangle {
  static constexpr bool in_panels = Shape::panel_width != 0;

 public:
  static constexpr int band = in_panels ? 16 : 1;
  static_assert(Shape::side % band == 0);

  /// From one column to the next, within a band.
  MYRIAD_INLINE static constexpr int ld(int col) { return longest - top(col); }

  MYRIAD_INLINE S& operator()(int row, int col) const { return at_[offset(col) + row]; }

 private:
  /// The padding spreads the columns over the banks.
  static constexpr int longest = Shape::side + (in_panels ? 16 / int{sizeof(S)} : 0);
  static constexpr int size = Shape::side * longest - Shape::side * (Shape::side - band) / 2;

  MYRIAD_INLINE static constexpr int top(int col) { return col & -band; }
  MYRIAD_INLINE static constexpr int offset(int col) {
    return col * ld(col) + (top(col) * (top(col) + band) >> 1) - top(col);
  }

  // The padding spreads the teams of a warp over the banks.
  alignas(in_panels ? 16
                    : alignof(S)) mutable S at_[in_panels ? size : (divide_up(size, Shape::lanes) | 1) * Shape::lanes];
};

template <class S, class Shape, bool InPanels = Shape::panel_width != 0>
struct CholeskyStorage {
  PackedTriangle<S, Shape> lower;
};

template <class S, class Shape>
struct CholeskyStorage<S, Shape, true> {
  PackedTriangle<S, Shape> lower;
  PivotRows<S, Shape> mirrored;
};

/// For `TileSubstitution`: a factor on the way forward, and its adjoint on the way back.
template <class S, class Shape>
class CholeskyFactors {
 public:
  using Scalar = S;
  static constexpr int rows = Shape::rows;
  static constexpr bool offers_diagonal = true;
  static constexpr bool is_lu = false;

  MYRIAD_INLINE CholeskyFactors(const PackedTriangle<S, Shape>& lower, int lane, int n)
      : lower_(lower), lane_(lane), n_(n) {}

  [[nodiscard]] MYRIAD_INLINE S diagonal(int, int row) const { return lower_(row, row); }

  template <bool Forward, class Read>
  MYRIAD_INLINE void visit_columns(int first, Read read) const {
    read([&](int slot, int j) {
      const int row = smaller(lane_ + slot * Shape::lanes, n_ - 1);
      return conjugate_if(!Forward, Forward ? lower_(row, first + j) : lower_(first + j, row));
    });
  }

 private:
  const PackedTriangle<S, Shape>& lower_;
  int lane_, n_;
};

/// One group factors the whole triangle in its registers; or one warp a panel at a time, and all update the rest.
template <class S, class Shape, class Team>
class StagedCholesky {
 public:
  MYRIAD_INLINE StagedCholesky(const Team& team, CholeskyStorage<S, Shape>& storage, int n)
      : team_(team), storage_(storage), n_(n) {}

  /// Calls `visit(staged, line, slot)` for each element of the triangle. A line is a column, or if `ByRows` a row, and
  /// a lane's slots run along it. `start()` comes before each.
  template <bool ByRows, class Start, class Visit>
  MYRIAD_INLINE void for_each(Start start, Visit visit) const {
    const auto take_line = [&](int line) {
      start();
      MYRIAD_UNROLL
      for (int i = 0; i < Shape::rows; ++i) {
        S* const staged = ByRows ? &storage_.lower(0, row(i)) + line : &storage_.lower(row(0), line) + i * Team::lanes;
        if (ByRows ? row(i) <= line : line <= row(i) && row(i) < n_) visit(*staged, line, i);
      }
    };
    if constexpr (Shape::panel_width == 0) {
      MYRIAD_UNROLL
      for (int line = 0; line < Shape::capacity; ++line) {
        if (!ByRows || line < n_) take_line(line);
      }
    } else {
      MYRIAD_UNROLL_BY(2)
      for (int line = team_.group(); line < n_; line += Team::groups) take_line(line);
    }
  }

  /// Fills the triangle with `element(row, col)`.
  template <class Element>
  MYRIAD_INLINE void fill(Element element) const {
    for_each<false>([] {}, [&](S& staged, int col, int slot) { staged = element(row(slot), col); });
  }

  /// The triangle must be visible to the team, and is so afterwards.
  MYRIAD_INLINE void factor() const {
    if constexpr (Shape::panel_width == 0) {
      S tile[Shape::rows][Shape::capacity];
      factor_columns(0, n_, tile);
      team_.sync();
    } else {
      MYRIAD_UNROLL_BY(1)
      for (int first = 0; first < n_; first += Shape::panel_width) {
        if (team_.in_first_warp()) factor_panel(first);
        team_.sync();
        if (first + Shape::panel_width >= n_) break;
        update(first);
        team_.sync();
      }
    }
  }

  /// Each group takes `Cols` columns at a time, and reads their `b(row, col)` before any `put(row, col, value)`.
  template <int Cols, class RightSide, class Put>
  MYRIAD_INLINE void solve(int cols, bool conjugate, bool sound, RightSide b, Put put) const {
    const CholeskyFactors<S, Shape> factors(storage_.lower, team_.lane(), n_);
    constexpr int width = Cols == 1 ? smaller(4, Team::lanes) : 1;
    const auto substitution = tile_substitution<width>(team_, n_, conjugate ? Op::adjoint : Op::none, factors);
    int rows[Shape::rows];
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) rows[i] = row(i);
    MYRIAD_UNROLL_BY(1)
    for (int first = team_.group(); first < cols; first += Cols * Team::groups) {
      substitution.template solve_columns<Cols>(rows, first, cols, b, [&](int i, Index j, bool, S value) {
        put(i, static_cast<int>(j), solution(sound, value));
      });
    }
  }

 private:
  [[nodiscard]] MYRIAD_INLINE int row(int i) const { return team_.lane() + i * Team::lanes; }

  /// Of the part that starts at (first, first).
  template <int Cols>
  MYRIAD_INLINE void factor_columns(int first, int steps, S (&tile)[Shape::rows][Cols]) const {
    S* const corner = &storage_.lower(first, first);
    const auto for_each_held = [&](auto visit) {
      MYRIAD_UNROLL
      for (int e = 0; e < Shape::rows * Cols; ++e) {
        const int i = e % Shape::rows;
        const int j = e / Shape::rows;
        const int place = row(i) + j * storage_.lower.ld(first);
        const bool inside = Shape::panel_width == 0 || first + row(i) < n_;
        if (i >= j / Team::lanes)
          visit(tile[i][j], Shape::panel_width == 0 ? &storage_.lower(row(i), j) : corner + place,
                inside && row(i) >= j);
      }
    };
    for_each_held([](S& held, const S* staged, bool exists) { held = load_if(exists, staged); });
    factor_trapezoid(team_, tile, steps);
    for_each_held([](S held, S* staged, bool exists) {
      if (exists) *staged = held;
    });
  }

  MYRIAD_INLINE void factor_panel(int first) const {
    constexpr int width = Shape::panel_width;
    S tile[Shape::rows][width];
    factor_columns(first, width, tile);
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) {
      if (row(i) < width || first + row(i) >= n_) continue;
      MYRIAD_UNROLL
      for (int k = 0; k < width; ++k) storage_.mirrored.set(k, row(i) - width, conjugate_if(true, tile[i][k]));
    }
  }

  /// A warp takes a band of rows as far as the diagonal, the longest first.
  MYRIAD_INLINE void update(int panel) const {
    constexpr int band = PackedTriangle<S, Shape>::band;
    const auto& lower = storage_.lower;
    const int first = panel + Shape::panel_width;
    MYRIAD_UNROLL_BY(1)
    for (int top = round_up(n_, band) - (team_.group() + 1) * band; top + band > first; top -= Team::groups * band) {
      RowUpdate<S, Shape, typename Team::Hardware, band> rows(team_.threads());
      rows.load(top, {&lower(top, panel), 1, lower.ld(panel)}, [](int, int) { return true; });
      rows.apply(storage_.mirrored, 0, smaller(n_, top + band) - first, [&](int j) { return &lower(0, first + j); });
    }
  }

  const Team& team_;
  CholeskyStorage<S, Shape>& storage_;
  int n_;
};

}  // namespace myriad::detail
