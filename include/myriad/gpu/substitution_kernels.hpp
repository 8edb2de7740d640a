// getrs with a few right-hand sides, alone or after an elimination.
#pragma once

#include "../algorithm/team.hpp"
#include "../algorithm/tile_substitution.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "streamed_factors.hpp"
#include "tile_io.hpp"

namespace myriad::detail::gpu {

/// What the kernels on tiles have in common. Their parameter `N` is the job's size, if that is known at compile time.
template <class Shape, int MinBlocks>
struct TileKernel : Packing<Shape::team_size> {
  static constexpr int min_blocks = MinBlocks;
  static constexpr bool takes_workspace = Shape::in_workspace;
};

/// As many right-hand sides as can share one pass over the factors. The fused solve takes no more.
inline constexpr int few_right_sides = 4;

/// `TileSubstitution::solve_columns` for one matrix of a job.
template <int Cols, class Substitution, int Rows, class Job>
MYRIAD_INLINE void solve_columns(const Substitution& substitution, const int (&source)[Rows], bool valid,
                                 const Job& job, Index matrix, Index first, bool live) {
  using S = typename Job::Scalar;
  const Matrix<S> x = job.x[matrix];
  substitution.template solve_columns<Cols>(source, first, job.nrhs, job.b[matrix],
                                            [&](int i, Index j, bool solved, S value) {
                                              if (live) x(i, j) = solution(solved && valid, value);
                                            });
}

template <class S, class Shape>
struct FactorWindows {
  FactorWindow<S, Shape> of_team[Packing<Shape::lanes>::teams_per_block];
};

/// getrs for a few right-hand sides: a group takes `Cols` of them, and the factors pass by.
template <int Cols, class Job, class Shape, int N, int MinBlocks>
struct StreamingKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  using Shared = FactorWindows<S, Shape>;

  Job job;

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return Cols == 1 ? 1 : divide_up(job.nrhs, Cols); }
  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch * tiles(); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Group = Team<Threads, Shape::lanes, 1>;
    const Group team(threads);
    const Assignment<Group::size> work(threads, block, job, tiles());
    if (work.warp_is_idle) return;
    const int n = N == any_size ? job.n : N;
    const Index matrix = matrix_of(work.index, tiles());

    const StreamedFactors<S, Shape, Group> factors(team, shared.of_team[work.slot], n, oriented_matrix(job, matrix));
    int source[Shape::rows];
    const bool valid = trace_swaps(team, n, job.pivots[matrix], source);
    solve_columns<Cols>(tile_substitution<FactorWindow<S, Shape>::width>(team, n, job.op, factors), source, valid, job,
                        matrix, (work.index - matrix * tiles()) * Cols, work.live);
  }
};

template <class Job, class Shape, int N, int MinBlocks>
using OneColumnKernel = StreamingKernel<1, Job, Shape, N, MinBlocks>;
template <class Job, class Shape, int N, int MinBlocks>
using FewColumnsKernel = StreamingKernel<few_right_sides, Job, Shape, N, divide_up(2 * MinBlocks, 3)>;

}  // namespace myriad::detail::gpu
