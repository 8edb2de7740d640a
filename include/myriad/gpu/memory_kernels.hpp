// Kernels that leave their matrices in global memory: diagonals, products, copies and counts.
#pragma once

#include <cstddef>

#include "../algorithm/elementwise.hpp"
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

/// The shape of the kernels that make one pass over a flat range.
struct FlatKernel {
  static constexpr int block_size = 256;
  static constexpr int min_blocks = 1;
  static constexpr int items_per_block = 8 * block_size;
  struct Shared {};

  static Index blocks(Index items) { return divide_up<Index>(items, items_per_block); }
};

template <class Job>
struct ElementwiseKernel : FlatKernel {
  Job job;

  [[nodiscard]] Index blocks() const { return FlatKernel::blocks(element_order(job).size()); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared&) const {
    const ElementOrder order = element_order(job);
    const auto length = static_cast<unsigned>(order.line_length);
    const auto count = static_cast<unsigned>(order.line_count);
    // Only the block's first element needs 64-bit division.
    const Index first_line = block * items_per_block / length;
    const Index first_matrix = first_line / count;
    const auto at_start = static_cast<unsigned>(block * items_per_block - first_line * length);
    const auto line_start = static_cast<unsigned>(first_line - first_matrix * count);
    for (int item = threads.index(); item < items_per_block; item += block_size) {
      const unsigned along = at_start + static_cast<unsigned>(item);
      const unsigned lines = line_start + along / length;
      const Index matrix = first_matrix + lines / count;
      if (matrix >= order.batch) break;
      const auto at = static_cast<int>(along % length);
      const auto line = static_cast<int>(lines % count);
      write_element(job, matrix, order.row_major ? line : at, order.row_major ? at : line);
    }
  }
};

struct CountFailuresKernel : FlatKernel {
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
