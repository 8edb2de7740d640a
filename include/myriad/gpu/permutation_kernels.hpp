// The steps of a recursive LU that only move elements.
#pragma once

#include "../algorithm/swaps.hpp"
#include "../algorithm/team.hpp"
#include "../core/operand.hpp"
#include "assignment.hpp"

namespace myriad::detail::gpu {

/// Applies swaps `first` to `last - 1` to all `rows` x `cols` of `a`, or undoes them.
template <class S>
struct SwapKernel {
  /// How many swaps move their rows together, how many such runs are traced beforehand, and how many columns move at a
  /// time.
  static constexpr int run = 128;
  static constexpr int runs = 4;
  static constexpr int width = 64 / int{sizeof(S)};
  /// Each swap of a run has a thread for either of its rows. Those that come to the same row write the same values.
  static constexpr int block_size = 2 * run;
  static constexpr int min_blocks = 4;
  struct Shared {
    int from[runs][block_size], to[runs][block_size];
  };

  Batch<S> a;
  int rows, cols;
  PivotLists pivots;
  int first, last;
  bool undo;
  int tile_width = width;

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(cols, tile_width); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& moves) const {
    const Team<Threads, warp_size, 1> warp(threads);
    const int own = threads.index();
    const TileOfBatch work(block, tiles());
    const Matrix<S> tile = a[work.matrix].from(0, work.tile * tile_width);
    const int tile_cols = smaller(tile_width, cols - work.tile * tile_width);
    MYRIAD_UNROLL_BY(1)
    for (int done = 0; done < last - first;) {
      int traced = 0;
      MYRIAD_UNROLL_BY(1)
      for (; traced < runs && done < last - first; ++traced, done += run) {
        const int count = smaller(run, last - first - done);
        const int begin = undo ? last - done - count : first + done;
        const Swaps swaps{pivots[work.matrix], begin, begin + count, rows};
        const int k = begin + own / (2 * warp_size) * warp_size + warp.lane();
        const int to = own / warp_size % 2 == 0 ? k : swaps.partner(k);
        const int from = warp.any_in_warp(k < swaps.last) ? swaps.follow(warp, to, !undo) : to;
        moves.to[traced][own] = to;
        moves.from[traced][own] = k < swaps.last ? from : to;
      }
      // All runs pass over a few columns while those are in the cache.
      MYRIAD_UNROLL_BY(1)
      for (int left = 0; left < tile_cols; left += width) {
        MYRIAD_UNROLL_BY(1)
        for (int i = 0; i < traced; ++i) {
          move_rows<width>(threads, tile.from(0, left), tile_cols - left, moves.from[i][own], moves.to[i][own]);
          if (last - first > run) threads.sync_block();
        }
      }
    }
  }
};

/// Column j of `to` becomes the column of `from` where the swaps take row j. Without `pivots` that is a copy, and
/// without `from` the identity stands in for it.
template <class S>
struct GatherKernel {
  static constexpr int warps = 8;
  static constexpr int block_size = warps * warp_size;
  static constexpr int min_blocks = 4;
  struct Shared {
    int source[warp_size];
  };

  Batch<const S> from;
  Batch<S> to;
  int rows, cols;
  PivotLists pivots;

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(cols, warp_size); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    constexpr int together = smaller(8, 64 / int{sizeof(S)});
    const Team<Threads, warp_size, warps> team(threads);
    const TileOfBatch work(block, tiles());
    const int left = work.tile * warp_size;
    if (team.in_first_warp()) {
      const Swaps swaps{pivots[work.matrix], 0, pivots.base != nullptr ? cols : 0, cols};
      shared.source[team.lane()] = swaps.follow(team, left + team.lane(), false);
    }
    team.sync();

    const Matrix<const S> in = from ? from[work.matrix] : Matrix<const S>{};
    const Matrix<S> out = to[work.matrix].from(0, left);
    const Index apart = to.row_major ? warps : warp_size;
    MYRIAD_UNROLL_BY(1)
    for (int j = to.row_major ? team.lane() : team.group(); j < smaller(warp_size, cols - left);
         j += to.row_major ? warp_size : warps) {
      const int source = shared.source[j];
      MYRIAD_UNROLL_BY(1)
      for (Index top = to.row_major ? team.group() : team.lane(); top < rows; top += together * apart) {
        S values[together];
        MYRIAD_UNROLL
        for (int i = 0; i < together; ++i) {
          const Index row = top + i * apart;
          values[i] = from_real<S>(row == source ? 1 : 0);
          if (from && row < rows) values[i] = in(row, source);
        }
        MYRIAD_UNROLL
        for (int i = 0; i < together; ++i) {
          if (top + i * apart < rows) out(top + i * apart, j) = values[i];
        }
      }
    }
  }
};

}  // namespace myriad::detail::gpu
