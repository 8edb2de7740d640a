// Cholesky's factorisation of a triangle that lies in the registers of a whole team.
#pragma once

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "root.hpp"
#include "team.hpp"

namespace myriad::detail {

template <class S, class Shape>
struct CholeskyExchange {
  /// One lane's part of a column. An odd number of 16-byte units spreads the lanes over the banks.
  struct alignas(16) Part {
    static constexpr int unit = 16 / sizeof(S);
    S at[(divide_up(Shape::rows, unit) | 1) * unit];
  };

  /// The latest two, so that one barrier a step is enough.
  Part columns[2][Shape::lanes];
  Real<S> roots[Shape::side];
};

/// The elements are dealt out as in `TileShape`, but no slot is held that lies wholly above the diagonal.
template <class S, class Shape, class Team>
class CholeskyTile {
 public:
  MYRIAD_INLINE CholeskyTile(const Team& team, CholeskyExchange<S, Shape>& exchange, int n)
      : team_(team), exchange_(exchange), n_(n) {}

  MYRIAD_INLINE void load(Matrix<const S> from) {
    const auto with_step = [&](Index row_step) {
      MYRIAD_UNROLL
      for (int j = 0; j < cols; ++j) {
        for_each_slot(j, [&](int i) { at_[i][j] = S{}; });
        for_each_stored<const S>({from.origin, row_step, from.col_step}, j, true,
                                 [&](int i, S stored) { at_[i][j] = stored; });
      }
    };
    // With a constant step the addresses cost nothing.
    from.row_step == 1 ? with_step(1) : with_step(from.row_step);
  }

  /// Calls `finished(j)` for each slot of columns. Leaves the diagonal in the exchange, visible to the team.
  template <class Finished>
  MYRIAD_INLINE void factor(Finished finished) {
    if (group() == 0) exchange_.columns[1][team_.lane()] = {};
    team_.sync();
    MYRIAD_UNROLL
    for (int j = 0; j < cols; ++j) {
      if (j * groups >= n_) break;
      const Root<Real<S>> root = finish_columns(j);
      if (team_.lane() == 0) exchange_.roots[col(j)] = root.value;
      for_each_slot(j, [&](int i) {
        at_[i][j] = select(is_diagonal(i, j), from_real<S>(root.value), times_real(at_[i][j], root.reciprocal));
      });
      finished(j);
    }
    team_.sync();
  }

  MYRIAD_INLINE void store_columns(int j, Matrix<S> to, bool wanted) const {
    for_each_stored(to, j, wanted, [&](int i, S& stored) { stored = at_[i][j]; });
  }

 protected:
  static constexpr int lanes = Shape::lanes, groups = Shape::groups, rows = Shape::rows, cols = Shape::cols;
  static_assert(lanes % groups == 0);

  /// Unlike a team's, neighbouring groups share a warp, so that it reads whole sectors of a row too.
  [[nodiscard]] MYRIAD_INLINE int group() const {
    return static_cast<int>(static_cast<unsigned>(team_.rank()) / lanes);
  }
  [[nodiscard]] MYRIAD_INLINE int row(int i) const { return team_.lane() + i * lanes; }
  [[nodiscard]] MYRIAD_INLINE int col(int j) const { return group() + j * groups; }
  /// The slot in which a column meets the diagonal.
  MYRIAD_INLINE static constexpr int top(int j) { return j * groups / lanes; }
  [[nodiscard]] MYRIAD_INLINE bool is_diagonal(int i, int j) const { return i == top(j) && row(i) == col(j); }

  /// The element of an exchanged column whose row is `col(j)`.
  template <class Part>
  [[nodiscard]] MYRIAD_INLINE auto& across(Part* column, int j) const {
    return column[group() + j * groups % lanes].at[top(j)];
  }

  template <class Visit>
  MYRIAD_INLINE static void for_each_slot(int j, Visit visit) {
    MYRIAD_UNROLL
    for (int i = top(j); i < rows; ++i) visit(i);
  }

  template <class Stored, class Visit>
  MYRIAD_INLINE void for_each_stored(Matrix<Stored> matrix, int j, bool wanted, Visit visit) const {
    Cursor<Stored> elements(in_global_memory(&matrix(row(top(j)), col(j))), lanes * matrix.row_step);
    for_each_slot(j, [&](int i) {
      Stored* const element = elements.next();
      if (wanted && row(i) < n_ && (i > top(j) || row(i) >= col(j))) visit(i, *element);
    });
  }

  /// Adds or subtracts u u^H in slot j, if that `is_open`. `left` is the lane's part of u.
  template <bool Adds, class Part>
  MYRIAD_INLINE void update_columns(int j, const Part* u, const S (&left)[rows], bool is_open) {
    const S right = conjugate_if(true, across(u, j));
    for_each_slot(j, [&](int i) {
      const int slot = j % 2 == 0 ? i : rows - 1 + top(j) - i;  // as in `back_and_forth`
      if (!is_open) return;
      if constexpr (Adds) {
        at_[slot][j] = multiply_add(left[slot], right, at_[slot][j]);
      } else {
        at_[slot][j] = subtract_product(at_[slot][j], left[slot], right);
      }
    });
  }

  /// The steps of the columns in the `current` slot, which stay unscaled. Returns the root of the group's own.
  MYRIAD_INLINE Root<Real<S>> finish_columns(int current) {
    Root<Real<S>> own(1);
    const int steps = smaller(groups, n_ - current * groups);
    MYRIAD_UNROLL_BY(1)
    for (int owner = 0; owner < steps; ++owner) {
      const int k = current * groups + (groups == 1 ? 0 : owner);
      const auto* const previous = exchange_.columns[~k & 1];
      S left[rows];
      for_each_slot(current, [&](int i) { left[i] = previous[team_.lane()].at[i]; });
      update_columns<false>(current, previous, left, group() >= owner);
      // The other columns are updated while the root is on its way.
      const Root<Real<S>> root(team_.broadcast(real_part(at_[top(current)][current]), k % lanes));
      MYRIAD_UNROLL
      for (int j = current + 1; j < cols; ++j) update_columns<false>(j, previous, left, true);
      if (group() == owner) {
        own = root;
        S* const column = exchange_.columns[k & 1][team_.lane()].at;
        for_each_slot(current, [&](int i) { column[i] = times_real(at_[i][current], root.reciprocal); });
      }
      team_.sync();
    }
    return own;
  }

  const Team& team_;
  CholeskyExchange<S, Shape>& exchange_;
  int n_;
  S at_[rows][cols];
};

}  // namespace myriad::detail
