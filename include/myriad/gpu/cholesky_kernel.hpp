// The kernels that take a whole job on a positive definite matrix.
#pragma once

#include "../algorithm/cholesky_tile.hpp"
#include "../algorithm/staged_cholesky.hpp"
#include "../core/cholesky_jobs.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "assignment.hpp"
#include "substitution_kernels.hpp"

namespace myriad::detail::gpu {

/// potrf alone, from memory to registers and back.
template <class Job, class Shape, int N, int MinBlocks>
struct PotrfKernel : Packing<Shape::team_size> {
  using S = typename Job::Scalar;
  static constexpr int min_blocks = MinBlocks;
  struct Shared {
    CholeskyExchange<S, Shape> of_team[PotrfKernel::teams_per_block];
  };

  Job job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Members = Team<Threads, Shape::lanes, Shape::groups>;
    const Members team(threads);
    const Assignment<Shape::team_size> work(threads.index(), block, job.batch);
    if (work.warp_is_idle) return;
    const int n = N == any_size ? job.n : N;
    auto& exchange = shared.of_team[work.slot];
    CholeskyTile<S, Shape, Members>(team, exchange, n)
        .factor(job.a[work.index], job.factor[work.index], work.live && job.factor);
    if (team.in_first_warp())
      report_roots(team, job, work.index, work.live, n, [&](int k, int) { return exchange.roots[k]; });
  }
};

/// potrs for one right-hand side, which a group holds while the factor passes by.
template <class Job, class Shape, int N, int MinBlocks>
struct PotrsKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  using Shared = FactorWindows<S, Shape>;

  Job job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Group = Team<Threads, Shape::lanes, 1>;
    const Group team(threads);
    const Assignment<Group::size> work(threads.index(), block, job.batch);
    if (work.warp_is_idle) return;
    const int n = N == any_size ? job.n : N;
    const StreamedFactors<S, Shape, Group, true> factors(team, shared.of_team[work.slot], n, job.a[work.index]);
    const auto substitution =
        tile_substitution<FactorWindow<S, Shape>::width>(team, n, job.conjugate ? Op::adjoint : Op::none, factors);
    int rows[Shape::rows];
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) rows[i] = substitution.row(i);
    solve_columns<1>(substitution, rows, true, job, work.index, 0, work.live);
  }
};

/// A solve or an inverse, in shared memory: factor the triangle if need be, and use the factor.
template <class Job, class Shape, int N, int MinBlocks>
struct CholeskyKernel : Packing<Shape::team_size, Shape::panel_width == 0 ? 2 : 1> {
  using S = typename Job::Scalar;
  using Work = typename CholeskyKernel::Packing::Work;
  static constexpr int min_blocks = MinBlocks;
  struct Shared {
    CholeskyStorage<S, Shape> of_team[CholeskyKernel::teams_per_block];
  };

  Job job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Members = Team<Threads, Shape::lanes, Shape::groups>;
    const Members team(threads);
    const Work work(threads.index(), block, job.batch);
    if (work.warp_is_idle) return;
    const int n = N == any_size ? job.n : N;
    const auto& lower = shared.of_team[work.slot].lower;
    const StagedCholesky<S, Shape, Members> cholesky(team, shared.of_team[work.slot], n);
    const auto for_each = [&](const auto& matrices, bool transposed, auto visit) {
      auto* stored = matrices.origin(work.index) + (team.lane() + team.group() * matrices.ld);
      Cursor lines(stored, Shape::groups * matrices.ld);
      const auto start = [&] { stored = in_global_memory(lines.next()); };
      const auto take = [&](S& staged, int, int slot) { visit(staged, stored[slot * Shape::lanes]); };
      matrices.row_major != transposed ? cholesky.template for_each<true>(start, take)
                                       : cholesky.template for_each<false>(start, take);
    };

    for_each(job.a, false, [&](S& staged, const S& stored) { threads.start_copy(&staged, &stored); });
    threads.finish_copies();
    team.sync();
    if (!job.factored) cholesky.factor();
    const bool sound = report_roots(team, job, work.index, work.live, n, lower);

    if constexpr (is_job<PotrsJob, Job>) {
      const Matrix<const S> b = job.b[work.index];
      const auto put = [&, x = job.x[work.index]](int i, int j, S value) {
        if (work.live) x(i, j) = value;
      };
      job.nrhs <= Shape::groups ? cholesky.template solve<1>(job.nrhs, job.conjugate, sound, b, put)
                                : cholesky.template solve<few_right_sides>(job.nrhs, job.conjugate, sound, b, put);
    } else {
      invert_factor<S>(team, n, lower);
      MYRIAD_UNROLL_BY(1)
      for (int mirror = job.rest == Rest::mirrored ? 1 : 0; mirror >= 0; --mirror) {
        for_each(job.inverse, mirror != 0, [&](const S& staged, S& stored) {
          if (work.live) stored = solution(sound, conjugate_if(mirror != 0, staged));
        });
      }
    }
  }
};

}  // namespace myriad::detail::gpu
