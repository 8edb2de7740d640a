// The steps of a recursive LU that only move elements.
#pragma once

#include <cstdint>

#include "../algorithm/swaps.hpp"
#include "../algorithm/team.hpp"
#include "../core/operand.hpp"
#include "assignment.hpp"

namespace myriad::detail::gpu {

/// Applies swaps `first` to `last - 1` to all `rows` x `cols` of `a`, or undoes them.
template <class S>
struct RowSwaps {
  Batch<S> a;
  int rows, cols;
  PivotLists pivots;
  int first, last;
  bool undo;
};

/// Touches only the rows that move.
template <class S>
struct SwapKernel : RowSwaps<S> {
  using RowSwaps<S>::a, RowSwaps<S>::rows, RowSwaps<S>::cols, RowSwaps<S>::first, RowSwaps<S>::last, RowSwaps<S>::undo;
  /// How many swaps move their rows together, how many such runs are traced beforehand, and how many columns move at a
  /// time.
  static constexpr int run = 128;
  static constexpr int runs = 4;
  static constexpr int width = 64 / int{sizeof(S)};
  /// Threads that come to the same row write the same values.
  static constexpr int block_size = 2 * run;
  static constexpr int min_blocks = 4;
  struct Shared {
    int from[runs][block_size], to[runs][block_size];
  };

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
        const Swaps swaps{this->pivots[work.matrix], begin, begin + count, rows};
        const int k = begin + own / (2 * warp_size) * warp_size + warp.lane();
        const int to = swaps.row_of(k, own / warp_size % 2);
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

/// For swaps that reach most sectors: whole columns pass through shared memory, where it costs nothing to scatter. It
/// can copy from the same layout as well, if the swaps start at row 0.
template <class S>
struct ColumnSwapKernel : RowSwaps<S> {
  using RowSwaps<S>::a, RowSwaps<S>::rows, RowSwaps<S>::cols, RowSwaps<S>::first, RowSwaps<S>::last;
  static constexpr int most_rows = 2048;
  static constexpr int room = most_rows * 16 / int{sizeof(S)};
  static constexpr int warps = 8;
  static constexpr int block_size = warps * warp_size;
  static constexpr int min_blocks = 5;
  struct Shared {
    S columns[room];
    std::uint16_t partner[most_rows], source[most_rows];
  };

  Batch<const S> from;
  int tile_width = warps;

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(cols, tile_width); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const Team<Threads, warp_size, warps> team(threads);
    const TileOfBatch work(block, tiles());
    if (a.row_major) return move_short_rows(team, work, shared);
    const int height = rows - first;
    const int busy_warps = smaller(warps, room / height);
    const int left = work.tile * tile_width + team.group();
    const int right = team.group() < busy_warps ? smaller(cols, (work.tile + 1) * tile_width) : 0;
    const Matrix<const S> in = from[work.matrix].from(first, 0);
    const Matrix<S> out = a[work.matrix].from(first, 0);
    S* const column = shared.columns + smaller(team.group(), busy_warps - 1) * height;
    const auto fetch = [&](int j) {
      const S* const stored = &in(0, j);
      MYRIAD_UNROLL_BY(4)
      for (int i = team.lane(); j < right && i < height; i += warp_size) threads.start_copy(column + i, stored + i);
    };
    fetch(left);
    find_sources(team, work.matrix, shared);

    MYRIAD_UNROLL_BY(1)
    for (int j = left; j < right; j += busy_warps) {
      threads.finish_copies();
      team.sync_warp();
      S* const stored = &out(0, j);
      MYRIAD_UNROLL_BY(4)
      for (int i = team.lane(); i < height; i += warp_size) {
        if (const int source = shared.source[i]; source != i || in.origin != out.origin) stored[i] = column[source];
      }
      team.sync_warp();
      fetch(j + busy_warps);
    }
  }

 private:
  /// The whole block takes a few columns together, so that it moves whole sectors of their rows.
  template <class Team>
  MYRIAD_INLINE void move_short_rows(const Team& team, TileOfBatch work, Shared& shared) const {
    const int height = rows - first;
    int shift = 5;
    while (height << shift > room || 1 << shift > tile_width) --shift;
    const int own = team.rank() & ((1 << shift) - 1);
    const int end = smaller(cols, (work.tile + 1) * tile_width);
    const Matrix<const S> in = from[work.matrix].from(first, own);
    const Matrix<S> out = a[work.matrix].from(first, own);
    const auto for_each_row = [&](int left, auto visit) {
      MYRIAD_UNROLL_BY(4)
      for (int i = team.rank() >> shift; left + own < end && i < height; i += block_size >> shift) visit(i);
    };
    const auto fetch = [&](int left) {
      for_each_row(left, [&](int i) { team.threads().start_copy(shared.columns + (i << shift) + own, &in(i, left)); });
    };
    fetch(work.tile * tile_width);
    find_sources(team, work.matrix, shared);
    MYRIAD_UNROLL_BY(1)
    for (int left = work.tile * tile_width; left < end; left += 1 << shift) {
      team.threads().finish_copies();
      team.sync();
      for_each_row(left, [&](int i) {
        const int source = shared.source[i];
        if (source != i || in.origin != out.origin) out(i, left) = shared.columns[(source << shift) + own];
      });
      team.sync();
      fetch(left + (1 << shift));
    }
  }

  /// One thread makes the swaps, which takes less of the multiprocessor than to trace each row.
  template <class Team>
  MYRIAD_INLINE void find_sources(const Team& team, Index matrix, Shared& shared) const {
    const Swaps swaps{this->pivots[matrix], first, last, rows};
    MYRIAD_UNROLL_BY(1)
    for (int i = team.rank(); i < rows - first; i += block_size) {
      shared.source[i] = static_cast<std::uint16_t>(i);
      shared.partner[i] = static_cast<std::uint16_t>(swaps.partner(first + i) - first);
    }
    team.sync();
    MYRIAD_UNROLL_BY(4)
    for (int done = 0; team.rank() == 0 && done < last - first; ++done) {
      const int k = this->undo ? last - first - 1 - done : done;
      swap_values(shared.source[k], shared.source[shared.partner[k]]);
    }
    team.sync();
  }
};

/// Lists where the swaps bring each of n rows from, which is where its column of the inverse belongs.
struct PlacesKernel {
  static constexpr int block_size = 4 * warp_size;
  static constexpr int min_blocks = 1;
  struct Shared {};

  PivotLists pivots;
  int n;
  int* places;

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(n, block_size); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared&) const {
    const TileOfBatch work(block, tiles());
    const int row = work.tile * block_size + threads.index();
    const int source = Swaps{pivots[work.matrix], 0, n, n}.follow(Team<Threads, warp_size, 1>(threads), row, true);
    if (row < n) places[work.matrix * n + row] = source;
  }
};

}  // namespace myriad::detail::gpu
