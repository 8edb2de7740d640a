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
#include "panel_kernels.hpp"
#include "permutation_kernels.hpp"
#include "side_stream.hpp"
#include "sweep_kernels.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

// NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of n
template <class S>
class RecursiveLu {
 public:
  /// Up to here it is quicker to read the factors again for each column than to waste most of a tile.
  static constexpr int few_columns = 2;

  RecursiveLu(const Context& context, Index batch, BorrowedProduct<S> borrowed = nullptr)
      : context_(context), batch_(batch), borrowed_(borrowed) {}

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

  void solve_triangle(const Sweep<S>& sweep) const { sweep.cols <= few_columns ? solve<true>(sweep) : solve(sweep); }

  /// getri, apart from the factors. `places` is room for n numbers a matrix.
  void invert(Batch<const S> lu, PivotLists pivots, int n, Batch<S> x, int* places) const {
    enqueue(PlacesKernel{pivots, n, places});
    solve({lu, false, false, true, x, n, n, Start::identity, places});
    solve({lu, false, true, false, x, n, n, Start::lower_triangle, places});
  }

 private:
  /// From this many terms and columns, a borrowed product is quicker than strips.
  static constexpr int smallest_borrowed = 256;

  static constexpr LaunchShape narrow = Tuning<S>::strips[0], wide = Tuning<S>::strips[1];
  using NarrowStrips =
      StripKernel<S, StripShape<S, narrow.panel_width, narrow.lanes, narrow.groups>, narrow.min_blocks>;
  using WideStrips = StripKernel<S, StripShape<S, wide.panel_width, wide.lanes, wide.groups>, wide.min_blocks>;
  // The shape decides which zeros of the identity meet a NaN, so for small matrices the batch must not choose it.
  static_assert(narrow.capacity >= largest_small);

  template <class Kernel>
  void enqueue(const Kernel& kernel) const {
    static_assert(sizeof(typename Kernel::Shared) <= portable_shared_bytes);
    if (kernel.tiles() > 0) launch(context_, kernel, batch_ * kernel.tiles(), stream_);
  }

  /// How many times over a launch would fill the card.
  template <class Kernel>
  [[nodiscard]] double waves(const Kernel& kernel) const {
    return static_cast<double>(batch_ * kernel.tiles()) / (Kernel::min_blocks * context_.state().multiprocessors + 1);
  }

  /// Some steps, within their own columns. A column is copied when its first swaps reach it.
  void factor_columns(Batch<const S> from, const RectangularJob<S>& job, Range steps, bool lower_is_wanted) const {
    if (steps.size() <= widest_panel && try_panel(from, job, steps)) return;
    if (gains_by_looking_ahead(job, steps)) return factor_looking_ahead(from, job, steps, lower_is_wanted);
    const Batch<const S> in_place = job.a.as_const();
    factor_columns(from, job, steps.front(), true);
    apply_steps(from, job, steps.front(), steps.back());
    factor_columns(in_place, job, steps.back(), lower_is_wanted);
    if (lower_is_wanted) apply_swaps(in_place, job, steps.back(), steps.front());
  }

  /// Whether the panels leave room on the card, and an update of the other columns takes about as long as one of them.
  [[nodiscard]] bool gains_by_looking_ahead(const RectangularJob<S>& job, Range steps) const {
    const Index multiprocessors = context_.state().multiprocessors;
    const Index bytes = batch_ * (job.rows - steps.first) * steps.size() * Index{sizeof(S)};
    return steps.size() >= 4 * widest_panel && 4 * batch_ <= multiprocessors && bytes <= multiprocessors << 20U;
  }

  /// `factor_columns`, right-looking. The next panel is updated first, and factored while the others are.
  void factor_looking_ahead(Batch<const S> from, const RectangularJob<S>& job, Range steps,
                            bool lower_is_wanted) const {
    SideStream side(context_);
    RecursiveLu aside = *this;
    aside.stream_ = side.get();
    const auto panel_from = [&](int first) { return Range{first, smaller(first + widest_panel, steps.last)}; };
    for (Range panel = panel_from(steps.first); panel.size() > 0; panel = panel_from(panel.last)) {
      const Range next = panel_from(panel.last);
      factor_columns(from, job, panel, true);
      side.join();
      apply_steps(from, job, panel, next);
      side.fork();
      aside.apply_steps(from, job, panel, {next.last, steps.last});
      from = job.a.as_const();
      if (lower_is_wanted) aside.apply_swaps(from, job, panel, {steps.first, panel.first});
    }
    side.join();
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
    if (!from.row_major && !swaps.a.row_major && height <= by_columns.most_rows && (copies || count * 8 >= height) &&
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

  [[nodiscard]] bool borrows_for(const Sweep<S>& sweep) const {
    return borrowed_ != nullptr && smaller(sweep.terms.size(), sweep.cols) >= smallest_borrowed;
  }

  /// Whole strips save launches and trips through memory, but where there are few of them only products fill the card.
  /// The identity's differ in length, so it takes more of them.
  [[nodiscard]] bool takes_whole_strips(const Sweep<S>& sweep) const {
    if (borrows_for(sweep) && sweep.rows.size() > smallest_borrowed + widest_panel) return false;
    return sweep.rows.size() <= largest_small || waves(WideStrips{sweep}) >= (sweep.start == Start::identity ? 2 : 0.8);
  }

  /// For a sweep that solves.
  template <bool FewColumns = false>
  void solve(const Sweep<S>& sweep) const {
    const Range terms = sweep.terms;
    if (FewColumns ? terms.size() <= VectorTriangleKernel<S>::capacity : takes_whole_strips(sweep)) {
      return run<FewColumns>(sweep);
    }
    const bool all_terms = terms.last == sweep.rows.last;
    const Range early = all_terms ? terms.front() : terms;
    const Range late{early.last, sweep.rows.last};
    solve<FewColumns>(sweep.part(early, early));
    run<FewColumns>(sweep.part(early, late));
    if (!all_terms) return;
    Sweep<S> rest = sweep.part(late, late);
    if (rest.start == Start::lower_triangle) rest.start = Start::stored;
    solve<FewColumns>(rest);
  }

  template <bool FewColumns>
  void run(const Sweep<S>& sweep) const {
    if constexpr (FewColumns) {
      sweep.solves() ? enqueue(VectorTriangleKernel<S>{sweep}) : enqueue(VectorProductKernel<S>{sweep});
    } else {
      if (!sweep.solves() && borrows_for(sweep) && borrowed_(context_, sweep.as_product(batch_))) return;
      const bool little_work = sweep.n <= narrow.capacity || waves(WideStrips{sweep}) < 0.5;
      little_work ? enqueue(NarrowStrips{sweep}) : enqueue(WideStrips{sweep});
    }
  }

  const Context& context_;
  Index batch_;
  BorrowedProduct<S> borrowed_;
  cudaStream_t stream_ = context_.stream();
};
// NOLINTEND(misc-no-recursion)

}  // namespace myriad::detail::gpu
