// A user's kernel that calls everything in `TeamLu`, in a form that the emulator can run too.
#pragma once

#include <myriad/team_lu.cuh>

#include "team_kernel.hpp"

namespace test {

/// Overwrites `a` with its factors and the three columns of `b` with the solutions. `summary` is a column of info, det,
/// sign, log_abs and the pivots.
template <class S>
struct TeamLuJob {
  template <int N, int Size, class Threads>
  using Factors = myriad::TeamLu<S, N, Size, Threads>;

  myriad::Index batch;
  myriad::detail::Batch<S> a, b, inverse, summary;

  template <int N, class Lu>
  MYRIAD_INLINE void report_everything(const Lu& lu, myriad::Index index, bool live) const {
    solve_three_columns(lu, b[index], live);
    lu.invert(Writer<S>{inverse[index], live});
    const S det = lu.det();
    const auto [sign, log_abs] = lu.slogdet();
    if (!live || lu.rank() != 0) return;
    const auto column = summary[index];
    column(0, 0) = as_scalar<S>(lu.info());
    column(1, 0) = det;
    column(2, 0) = sign;
    column(3, 0) = as_scalar<S>(log_abs);
    for (int j = 0; j < N; ++j) {
      column(4 + j, 0) = as_scalar<S>(lu.pivot(j));
      for (int i = 0; i < N; ++i) a[index](i, j) = lu.factor(i, j);
    }
  }
};

}  // namespace test
