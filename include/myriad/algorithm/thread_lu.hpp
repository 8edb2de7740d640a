// LU factorisation and substitution for a matrix in the registers of one thread.
#pragma once

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "determinant.hpp"
#include "divisor.hpp"
#include "team.hpp"

namespace myriad::detail {

/// An n x n matrix takes the last n rows and columns, so that a smaller one only skips the first steps. The rest may
/// hold anything. All indices count from the corner of the whole square.
template <class S, int Capacity>
class ThreadLu {
 public:
  S a[Capacity][Capacity];
  /// Step k swaps rows k and `chosen[k]`.
  int chosen[Capacity];

  MYRIAD_INLINE explicit ThreadLu(int n) : first_(Capacity - n) {}

  [[nodiscard]] MYRIAD_INLINE int first() const { return first_; }

  MYRIAD_INLINE void factor() {
    MYRIAD_UNROLL
    for (int k = 0; k < Capacity; ++k) {
      chosen[k] = k;
      if (k < first_) continue;
      choose_pivot(k);
      Divisor<S>(a[k][k]).divide_range(k + 1, Capacity, [&](int i) -> S& { return a[i][k]; });
      MYRIAD_UNROLL
      for (int i = k + 1; i < Capacity; ++i) {
        MYRIAD_UNROLL
        for (int j = k + 1; j < Capacity; ++j) a[i][j] = subtract_product(a[i][j], a[i][k], a[k][j]);
      }
    }
  }

  /// `write_report`, for a matrix that fills the square. Returns info.
  [[nodiscard]] MYRIAD_INLINE int report(const Report<S>& wanted, Index index, bool writes) const {
    S diagonal[Capacity];
    int info = 0;
    MYRIAD_UNROLL
    for (int k = Capacity - 1; k >= 0; --k) info = is_zero(a[k][k]) ? k + 1 : info;
    // A loop cannot index registers.
    MYRIAD_UNROLL
    for (int k = 0; k < Capacity; ++k) {
      if (wanted.wants_determinant()) diagonal[k] = select(chosen[k] != k, negate(a[k][k]), a[k][k]);
    }
    write_report(
        Team<OneThread, 1, 1>({}), wanted, index, writes, Capacity, info, [&](int k) { return diagonal[k]; },
        [](int) { return false; });
    return info;
  }

  /// Call once the factors and `chosen` are known, before `source` and `solve`.
  MYRIAD_INLINE void prepare_to_solve() {
    MYRIAD_UNROLL
    for (int i = 0; i < Capacity; ++i) {
      diagonal_[i] = Divisor<S>(a[i][i]);
      source_[i] = chosen[i];
      MYRIAD_UNROLL
      for (int k = i - 1; k >= 0; --k) source_[i] = source_[i] == chosen[k] ? k : source_[i];
    }
  }

  /// Row i of PB is row `source(i)` of B.
  [[nodiscard]] MYRIAD_INLINE int source(int i) const { return source_[i]; }

  /// Both sweeps, with no swaps. If `transposed`, `a` holds the transpose of the factors.
  MYRIAD_INLINE void solve(S (&x)[Capacity], bool transposed) const {
    sweep<true>(x, transposed);
    sweep<false>(x, !transposed);
  }

 private:
  MYRIAD_INLINE void choose_pivot(int k) {
    auto largest = magnitude(a[k][k]);
    MYRIAD_UNROLL
    for (int i = k + 1; i < Capacity; ++i) {
      if (magnitude(a[i][k]) > largest) chosen[k] = i;
      largest = larger(largest, magnitude(a[i][k]));
    }
    MYRIAD_UNROLL
    for (int i = k + 1; i < Capacity; ++i) {
      MYRIAD_UNROLL
      for (int j = 0; j < Capacity; ++j) swap_if(i == chosen[k], a[k][j], a[i][j]);
    }
  }

  template <bool Forward>
  MYRIAD_INLINE void sweep(S (&x)[Capacity], bool divide) const {
    MYRIAD_UNROLL
    for (int done = 0; done < Capacity; ++done) {
      const int k = Forward ? done : Capacity - 1 - done;
      if (k < first_) continue;
      if (divide) x[k] = diagonal_[k].divide(x[k]);
      MYRIAD_UNROLL
      for (int i = 0; i < Capacity; ++i) {
        if (Forward ? i > k : i < k) x[i] = subtract_product(x[i], a[i][k], x[k]);
      }
    }
  }

  int first_;
  int source_[Capacity];
  Divisor<S> diagonal_[Capacity];
};

}  // namespace myriad::detail
