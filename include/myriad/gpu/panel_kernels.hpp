// The step of a recursive LU that chooses the pivots: a block or a cluster to each matrix.
#pragma once

#include <cstddef>
#include <iterator>

#include "../algorithm/determinant.hpp"
#include "../algorithm/memory_panel.hpp"
#include "../algorithm/tall_panel.hpp"
#include "../algorithm/team.hpp"
#include "../core/context.hpp"
#include "../core/operand.hpp"
#include "launch.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

/// Steps `first` to `first + cols - 1` of getrf, within their own columns. `a` starts at the first step's diagonal.
template <class S>
struct PanelStep {
  Batch<S> a;
  int rows, cols, first;
  int* pivots;
  Index pivot_stride;
  /// May be null.
  int* info;

  /// `swaps` and `pivot(k)` count from the first step. Whole warps take part.
  template <class Team, class Pivot>
  MYRIAD_INLINE void report(const Team& team, Index matrix, const int* swaps, Pivot pivot) const {
    if (team.rank() < cols) pivots[matrix * pivot_stride + first + team.rank()] = first + swaps[team.rank()];
    const int zero = first_zero_pivot(team, cols, pivot);
    if (team.rank() == 0 && info != nullptr && (first == 0 || (zero != 0 && info[matrix] == 0))) {
      info[matrix] = zero != 0 ? first + zero : 0;
    }
  }
};

template <class S, class Shape, int MinBlocks>
struct TallPanelKernel : PanelStep<S> {
  static constexpr int steps = Shape::steps;
  static constexpr int cluster_size = Shape::blocks;
  static constexpr int block_size = Shape::groups * warp_size;
  static constexpr int min_blocks = MinBlocks;
  using Shared = TallPanelExchange<S, Shape>;
  static_assert(sizeof(Shared) <= portable_shared_bytes);

  [[nodiscard]] int threads_in_use() const { return Shape::warps_for(this->rows) * warp_size; }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& exchange) const {
    const Index matrix = block / cluster_size;
    using Block = Team<Threads, warp_size, Shape::groups>;
    const Block team(threads);
    TallPanel<S, Shape, Block>(team, exchange, this->a[matrix], this->rows, this->cols).factor();
    if (block % cluster_size == 0) this->report(team, matrix, exchange.swaps, [&](int k) { return exchange.pivot[k]; });
  }
};

/// For a panel that is too tall for the registers.
template <class S>
struct MemoryPanelKernel : PanelStep<S> {
  static constexpr int steps = 8;
  static constexpr int warps = 32;
  static constexpr int block_size = warps * warp_size;
  static constexpr int min_blocks = 1;
  struct Shared {
    PivotSearch<warps> search;
    int pivots[steps];
  };

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index matrix, Shared& shared) const {
    const Team<Threads, warp_size, warps> team(threads);
    const Matrix<S> panel = this->a[matrix];
    factor_panel<steps>(team, shared.search, this->rows, panel, shared.pivots, 0, this->cols);
    this->report(team, matrix, shared.pivots, [&](int k) { return panel(k, k); });
  }
};

/// Calls `action` with the kernel of the first row of `Table` that holds the panel, or else calls `otherwise`.
template <const auto& Table, int Blocks, std::size_t Row = 0, class S, class Action, class Otherwise>
auto select_panel_row(const Context& context, const PanelStep<S>& panel, Action action, Otherwise otherwise) {
  if constexpr (Row == std::size(Table)) {
    return otherwise();
  } else {
    constexpr LaunchShape row = Table[Row];
    using Kernel =
        TallPanelKernel<S, TallShape<row.capacity, row.groups, row.panel_width, row.slab, Blocks>, row.min_blocks>;
    if (panel.rows > row.capacity) return select_panel_row<Table, Blocks, Row + 1>(context, panel, action, otherwise);
    return Blocks == 1 || can_launch_clusters<Kernel>(context) ? action(Kernel{panel}) : otherwise();
  }
}

/// A cluster is quicker with a tall panel than one block is, but takes more of the card.
template <class S, class Action>
auto select_panel_kernel(const Context& context, Index batch, const PanelStep<S>& panel, Action action) {
  const auto one_block = [&] {
    return select_panel_row<Tuning<S>::tall, 1>(context, panel, action,
                                                [&] { return action(MemoryPanelKernel<S>{panel}); });
  };
  const bool has_room = batch * blocks_in_cluster <= context.state().multiprocessors;
  if (panel.rows <= (has_room ? tallest_without_cluster : largest_in<Tuning<S>::tall>)) return one_block();
  return select_panel_row<Tuning<S>::clustered, blocks_in_cluster>(context, panel, action, one_block);
}

}  // namespace myriad::detail::gpu
