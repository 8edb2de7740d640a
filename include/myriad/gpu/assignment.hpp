// Deals out a launch's items of work to its teams.
#pragma once

#include "../algorithm/team.hpp"
#include "../core/config.hpp"

namespace myriad::detail::gpu {

/// How teams of a given size are packed into blocks.
template <int TeamSize, int Warps = 2>
struct Packing {
  static constexpr int block_size = TeamSize > warp_size ? TeamSize : Warps* warp_size;
  static constexpr int teams_per_block = block_size / TeamSize;
  static constexpr int teams_per_warp = larger(1, warp_size / TeamSize);

  static Index blocks(Index items) { return divide_up<Index>(items, teams_per_block); }
};

/// Which item of work a team has. Teams past the end repeat the last item without writing, so that warps stay whole.
template <int TeamSize, int Warps = 2>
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
};

/// The matrix that an item of work belongs to, if each has `items_each`.
MYRIAD_INLINE Index matrix_of(Index item, int items_each) { return items_each == 1 ? item : item / items_each; }

/// The matrix and the tile of it that a block has, in a launch of fewer than 2^32.
struct TileOfBatch {
  Index matrix;
  int tile;

  MYRIAD_INLINE TileOfBatch(Index block, int tiles)
      : matrix(static_cast<unsigned>(block) / static_cast<unsigned>(tiles)),
        tile(static_cast<int>(block - matrix * tiles)) {}
};

}  // namespace myriad::detail::gpu
