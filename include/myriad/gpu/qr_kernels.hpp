// geqrf for a panel in registers, and the product of Q with columns in registers.
#pragma once

#include "../algorithm/block_group.hpp"
#include "../algorithm/householder_tile.hpp"
#include "../core/qr_jobs.hpp"
#include "assignment.hpp"
#include "block_stage.hpp"

namespace myriad::detail::gpu {

template <class S, class Shape, int MinBlocks>
struct GeqrfKernel : Packing<Shape::team_size> {
  static constexpr int min_blocks = MinBlocks;
  struct Shared : SumsFor<S, Shape> {
    HouseholderExchange<S, Shape> of_team[GeqrfKernel::teams_per_block];
  };

  GeqrfJob<S> job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const auto team = team_for<S, Shape>(threads, shared);
    const Assignment<Shape::team_size> work(threads.index(), block, job.batch);
    if (work.warp_is_idle) return;
    auto& exchange = shared.of_team[work.slot];
    HouseholderTile<S, Shape, decltype(team)> tile(team);
    tile.load(job.from[work.index], job.rows, job.cols);
    tile.factor(exchange, job.steps());
    if (!work.live) return;
    tile.for_each(job.a[work.index], job.rows, job.cols, [](S held, S& stored) { stored = held; });
    S* const tau = job.tau.origin(work.index);
    MYRIAD_UNROLL_BY(1)
    for (int k = team.rank(); k < job.steps(); k += Shape::team_size) tau[k] = exchange.tau[k];
    if (team.rank() == 0 && job.info != nullptr) job.info[work.index] = exchange.info;
  }
};

/// A thread takes a matrix, which passes through shared memory so that the block moves whole sectors.
template <class S, class Shape, int MinBlocks>
struct SmallGeqrfKernel : StagingKernel<S> {
  static constexpr int min_blocks = MinBlocks;

  GeqrfJob<S> job;
  BlockStage<S> from{job.rows, job.cols, job.from.row_major}, to{job.rows, job.cols, job.a.row_major};
  BlockStage<S> last{job.steps(), 1, false, &from};
  IntegerDivisor whole{1};

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, typename StagingKernel<S>::Shared& shared) const {
    this->start_loading(threads, block, shared, from, job.from);
    this->work_on(threads, block, shared, whole, [&](Index index, S* matrix, int) {
      const Team<OneThread, 1, 1> alone({});
      HouseholderTile<S, Shape, Team<OneThread, 1, 1>> tile(alone);
      const auto for_each = [&](auto visit) {
        back_and_forth<Shape::cols, Shape::rows>(
            [&](int j, int i) { visit(tile.at[i][j], matrix + from.offset(i, j), i < job.rows && j < job.cols); });
      };
      for_each([](S& held, const S* staged, bool exists) { held = load_if(exists, staged); });
      HouseholderExchange<S, Shape> found{};
      tile.factor(found, job.steps());
      for_each([](S held, S* staged, bool exists) {
        if (exists) *staged = held;
      });
      unrolled<Shape::cols>([&](auto k) {
        if (k < job.steps()) matrix[last.offset(k, 0)] = found.tau[k];
      });
      if (job.info != nullptr) job.info[index] = found.info;
    });
    this->for_each(threads, block, shared, to, job.a, [](S staged, S& stored) { stored = staged; });
    this->for_each(threads, block, shared, last, job.tau, [](S staged, S& stored) { stored = staged; });
  }
};

/// A block takes columns that are too long for its registers, where they lie.
template <class Job, class S>
struct LongColumnsKernel {
  static constexpr int block_size = 8 * warp_size;
  static constexpr int min_blocks = sizeof(S) > 8 ? 2 : 3;
  using Shared = BlockSums<S, block_size, reflected_together>;

  Job job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    run_in_group(BlockGroup<Threads, S, block_size, reflected_together>(threads, shared), job, block);
  }
};

/// Each group takes a few columns of its own, and the reflectors pass by a step ahead.
template <class S, class Shape, int MinBlocks>
struct ReflectKernel : Packing<Shape::lanes, 4> {
  static constexpr int min_blocks = MinBlocks;
  using Shared = SumsFor<S, Shape>;

  ReflectJob<S> job;

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(job.cols, Shape::cols); }
  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch * tiles(); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const auto team = team_for<S, Shape>(threads, shared);
    const Assignment<Shape::lanes, 4> work(threads.index(), block, items());
    if (work.warp_is_idle) return;
    const Index matrix = matrix_of(work.index, tiles());
    const auto first = static_cast<int>(work.index - matrix * tiles()) * Shape::cols;
    const int cols = smaller(Shape::cols, job.cols - first);
    HouseholderTile<S, Shape, decltype(team)> tile(team);
    tile.load(job.from[matrix].from(0, first), job.from_rows, cols);
    back_and_forth<Shape::cols, Shape::rows>([&](int j, int i) {
      if (job.of_identity) tile.at[i][j] = from_real<S>(tile.row(i) - j == first ? 1 : 0);
      tile.at[i][j] = conjugate_if(job.conjugate, tile.at[i][j]);
    });

    const int own_steps = job.steps_for(first + cols);
    const int steps = Team<Threads, warp_size, 1>(threads).max_in_warp(own_steps);
    const Matrix<const S> reflectors = job.v[matrix];
    const S* const taus = job.tau.origin(matrix);
    const unsigned inside = tile.slots_above(job.rows);
    struct Step {
      S v[Shape::rows], tau;
    };
    const auto fetch = [&](int done, Step& step) {
      const int k = larger(0, job.step_after(done, steps));
      const bool wanted = done < steps && k < own_steps;
      step.tau = load_if(wanted, taus + k);
      MYRIAD_UNROLL
      for (int i = 0; i < Shape::rows; ++i) step.v[i] = from_real<S>(k - team.lane() == i * Shape::lanes ? 1 : 0);
      tile.for_each_in_column(reflectors.from(0, k), wanted ? inside & ~tile.slots_above(k + 1) : 0,
                              [&](int i, S stored) { step.v[i] = stored; });
    };
    Step even;
    Step odd;
    fetch(0, even);
    MYRIAD_UNROLL_BY(1)
    for (int done = 0; done < steps; done += 2) {
      fetch(done + 1, odd);
      tile.reflect(even.v, conjugate_if(job.adjoint, even.tau));
      if (done + 1 == steps) break;
      fetch(done + 2, even);
      tile.reflect(odd.v, conjugate_if(job.adjoint, odd.tau));
    }
    // A neighbour's further steps can change the sign of a zero.
    tile.for_each(job.to[matrix].from(0, first), work.live ? job.rows : 0, cols,
                  [&](S held, S& stored) { stored = unsigned_zeros(conjugate_if(job.conjugate, held)); });
  }
};

}  // namespace myriad::detail::gpu
