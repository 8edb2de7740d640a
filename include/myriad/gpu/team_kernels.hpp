// Kernels in which a team works on its matrix where it lies: norms, residuals and updates of an inverse.
#pragma once

#include <type_traits>

#include "../algorithm/in_memory.hpp"
#include "../algorithm/inverse_update.hpp"
#include "../algorithm/norm.hpp"
#include "../algorithm/residual.hpp"
#include "../algorithm/team.hpp"
#include "../core/matrix_jobs.hpp"
#include "assignment.hpp"
#include "launch.hpp"

namespace myriad::detail::gpu {

template <class Job, int TeamSize, class Exchange>
struct TeamKernel : Packing<TeamSize, 4> {
  using Packed = Packing<TeamSize, 4>;
  /// Those that keep more in shared memory need more registers too.
  static constexpr int min_blocks =
      (sizeof(Exchange) * Packed::teams_per_block > 16384 ? 512 : 1024) / Packed::block_size;
  struct Shared {
    Exchange of_team[Packed::teams_per_block];
  };
  static_assert(sizeof(Shared) <= portable_shared_bytes);

  Job job;
  Index items;
  Mask mask;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const Team<Threads, smaller(TeamSize, warp_size), divide_up(TeamSize, warp_size)> team(threads);
    Assignment<TeamSize, 4> work(threads.index(), block, items);
    work.keep_accepted(threads, mask);
    if (!work.warp_is_idle) run_in_team(team, shared.of_team[work.slot], job, work.index, work.live);
  }
};

template <int TeamSize, class Exchange, class Job>
void launch_teams(const Context& context, const Job& job, Index items, Mask mask = {}) {
  using Kernel = TeamKernel<Job, TeamSize, Exchange>;
  launch(context, Kernel{{}, job, items, mask}, Kernel::blocks(items));
}

/// Calls `action(team_size, capacity)` with constants that suit this many lines. Only the last may have more.
template <class Action>
void with_team_for(int lines, Action action) {
  if (lines <= 8) return action(Constant<4>{}, Constant<8>{});
  if (lines <= 32) return action(Constant<32>{}, Constant<32>{});
  if (lines <= 64) return action(Constant<128>{}, Constant<64>{});
  action(Constant<512>{}, Constant<largest_fused_update>{});
}

template <class Job>
void launch_line_sums(const Context& context, const Job& job, int lines, Index items, Mask mask = {}) {
  with_team_for(lines, [&](auto team, auto) {
    constexpr int size = decltype(team)::value;
    launch_teams<size, TeamValues<size>>(context, job, items, mask);
  });
}

template <class S>
void enqueue(const Context& context, const NormJob<S>& job) {
  launch_line_sums(context, job, smaller(job.cols, job.strip_width), job.batch * job.strips());
}

template <class S>
void enqueue(const Context& context, const ResidualJob<S>& job) {
  launch_line_sums(context, job, job.n, job.batch, job.mask());
}

template <class S>
void enqueue(const Context& context, const UpdateJob<S>& job) {
  if (job.is_row_ratio()) {
    return job.n <= 64 ? launch_teams<4, NoExchange>(context, job, job.batch)
                       : launch_teams<warp_size, NoExchange>(context, job, job.batch);
  }
  with_team_for(job.n, [&](auto team, auto most) {
    constexpr int size = decltype(team)::value;
    constexpr int capacity = decltype(most)::value;
    if (job.change.k == 1) return launch_teams<size, UpdateExchange<S, 1, capacity>>(context, job, job.batch, job.mask);
    launch_teams<size, UpdateExchange<S, highest_fused_rank, capacity>>(context, job, job.batch, job.mask);
  });
}

}  // namespace myriad::detail::gpu
