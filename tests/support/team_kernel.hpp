// Gives each matrix of a job to a team, as a user's kernel would.
#pragma once

#include <iterator>
#include <myriad/algorithm/team.hpp>
#include <myriad/core/context.hpp>
#include <myriad/core/operand.hpp>
#include <myriad/gpu/launch.hpp>
#include <utility>

namespace test {

/// N and the size of the team.
inline constexpr std::pair<int, int> team_shapes[] = {{1, 1},   {5, 1},   {7, 4},   {16, 8},  {23, 16},
                                                      {13, 32}, {37, 32}, {19, 64}, {50, 128}};

template <class S, class Number>
MYRIAD_INLINE S as_scalar(Number value) {
  return myriad::detail::from_real<S>(static_cast<myriad::detail::Real<S>>(value));
}

template <class S>
struct Writer {
  myriad::detail::Matrix<S> to;
  bool live;

  MYRIAD_INLINE void operator()(int row, int col, S value) const {
    if (live) to(row, col) = value;
  }
};

/// In place, by both forms of `solve`.
template <class Factors, class S>
MYRIAD_INLINE void solve_three_columns(const Factors& factors, myriad::detail::Matrix<S> b, bool live) {
  factors.solve([&](int row) { return b(row, 0); }, [&](int row, S value) { Writer<S>{b, live}(row, 0, value); });
  factors.template solve<2>(b.from(0, 1), Writer<S>{b.from(0, 1), live});
}

template <class Job, int N, int Size>
struct UsersKernel {
  template <class Threads>
  using Factors = typename Job::template Factors<N, Size, Threads>;
  using Alone = Factors<myriad::detail::OneThread>;

  static constexpr int block_size = Size > 32 ? Size : N > 32 ? 32 : 64;
  static constexpr int teams = block_size / Size;
  static constexpr int min_blocks = 1;
  struct Shared {
    typename Alone::Storage of_team[teams];
  };

  Job job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, myriad::Index block, Shared& shared) const {
    const int slot = threads.index() / Size;
    const myriad::Index index = myriad::detail::smaller(block * teams + slot, job.batch - 1);
    const bool live = block * teams + slot < job.batch;
    if constexpr (Size == 1) {
      if (live) job.template report_everything<N>(Alone(job.a[index]), index, true);
    } else {
      job.template report_everything<N>(Factors<Threads>(shared.of_team[slot], job.a[index], threads), index, live);
    }
  }
};

/// For `team_shapes[shape]`. It is compiled beside the library's kernels.
template <class Job, int Shape = 0>
void launch_in_teams(const myriad::Context& context, const Job& job, int shape) {
  using Kernel = UsersKernel<Job, team_shapes[Shape].first, team_shapes[Shape].second>;
  if (shape == Shape) {
    myriad::detail::gpu::launch(context, Kernel{job},
                                myriad::detail::divide_up<myriad::Index>(job.batch, Kernel::teams));
  } else if constexpr (Shape + 1 < int{std::size(team_shapes)}) {
    launch_in_teams<Job, Shape + 1>(context, job, shape);
  }
}

/// The host has only teams of one, and takes this size.
inline constexpr int n_on_host = 5;

template <class Job>
void run_in_teams(const myriad::Context& context, const Job& job, int shape) {
  constexpr int n = n_on_host;
  if (context.is_gpu()) return launch_in_teams(context, job, shape);
  for (myriad::Index i = 0; i < job.batch; ++i) {
    job.template report_everything<n>(typename UsersKernel<Job, n, 1>::Alone(job.a[i]), i, true);
  }
}

}  // namespace test

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define MYRIAD_LAUNCH_IN_TEAMS(Job) template void test::launch_in_teams(const myriad::Context&, const test::Job&, int);
#define MYRIAD_TEAMS_ARE_COMPILED_ELSEWHERE(Job)                                                                      \
  extern MYRIAD_LAUNCH_IN_TEAMS(Job<float>) extern MYRIAD_LAUNCH_IN_TEAMS(Job<double>) extern MYRIAD_LAUNCH_IN_TEAMS( \
      Job<myriad::detail::Complex<float>>) extern MYRIAD_LAUNCH_IN_TEAMS(Job<myriad::detail::Complex<double>>)
// NOLINTEND(bugprone-macro-parentheses)
