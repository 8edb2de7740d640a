// Householder's QR for columns in registers. A group holds whole columns, so their sums never leave it.
#pragma once

#include <cstdint>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "householder.hpp"
#include "team.hpp"

namespace myriad::detail {

/// Up to `Height` x `Width` elements, dealt out cyclically as in `TileShape`.
template <int Height, int Width, int Lanes, int Groups>
struct HouseholderShape {
  static constexpr int lanes = Lanes;
  static constexpr int groups = Groups;
  static constexpr int team_size = Lanes * Groups;
  static constexpr int width = Width;
  /// What one lane holds.
  static constexpr int rows = divide_up(Height, Lanes);
  static constexpr int cols = divide_up(Width, Groups);
  static_assert(rows <= 32);
};

template <class S, class Shape>
struct HouseholderExchange {
  /// The latest two, so that one barrier a step is enough.
  S v[2][Shape::groups == 1 ? 1 : Shape::rows * Shape::lanes];
  S tau[Shape::width];
  int info;
};

template <class S, class Shape, class Team>
class HouseholderTile {
 public:
  using Column = S[Shape::rows];
  /// Elements (`row(i)`, `col(j)`), padded with zeros.
  S at[Shape::rows][Shape::cols];

  MYRIAD_INLINE explicit HouseholderTile(const Team& team) : team_(team) {}

  [[nodiscard]] MYRIAD_INLINE int row(int i) const { return team_.lane() + i * Shape::lanes; }
  [[nodiscard]] MYRIAD_INLINE int col(int j) const { return team_.group() + j * Shape::groups; }

  /// A bit for each of the lane's slots whose row is above `end`.
  [[nodiscard]] MYRIAD_INLINE unsigned slots_above(int end) const {
    const auto count = static_cast<unsigned>(end - team_.lane() + Shape::lanes - 1) / Shape::lanes;
    return static_cast<unsigned>((std::uint64_t{1} << smaller(count, unsigned{Shape::rows})) - 1);
  }

  /// Calls `visit(slot, stored)` for some of the lane's `slots` of the first column.
  template <class Stored, class Visit>
  MYRIAD_INLINE void for_each_in_column(Matrix<Stored> column, unsigned slots, Visit visit) const {
    const auto with_step = [&](Index row_step) {
      Cursor<Stored> elements(in_global_memory(column.origin + team_.lane() * row_step), Shape::lanes * row_step);
      MYRIAD_UNROLL
      for (int i = 0; i < Shape::rows; ++i) {
        if (Stored* const element = elements.next(); (slots >> i & 1U) != 0) visit(i, *element);
      }
    };
    // With a constant step the addresses cost nothing.
    column.row_step == 1 ? with_step(1) : with_step(column.row_step);
  }

  /// Calls `visit(held, stored)` for the lane's part of a matrix whose column j is the first of `column(j)`.
  template <class ColumnAt, class Visit>
  MYRIAD_INLINE void for_each(int rows, int cols, ColumnAt column, Visit visit) {
    MYRIAD_UNROLL
    for (int j = 0; j < Shape::cols; ++j) {
      for_each_in_column(column(col(j)), col(j) < cols ? slots_above(rows) : 0,
                         [&](int i, auto& stored) { visit(at[i][j], stored); });
    }
  }

  template <class Stored, class Visit>
  MYRIAD_INLINE void for_each(Matrix<Stored> matrix, int rows, int cols, Visit visit) {
    for_each(rows, cols, [&](int j) { return matrix.from(0, j); }, visit);
  }

  /// Pads with zeros.
  template <class ColumnAt>
  MYRIAD_INLINE void load_columns(int rows, int cols, ColumnAt column) {
    back_and_forth<Shape::rows, Shape::cols>([&](int i, int j) { at[i][j] = S{}; });
    for_each(rows, cols, column, [](S& held, const S& stored) { held = stored; });
  }

  MYRIAD_INLINE void load(Matrix<const S> from, int rows, int cols) {
    load_columns(rows, cols, [&](int j) { return from.from(0, j); });
  }

