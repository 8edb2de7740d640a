// Forward substitution with a small triangle in shared memory, on right-hand sides in registers.
#pragma once

#include "../core/config.hpp"
#include "arithmetic.hpp"

namespace myriad::detail {

/// Lane p of a group holds rows p, p + lanes, ... of its columns. `element(i, k)` may be anything outside the
/// triangle's n rows. `settle(k, values)` turns what is left of row k into its unknowns. No branch separates `Together`
/// steps, so that their reads overlap.
template <int Together, class Group, class S, int Rows, int Cols, class Element, class Settle>
MYRIAD_INLINE void solve_lower(const Group& group, int n, S (&x)[Rows][Cols], Element element, Settle settle) {
  static_assert(Group::lanes % Together == 0);
  MYRIAD_UNROLL
  for (int slot = 0; slot < Rows; ++slot) {
    const int top = slot * Group::lanes;
    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < smaller(Group::lanes, n - top); first += Together) {
      MYRIAD_UNROLL
      for (int step = 0; step < Together; ++step) {
        const int lane = first + step;
        S known[Cols];
        MYRIAD_UNROLL
        for (int j = 0; j < Cols; ++j) known[j] = group.broadcast(x[slot][j], lane);
        settle(top + lane, known);
        MYRIAD_UNROLL
        for (int i = slot; i < Rows; ++i) {
          const S multiplier = element(i * Group::lanes + group.lane(), top + lane);
          MYRIAD_UNROLL
          for (int j = 0; j < Cols; ++j) {
            if (i > slot || group.lane() > lane) x[i][j] = subtract_product(x[i][j], multiplier, known[j]);
          }
        }
      }
    }
    settle(top + group.lane(), x[slot]);
  }
}

}  // namespace myriad::detail
