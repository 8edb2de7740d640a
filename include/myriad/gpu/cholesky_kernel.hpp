// The kernels that take a whole job on a positive definite matrix.
#pragma once

#include <type_traits>

#include "../algorithm/cholesky_tile.hpp"
#include "../algorithm/inverse_tile.hpp"
#include "../algorithm/staged_cholesky.hpp"
#include "../core/cholesky_jobs.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "assignment.hpp"
#include "launch.hpp"
#include "substitution_kernels.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

/// Larger matrices gain too little from being factored in the same kernel to be worth the time that it takes to
/// compile.
template <class S>
inline constexpr int largest_fused_inverse = Tuning<S>::potrf[row_holding(Tuning<S>::potrf, 32)].capacity;

/// A factor or an inverse, from memory to registers and back.
template <class Job, class Shape, int N, int MinBlocks>
struct TriangleKernel : Packing<Shape::team_size> {
  using S = typename Job::Scalar;
  using Exchange = std::conditional_t<is_job<PotriJob, Job>, InverseExchange<S, Shape>, CholeskyExchange<S, Shape>>;
  static constexpr int min_blocks = MinBlocks;
  struct Shared {
    Exchange of_team[TriangleKernel::teams_per_block];
  };
  // A card that takes the factor must take the inverse too, for the matrix may be overwritten by then.
  static_assert(sizeof(Shared) <= portable_shared_bytes);

  Job job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Members = Team<Threads, Shape::lanes, Shape::groups>;
    const Members team(threads);
    const Assignment<Shape::team_size> work(threads.index(), block, job.batch);
    if (work.warp_is_idle) return;
    const int n = N == any_size ? job.n : N;
    Exchange& exchange = shared.of_team[work.slot];
    const auto report = [&] {
      return report_roots(team, job, work.index, work.live, n, [&](int k, int) { return exchange.roots[k]; });
    };
    if constexpr (is_job<PotrfJob, Job>) {
      CholeskyTile<S, Shape, Members> tile(team, exchange, n);
      const Matrix<S> factor = job.factor[work.index];
      tile.load(job.a[work.index]);
      tile.factor([&](int j) { tile.store_columns(j, factor, work.live && job.factor); });
      if (team.in_first_warp()) report();
    } else {
      InverseTile<S, Shape, Members> tile(team, exchange, n);
      tile.load(job.a[work.index]);
      if constexpr (Shape::capacity <= largest_fused_inverse<S>) {
        if (!job.factored) tile.factor([](int) {});
      }
      if (job.factored) tile.share_roots();
      tile.invert(report());
      tile.store(job.inverse[work.index], work.live);
      if (job.rest == Rest::mirrored) tile.store_mirror_image(job.inverse[work.index], work.live);
    }
  }
};

/// potrs for one right-hand side, which a group holds while the factor passes by.
template <class Job, class Shape, int N, int MinBlocks>
struct StreamingPotrsKernel : TileKernel<Shape, MinBlocks> {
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

/// A solve in shared memory, where the triangle is first factored if need be.
template <class Job, class Shape, int N, int MinBlocks>
struct StagedPotrsKernel : Packing<Shape::team_size, Shape::panel_width == 0 ? 2 : 1> {
  using S = typename Job::Scalar;
  using Work = typename StagedPotrsKernel::Packing::Work;
  static constexpr int min_blocks = MinBlocks;
  struct Shared {
    CholeskyStorage<S, Shape> of_team[StagedPotrsKernel::teams_per_block];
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
    const S* stored = job.a.origin(work.index) + (team.lane() + team.group() * job.a.ld);
    Cursor lines(stored, Shape::groups * job.a.ld);
    const auto start = [&] { stored = in_global_memory(lines.next()); };
    const auto fetch = [&](S& staged, int, int slot) { threads.start_copy(&staged, stored + slot * Shape::lanes); };
    job.a.row_major ? cholesky.template for_each<true>(start, fetch) : cholesky.template for_each<false>(start, fetch);
    threads.finish_copies();
    team.sync();
    if (!job.factored) cholesky.factor();
    const bool sound = report_roots(team, job, work.index, work.live, n, lower);

    const Matrix<const S> b = job.b[work.index];
    const auto put = [&, x = job.x[work.index]](int i, int j, S value) {
      if (work.live) x(i, j) = value;
    };
    job.nrhs <= Shape::groups ? cholesky.template solve<1>(job.nrhs, job.conjugate, sound, b, put)
                              : cholesky.template solve<few_right_sides>(job.nrhs, job.conjugate, sound, b, put);
  }
};

}  // namespace myriad::detail::gpu