  /// Applies I - tau v v^H to the columns from slot `left` on, but to that slot only if it `is_open`. v is zero above
  /// slot `top`.
  MYRIAD_INLINE void reflect(const Column& v, S tau, int top = 0, int left = 0, bool is_open = true) {
    S sums[Shape::cols]{};
    const auto for_each_element = [&](auto visit) {
      back_and_forth<Shape::rows, Shape::cols>([&](int i, int j) {
        if (i >= top && j >= left) visit(i, j);
      });
    };
    for_each_element([&](int i, int j) { sums[j] = multiply_add(conjugate_if(true, v[i]), at[i][j], sums[j]); });
    team_.sum_each_in_group(sums, left);
    MYRIAD_UNROLL
    for (int j = 0; j < Shape::cols; ++j) {
      if (j >= left) sums[j] = select(j > left || is_open, multiply(tau, sums[j]), S{});
    }
    for_each_element([&](int i, int j) { at[i][j] = subtract_product(at[i][j], v[i], sums[j]); });
  }

  /// Leaves tau and LAPACK's info in the exchange, visible to the team.
  MYRIAD_INLINE void factor(HouseholderExchange<S, Shape>& exchange, int steps) {
    MYRIAD_UNROLL
    for (int slot = 0; slot < Shape::cols; ++slot) {
      const int top = slot * Shape::groups / Shape::lanes;
      const int owners = top < Shape::rows ? smaller(Shape::groups, steps - slot * Shape::groups) : 0;
      MYRIAD_UNROLL_BY(1)
      for (int owner = 0; owner < owners; ++owner) {
        const int k = slot * Shape::groups + (Shape::groups == 1 ? 0 : owner);
        Column v;
        S tau{};
        if (team_.first_group_in_warp() == owner % warps) tau = make(exchange, slot, top, k, v);
        if constexpr (Shape::groups == 1) {
          reflect(v, conjugate_if(true, tau), top, slot + 1);
        } else {
          team_.sync();
          MYRIAD_UNROLL
          for (int i = 0; i < Shape::rows; ++i) {
            if (i >= top) v[i] = exchange.v[k & 1][row(i)];
          }
          reflect(v, conjugate_if(true, exchange.tau[k]), top, slot, col(slot) > k);
        }
      }
    }
    team_.sync_warp();
  }

 private:
  static constexpr int warps = divide_up(Team::size, warp_size);

  /// The reflector of column k. The other groups of its warp go along, with no effect.
  MYRIAD_INLINE S make(HouseholderExchange<S, Shape>& exchange, int slot, int top, int k, Column& v) {
    const bool is_own = col(slot) == k;
    const int lowest = (slot * Shape::groups + Shape::groups - 1) / Shape::lanes;
    const auto for_each_slot = [&](auto visit) {
      MYRIAD_UNROLL
      for (int i = 0; i < Shape::rows; ++i) {
        if (i >= top) visit(i, i > lowest || row(i) > k, i <= lowest && row(i) == k);
      }
    };
    S alpha{};
    for_each_slot([&](int i, bool below, bool on_diagonal) {
      v[i] = select(below, at[i][slot], S{});
      alpha = select(on_diagonal, at[i][slot], alpha);
    });
    const Reflector<S> found = make_reflector(team_, team_.broadcast(alpha, k % Shape::lanes), is_own, [&](auto visit) {
      for_each_slot([&](int i, bool, bool) { visit(v[i]); });
    });
    for_each_slot([&](int i, bool below, bool on_diagonal) {
      if (is_own && (below || on_diagonal)) at[i][slot] = select(below, v[i], found.beta);
      v[i] = select(below, v[i], from_real<S>(on_diagonal ? 1 : 0));
      if (Shape::groups > 1 && is_own) exchange.v[k & 1][row(i)] = v[i];
    });
    if (is_own && team_.lane() == 0) {
      exchange.tau[k] = found.tau;
      if (k == 0 || exchange.info == 0) exchange.info = is_zero(found.beta) ? k + 1 : 0;
    }
    return found.tau;
  }

  const Team& team_;
};

}  // namespace myriad::detail
