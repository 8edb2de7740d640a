// The inverse of a positive definite matrix from its Cholesky factor L, in the registers of a whole team.
//
// It is W^H W for the inverse W of L. Solving for the identity would not do: the mirror image of one triangle of that
// solution has a large residual. Step k finishes row k of W, takes it out of the rows below, and adds its share of the
// product to the rows above. Together that is one update by u u^H, where u is -W(k, :)^H on top of column k of L.
#pragma once

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "cholesky_tile.hpp"
#include "tile_substitution.hpp"

namespace myriad::detail {

template <class S, class Shape>
struct InverseExchange : CholeskyExchange<S, Shape> {
  /// A few columns on their way to become rows. The padding spreads them over the banks.
  S band[Shape::lanes][Shape::side + 1];
};

template <class S, class Shape, class Team>
class InverseTile : public CholeskyTile<S, Shape, Team> {
  using Base = CholeskyTile<S, Shape, Team>;
  using Base::lanes, Base::groups, Base::rows, Base::cols, Base::team_, Base::exchange_, Base::n_, Base::at_;
  using Base::row, Base::col, Base::top, Base::group, Base::across, Base::is_diagonal, Base::for_each_slot;

 public:
  MYRIAD_INLINE InverseTile(const Team& team, InverseExchange<S, Shape>& exchange, int n)
      : Base(team, exchange, n), band_(exchange.band) {}

  /// Stands in for `factor` if the tile was loaded with a factor.
  MYRIAD_INLINE void share_roots() const {
    MYRIAD_UNROLL
    for (int j = 0; j < cols; ++j) {
      if (is_diagonal(top(j), j)) exchange_.roots[col(j)] = real_part(at_[top(j)][j]);
    }
    team_.sync();
  }

  /// Unless the factor is `sound`, the inverse is NaN.
  MYRIAD_INLINE void invert(bool sound) {
    Real<S> next = reciprocal(exchange_.roots[0]);
    MYRIAD_UNROLL
    for (int j = 0; j < cols; ++j) {
      const int steps = smaller(groups, n_ - j * groups);
      MYRIAD_UNROLL_BY(1)
      for (int owner = 0; owner < steps; ++owner) {
        const int k = j * groups + (groups == 1 ? 0 : owner);
        share_vector(j, k, next);
        next = reciprocal(exchange_.roots[smaller(k + 1, n_ - 1)]);
        team_.sync();
        update(j, k);
      }
    }
    MYRIAD_UNROLL
    for (int j = 0; j < cols; ++j) {
      for_each_slot(j, [&](int i) {
        at_[i][j] = solution(sound, select(is_diagonal(i, j), from_real<S>(real_part(at_[i][j])), at_[i][j]));
      });
    }
  }

  MYRIAD_INLINE void store(Matrix<S> to, bool wanted) const {
    MYRIAD_UNROLL
    for (int j = 0; j < cols; ++j) this->store_columns(j, to, wanted);
  }

  /// The upper triangle. It passes through shared memory, so that neighbouring lanes write neighbouring rows.
  MYRIAD_INLINE void store_mirror_image(Matrix<S> to, bool wanted) const {
    MYRIAD_UNROLL
    for (int i = 0; i < rows; ++i) {
      team_.sync();
      MYRIAD_UNROLL
      for (int j = 0; j < cols; ++j) {
        if (top(j) == i) for_each_slot(j, [&](int below) { band_[col(j) - i * lanes][row(below)] = at_[below][j]; });
      }
      team_.sync();
      MYRIAD_UNROLL_BY(2)
      for (int j = i * lanes + group(); j < n_; j += groups) {
        if (wanted && j > row(i)) to(row(i), j) = conjugate_if(true, band_[team_.lane()][j]);
      }
    }
  }

 private:
  /// Moves u from row k and column k, which lies in the `current` slot, to the exchange. The update fills their places
  /// again.
  MYRIAD_INLINE void share_vector(int current, int k, Real<S> reciprocal_root) {
    auto* const u = exchange_.columns[k & 1];
    if (col(current) == k) {
      for_each_slot(current, [&](int i) {
        if (i > top(current) || row(i) > k) u[team_.lane()].at[i] = at_[i][current];
        at_[i][current] = from_real<S>(is_diagonal(i, current) ? 1 : 0);
      });
    }
    if (row(top(current)) != k) return;
    MYRIAD_UNROLL
    for (int j = 0; j <= current; ++j) {
      if (j == current && col(j) > k) break;
      across(u, j) = conjugate_if(true, times_real(at_[top(current)][j], negate(reciprocal_root)));
      at_[top(current)][j] = S{};
    }
  }

  MYRIAD_INLINE void update(int current, int k) {
    const auto* const u = exchange_.columns[k & 1];
    S left[rows];
    for_each_slot(0, [&](int i) { left[i] = u[team_.lane()].at[i]; });
    MYRIAD_UNROLL
    for (int j = 0; j <= current; ++j) this->template update_columns<true>(j, u, left, j < current || col(j) <= k);
  }

  S (*band_)[Shape::side + 1];
};

}  // namespace myriad::detail
