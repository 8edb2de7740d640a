// A user's kernel that calls everything in `TeamLu`, in a form that the emulator can run too.
#pragma once

#include <iterator>
#include <myriad/core/context.hpp>
#include <myriad/core/operand.hpp>
#include <myriad/gpu/launch.hpp>
#include <myriad/team_lu.cuh>
#include <utility>

namespace test {

/// N and the size of the team.
inline constexpr std::pair<int, int> team_shapes[] = {{1, 1},   {5, 1},   {7, 4},   {16, 8},  {23, 16},
                                                      {13, 32}, {37, 32}, {19, 64}, {50, 128}};

/// Each batch has `batch` matrices. Those of `b` have three columns; `summary` is a column of info, det, sign, log_abs
/// and the pivots.
template <class S>
struct TeamLuJob {
  myriad::Index batch;
  myriad::detail::Batch<S> a, b, inverse, summary;
};

/// Overwrites `a` with its factors and `b` with the solutions.
template <int N, class Lu, class S>
MYRIAD_INLINE void report_everything(const Lu& lu, const TeamLuJob<S>& job, myriad::Index index, bool live) {
  const auto b = job.b[index];
  const auto writer = [live](myriad::detail::Matrix<S> to) {
    return [=](int row, int col, S value) {
      if (live) to(row, col) = value;
    };
  };
  lu.solve([&](int row) { return b(row, 0); }, [&](int row, S value) { writer(b)(row, 0, value); });
  lu.template solve<2>(b.from(0, 1), writer(b.from(0, 1)));
  lu.invert(writer(job.inverse[index]));
  const S det = lu.det();
  const auto [sign, log_abs] = lu.slogdet();
  if (!live || lu.rank() != 0) return;
  const auto real = [](auto value) {
    return myriad::detail::from_real<S>(static_cast<myriad::detail::Real<S>>(value));
  };
  const auto summary = job.summary[index];
  summary(0, 0) = real(lu.info());
  summary(1, 0) = det;
  summary(2, 0) = sign;
  summary(3, 0) = real(log_abs);
  for (int j = 0; j < N; ++j) {
    summary(4 + j, 0) = real(lu.pivot(j));
    for (int i = 0; i < N; ++i) job.a[index](i, j) = lu.factor(i, j);
  }
}

template <class S, int N, int Size>
struct TeamLuKernel {
  static constexpr int block_size = Size > 32 ? Size : N > 32 ? 32 : 64;
  static constexpr int teams = block_size / Size;
  static constexpr int min_blocks = 1;
  struct Shared {
    typename myriad::TeamLu<S, N, Size, myriad::detail::OneThread>::Storage of_team[teams];
  };

  TeamLuJob<S> job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, myriad::Index block, Shared& shared) const {
    const int slot = threads.index() / Size;
    const myriad::Index index = myriad::detail::smaller(block * teams + slot, job.batch - 1);
    const bool live = block * teams + slot < job.batch;
    if constexpr (Size == 1) {
      if (live) report_everything<N>(myriad::TeamLu<S, N>(job.a[index]), job, index, true);
    } else {
      report_everything<N>(myriad::TeamLu<S, N, Size, Threads>(shared.of_team[slot], job.a[index], threads), job, index,
                           live);
    }
  }
};

/// For `team_shapes[shape]`. It is compiled beside the library's kernels.
template <class S, int Shape = 0>
void launch_team_lu(const myriad::Context& context, const TeamLuJob<S>& job, int shape) {
  using Kernel = TeamLuKernel<S, team_shapes[Shape].first, team_shapes[Shape].second>;
  if (shape == Shape) {
    myriad::detail::gpu::launch(context, Kernel{job},
                                myriad::detail::divide_up<myriad::Index>(job.batch, Kernel::teams));
  } else if constexpr (Shape + 1 < int{std::size(team_shapes)}) {
    launch_team_lu<S, Shape + 1>(context, job, shape);
  }
}

}  // namespace test
