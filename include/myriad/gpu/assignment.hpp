// Deals out a launch's items of work to its teams.
#pragma once

#include "../algorithm/team.hpp"
#include "../core/config.hpp"
#include "../core/partial_jobs.hpp"

namespace myriad::detail::gpu {

MYRIAD_INLINE int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

template <int TeamSize, int Warps = 2>
struct Assignment;

/// How teams of a given size are packed into blocks.
template <int TeamSize, int Warps = 2>
struct Packing {
  using Work = Assignment<TeamSize, Warps>;
  static constexpr int block_size = TeamSize > warp_size ? TeamSize : Warps* warp_size;
  static constexpr int teams_per_block = block_size / TeamSize;
  static constexpr int teams_per_warp = larger(1, warp_size / TeamSize);

  static Index blocks(Index items) { return divide_up<Index>(items, teams_per_block); }
};

/// The matrix that an item of work belongs to, if each has `items_each`.
MYRIAD_INLINE Index matrix_of(Index item, int items_each) { return items_each == 1 ? item : item / items_each; }

/// Which item of work a team has. Teams past the end repeat the last item without writing, so that warps stay whole.
template <int TeamSize, int Warps>
struct Assignment {
  int slot;
  Index index;
  bool live;
  bool warp_is_idle;
  /// How many of the warp's teams are live.
  int live_in_warp;

  MYRIAD_INLINE Assignment(int thread, Index block, Index items) {
    constexpr unsigned per_warp = Packing<TeamSize>::teams_per_warp;
    constexpr int per_block = Packing<TeamSize, Warps>::teams_per_block;
    slot = per_block == 1 ? 0 : static_cast<int>(static_cast<unsigned>(thread) / TeamSize);
    const Index left = items - (block * per_block + static_cast<unsigned>(slot) / per_warp * per_warp);
    warp_is_idle = left <= 0;
    live_in_warp = static_cast<int>(smaller<Index>(per_warp, left));
    live = block * per_block + slot < items;
    index = live ? block * per_block + slot : items - 1;
  }

  /// For a job of the LU family, with `items_each` to a matrix.
  template <class Threads, class Job>
  MYRIAD_INLINE Assignment(Threads threads, Index block, [[maybe_unused]] const Job& job, int items_each)
      : Assignment(threads.index(), block, job.batch * items_each) {
    if constexpr (is_masked<Job>) keep_accepted(threads, job.mask, items_each);
  }

  /// Moves the items that a mask accepts to the front of the warp, as if there were no others.
  template <class Threads>
  MYRIAD_INLINE void keep_accepted([[maybe_unused]] Threads threads, Mask mask, int items_each = 1) {
    if (!mask || warp_is_idle) return;
    const bool accepted = live && mask.accepts(matrix_of(index, items_each));
    if constexpr (TeamSize >= warp_size) {
      warp_is_idle = !accepted;
    } else {
      const int lane = threads.index() % warp_size;
      const unsigned leaders = threads.warp_ballot(accepted && lane % TeamSize == 0);
      live_in_warp = count_bits(leaders);
      warp_is_idle = live_in_warp == 0;
      live = lane / TeamSize < live_in_warp;
      int source = 0;
      MYRIAD_UNROLL
      for (int step = warp_size / 2; step >= TeamSize; step /= 2) {
        const int before = count_bits(leaders & ((1U << (source + step)) - 1));
        if (before <= smaller(lane / TeamSize, live_in_warp - 1)) source += step;
      }
      index = threads.shuffle(index, source, warp_size);
    }
  }
};

/// The matrix and the tile of it that a block has, in a launch of fewer than 2^32.
struct TileOfBatch {
  Index matrix;
  int tile;

  MYRIAD_INLINE TileOfBatch(Index block, int tiles)
      : matrix(static_cast<unsigned>(block) / static_cast<unsigned>(tiles)),
        tile(static_cast<int>(block - matrix * tiles)) {}
};

}  // namespace myriad::detail::gpu
