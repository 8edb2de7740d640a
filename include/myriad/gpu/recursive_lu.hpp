// getrf, getrs and getri at any size, by recursion on the host: each step is one launch for the whole batch.
//
// Halving leaves nearly all of the arithmetic in large products, which spread even a single matrix over the card.
#pragma once

#include <algorithm>
#include <type_traits>

#include "../algorithm/sweep.hpp"
#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "../core/operand.hpp"
#include "elementwise_kernel.hpp"
#include "launch.hpp"
#include "look_ahead.hpp"
#include "panel_kernels.hpp"
#include "permutation_kernels.hpp"
#include "sweeps.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

// NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of n
template <class S>
class RecursiveLu : Sweeps<S> {
 public:
  using Sweeps<S>::Sweeps;

  /// Does nothing if `to` is `from`.
  void copy(Batch<const S> from, Batch<S> to, int rows, int cols) const {
    swap_rows(from, {to, rows, cols, {}, 0, 0, false});
  }

  /// getrf of a copy of `from`, for matrices of any shape. The job's `info` may be null. Unless L is `wanted`, some of
  /// it misses its swaps.
  void factor(Batch<const S> from, const RectangularJob<S>& job, bool lower_is_wanted = true) const {
    const Range steps{0, smaller(job.rows, job.cols)};
    factor_columns(from, job, steps, lower_is_wanted);
    apply_steps(from, job, steps, {steps.last, job.cols});
  }

  void substitute(Op op, Batch<const S> lu, PivotLists pivots, int n, Batch<const S> b, Batch<S> x, int cols) const {
    const bool plain = op == Op::none;
    swap_rows(b, {x, n, cols, pivots, 0, plain ? n : 0, false});
    // The unit triangle comes first in LU, and last in its transpose.
    for (const bool upper : {false, true}) {
      solve_triangle({lu.oriented(op), op == Op::adjoint, upper, upper != plain, x, n, cols});
    }
    if (!plain) swap_rows(x.as_const(), {x, n, cols, pivots, 0, n, true});
  }

  /// getri, apart from the factors. `places` is room for n numbers a matrix.
  void invert(Batch<const S> lu, PivotLists pivots, int n, Batch<S> x, int* places) const {
    const auto sweep_into = [&](const int* columns) {
      solve({lu, false, false, true, x, n, n, Start::identity, columns});
      solve({lu, false, true, false, x, n, n, Start::lower_triangle, columns});
    };
    if (x.row_major) {
      // Columns in their final places would lie scattered along the rows, so they are put in order afterwards.
      sweep_into(nullptr);
      swap_rows(x.transposed().as_const(), {x.transposed(), n, n, pivots, 0, n, true});
    } else {
      enqueue(PlacesKernel{pivots, n, places});
      sweep_into(places);
    }
  }

 private:
  using Sweeps<S>::solve, Sweeps<S>::solve_triangle, Sweeps<S>::enqueue, Sweeps<S>::waves;
  using Sweeps<S>::context_, Sweeps<S>::batch_, Sweeps<S>::stream_;

  /// Some steps, within their own columns. A column is copied when its first swaps reach it.
  void factor_columns(Batch<const S> from, const RectangularJob<S>& job, Range steps, bool lower_is_wanted) const {
    if (steps.size() <= widest_panel && try_panel(from, job, steps)) return;
    if (steps.size() >= 4 * widest_panel &&
        has_room_to_look_ahead<S>(context_, batch_, job.rows - steps.first, steps.size())) {
      return factor_looking_ahead(from, job, steps, lower_is_wanted);
    }
    const Batch<const S> in_place = job.a.as_const();
    factor_columns(from, job, steps.front(), true);
    apply_steps(from, job, steps.front(), steps.back());
    factor_columns(in_place, job, steps.back(), lower_is_wanted);
    if (lower_is_wanted) apply_swaps(in_place, job, steps.back(), steps.front());
  }

  void factor_looking_ahead(Batch<const S> from, const RectangularJob<S>& job, Range steps,
                            bool lower_is_wanted) const {
    look_ahead(
        context_, steps, [](int first) { return first + widest_panel; },
        [&](Range panel) { factor_columns(from, job, panel, true); },
        [&](Range panel, Range next) { apply_steps(from, job, panel, next); },
        [&](cudaStream_t stream, Range panel, Range rest) {
          RecursiveLu aside = *this;
          aside.use_stream(stream);
          aside.apply_steps(from, job, panel, rest);
          from = job.a.as_const();
          if (lower_is_wanted) aside.apply_swaps(from, job, panel, {steps.first, panel.first});
        });
  }

  /// Enqueues the kernel for a panel's height, unless the panel is too wide for it.
  [[nodiscard]] bool try_panel(Batch<const S> from, const RectangularJob<S>& job, Range steps) const {
    const PanelStep<S> panel{job.a.from(steps.first, steps.first),
                             job.rows - steps.first,
                             steps.size(),
                             steps.first,
                             job.pivots,
                             smaller(job.rows, job.cols),
                             job.info};
    return select_panel_kernel(context_, batch_, panel, [&](const auto& kernel) {
      if (panel.cols > kernel.steps) return false;
      copy(from, job.a, job.rows, steps.last);
      launch(context_, kernel, batch_ * cluster_size<std::decay_t<decltype(kernel)>>, stream_);
      return true;
    });
  }

  void apply_steps(Batch<const S> from, const RectangularJob<S>& job, Range steps, Range cols) const {
    if (cols.size() == 0) return;
    apply_swaps(from, job, steps, cols);
    const Sweep<S> sweep{job.a.as_const(), false, false, true, job.a.from(0, cols.first), job.rows, cols.size()};
    solve(sweep.part(steps, {steps.first, job.rows}));
  }

  void apply_swaps(Batch<const S> from, const RectangularJob<S>& job, Range steps, Range cols) const {
    const PivotLists pivots{job.pivots, smaller(job.rows, job.cols)};
    swap_rows(from.from(0, cols.first),
              {job.a.from(0, cols.first), job.rows, cols.size(), pivots, steps.first, steps.last, false});
  }

  /// Copies `from` first, unless it is the same.
  void swap_rows(Batch<const S> from, const RowSwaps<S>& swaps) const {
    const bool copies = !from.starts_with(swaps.a.as_const());
    const int count = swaps.last - swaps.first;
    const int height = swaps.rows - swaps.first;
    if ((!copies && count == 0) || swaps.cols == 0) return;
    const ColumnSwapKernel<S> by_columns{swaps, from};
    if (from.row_major == swaps.a.row_major && height <= by_columns.most_rows && (copies || count * 8 >= height) &&
        (count == 0 || waves(by_columns) >= 2)) {
      return enqueue_swaps(by_columns);
    }
    if (copies) launch_elementwise(context_, CopyJob<S>{{batch_, swaps.rows, swaps.cols, swaps.a}, from}, stream_);
    if (count > 0) enqueue_swaps(SwapKernel<S>{swaps});
  }

  /// Each block traces the swaps for itself, so it takes as many columns as leave the card full.
  template <class Kernel>
  void enqueue_swaps(Kernel kernel) const {
    kernel.tile_width *= static_cast<int>(std::clamp(waves(kernel) / 2, 1.0, 8.0));
    enqueue(kernel);
  }
};
// NOLINTEND(misc-no-recursion)

}  // namespace myriad::detail::gpu
