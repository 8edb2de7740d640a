// Kernels that leave their matrices in global memory: diagonals, products and counts.
#pragma once

#include <cstddef>

#include "../algorithm/in_memory.hpp"
#include "../algorithm/team.hpp"
#include "../core/jobs.hpp"
#include "assignment.hpp"
#include "launch.hpp"

namespace myriad::detail::gpu {

/// One block to a product of any size.
template <class Job>
struct GemmKernel {
  static constexpr int warps = 8;
  static constexpr int block_size = warps * warp_size;
  static constexpr int min_blocks = 2;
  struct Shared {};

  Job job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index index, Shared&) const {
    run_in_memory(Team<Threads, warp_size, warps>(threads), job, index);
  }
};

/// Runs a kernel that takes workspace in a bounded number of blocks. Each has its own, and takes item after item.
template <class Kernel>
struct InTurns {
  static constexpr int block_size = Kernel::block_size;
  static constexpr int min_blocks = Kernel::min_blocks;
  using Shared = typename Kernel::Shared;

  Kernel kernel;
  Index blocks;
  std::byte* workspace;
  std::size_t workspace_each;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    MYRIAD_UNROLL_BY(1)
    for (Index item = block; item < kernel.items(); item += blocks) {
      kernel(threads, item, shared, workspace + static_cast<std::size_t>(block) * workspace_each);
      threads.sync_block();
    }
  }
};

template <class S, int Lanes>
struct DiagonalKernel : Packing<Lanes, 8> {
  static constexpr int min_blocks = 1;
  struct Shared {};

  DiagonalJob<S> job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared&) const {
    using Group = Team<Threads, Lanes, 1>;
    const Assignment<Lanes, 8> work(threads.index(), block, job.batch);
    // Teams past the end write the last matrix's results again, from the same warp.
    if (!work.warp_is_idle) run_in_memory(Group(threads), job, work.index);
  }
};

template <int Lanes, class S>
void launch_diagonal(const Context& context, const DiagonalJob<S>& job) {
  launch(context, DiagonalKernel<S, Lanes>{{}, job}, DiagonalKernel<S, Lanes>::blocks(job.batch));
}

struct CountFailuresKernel {
  static constexpr int block_size = 256;
  static constexpr int min_blocks = 1;
  static constexpr int items_per_block = 8 * block_size;
  struct Shared {};

  CountFailuresJob job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared&) const {
    const Team<Threads, warp_size, 1> warp(threads);
    const Index start = block * items_per_block;
    int count = 0;
    int first_from_end = 0;
    for (int item = threads.index(); item < items_per_block && start + item < job.batch; item += block_size) {
      if (job.info[start + item] == 0) continue;
      ++count;
      first_from_end = larger(first_from_end, items_per_block - item);
    }
    first_from_end = warp.max_in_warp(first_from_end);
    for (int mask = 1; mask < warp_size; mask *= 2) count += warp.exchange(count, mask);
    if (warp.rank() == 0 && count > 0) {
      threads.atomic_add(&job.failures->count, count);
      threads.atomic_min(&job.failures->first, start + items_per_block - first_from_end);
    }
  }
};

}  // namespace myriad::detail::gpu
