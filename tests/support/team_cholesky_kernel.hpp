// A user's kernel that calls everything in `TeamCholesky`, in a form that the emulator can run too.
#pragma once

#include <myriad/team_cholesky.cuh>

#include "team_kernel.hpp"

namespace test {

/// Overwrites `a` with its factors and the three columns of `b` with the solutions. `summary` is a column of info and
/// the log-determinant.
template <class S>
struct TeamCholeskyJob {
  template <int N, int Size, class Threads>
  using Factors = myriad::TeamCholesky<S, N, Size, Threads>;

  myriad::Index batch;
  myriad::detail::Batch<S> a, b, summary;

  template <int N, class Cholesky>
  MYRIAD_INLINE void report_everything(const Cholesky& cholesky, myriad::Index index, bool live) const {
    solve_three_columns(cholesky, b[index], live);
    const auto log_det = cholesky.logdet();
    if (!live || cholesky.rank() != 0) return;
    summary[index](0, 0) = as_scalar<S>(cholesky.info());
    summary[index](1, 0) = as_scalar<S>(log_det);
    for (int e = 0; e < N * N; ++e) a[index](e % N, e / N) = cholesky.factor(e % N, e / N);
  }
};

}  // namespace test
