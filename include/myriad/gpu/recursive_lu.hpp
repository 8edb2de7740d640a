// getrf, getrs and getri for matrices of any size, by recursion on the host: each step is one launch for the whole
// batch.
//
// Halving leaves nearly all of the arithmetic in large products, which spread even a single matrix over the card.
#pragma once

#include <algorithm>
#include <type_traits>

#include "../core/context.hpp"
#include "../core/operand.hpp"
#include "launch.hpp"
#include "panel_kernels.hpp"
#include "permutation_kernels.hpp"
#include "product_kernels.hpp"
#include "triangle_kernels.hpp"

namespace myriad::detail::gpu {

// NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of n
template <class S>
class RecursiveLu {
 public:
  RecursiveLu(const Context& context, Index batch) : context_(context), batch_(batch) {}

  /// Does nothing if `to` is `from`.
  void copy(Batch<const S> from, Batch<S> to, int rows, int cols) const {
    if (!from.starts_with(to.as_const())) enqueue(GatherKernel<S>{from, to, rows, cols, {}});
  }

  /// getrf in place. `info` may be null.
  void factor(Batch<S> a, int rows, int cols, int* pivots, int* info) const {
    const int steps = smaller(rows, cols);
    const PanelStep<S> whole{a, rows, cols, 0, pivots, steps, info};
    factor_columns(whole, 0, steps);
    if (cols > steps) apply_steps(whole, 0, steps, cols);
  }

  /// getrs in place.
  void substitute(Op op, Batch<const S> lu, PivotLists pivots, int n, Batch<S> x, int cols) const {
    const bool plain = op == Op::none;
    const SwapKernel<S> swaps{x, n, cols, pivots, 0, n, !plain};
    if (plain) swap_rows(swaps);
    // The unit triangle comes first in LU, and last in its transpose.
    for (const bool lower : {true, false}) {
      const Triangle<S> t{plain ? lu : lu.transposed(), op == Op::adjoint, lower, lower == plain};
      cols <= few_columns ? solve<true>(t, 0, n, x, cols) : solve(t, 0, n, x, cols);
    }
    if (!plain) swap_rows(swaps);
  }

  /// The inverse of the product of the factors, apart from them.
  void invert_factors(Batch<const S> lu, int n, Batch<S> x) const {
    enqueue(GatherKernel<S>{{}, x, n, n, {}});
    solve({lu, false, true, true}, 0, n, x, n, /*of_identity=*/true);
    solve({lu, false, false, false}, 0, n, x, n);
  }

  /// Turns that into the inverse of the matrix.
  void swap_columns(Batch<const S> x, PivotLists pivots, int n, Batch<S> inverse) const {
    enqueue(GatherKernel<S>{x, inverse, n, n, pivots});
  }

 private:
  /// Up to here it is quicker to read the factors again for each column than to waste most of a tile.
  static constexpr int few_columns = 4;

  template <class Kernel>
  void enqueue(const Kernel& kernel) const {
    if (kernel.tiles() > 0) launch(context_, kernel, batch_ * kernel.tiles());
  }

  /// About half way, where the kernels' tiles end.
  static int middle(int first, int last) {
    int unit = 64;
    while (unit >= last - first) unit /= 2;
    return first + divide_up(divide_up(last - first, unit), 2) * unit;
  }

  /// Steps `first` to `last - 1`, within their own columns.
  void factor_columns(const PanelStep<S>& whole, int first, int last) const {
    PanelStep<S> panel = whole;
    panel.a = whole.a.from(first, first);
    panel.rows -= first;
    panel.cols = last - first;
    panel.first = first;
    if (try_panel(panel)) return;
    const int half = middle(first, last);
    factor_columns(whole, first, half);
    apply_steps(whole, first, half, last);
    factor_columns(whole, half, last);
    swap_rows(whole, half, last, first, half);
  }

  /// Enqueues the kernel for a panel's height, unless the panel is too wide for it.
  [[nodiscard]] bool try_panel(const PanelStep<S>& panel) const {
    return select_panel_kernel(context_, batch_, panel, [&](const auto& kernel) {
      if (panel.cols <= kernel.steps) launch(context_, kernel, batch_ * cluster_size<std::decay_t<decltype(kernel)>>);
      return panel.cols <= kernel.steps;
    });
  }

  /// Applies the swaps of steps `first` to `last - 1` to columns `left` to `right - 1`.
  void swap_rows(const PanelStep<S>& whole, int first, int last, int left, int right) const {
    swap_rows(
        {whole.a.from(0, left), whole.rows, right - left, {whole.pivots, whole.pivot_stride}, first, last, false});
  }

  /// Each block traces the swaps for itself, so it takes as many columns as leave the card full.
  void swap_rows(SwapKernel<S> kernel) const {
    const Index resident = Index{kernel.min_blocks} * context_.state().multiprocessors;
    kernel.tile_width *= static_cast<int>(std::clamp<Index>(batch_ * kernel.tiles() / (2 * resident + 1), 1, 8));
    enqueue(kernel);
  }

  /// Applies steps `first` to `last - 1` to the columns that follow them, as far as `end`.
  void apply_steps(const PanelStep<S>& whole, int first, int last, int end) const {
    const Triangle<S> lower{whole.a.as_const(), false, true, true};
    const Batch<S> x = whole.a.from(0, last);
    swap_rows(whole, first, last, last, end);
    solve(lower, first, last, x, end - last);
    eliminate(lower, {first, last}, {last, whole.rows}, x, end - last, end - last);
  }

  struct Rows {
    int first, last;
  };

  /// Takes the `known` rows of x out of the `others`.
  template <bool FewColumns = false>
  void eliminate(const Triangle<S>& t, Rows known, Rows others, Batch<S> x, int cols, int zeros_from) const {
    const ProductStep<S> step{t.matrix.from(others.first, known.first),
                              t.conjugate,
                              x.from(known.first, 0).as_const(),
                              x.from(others.first, 0),
                              others.last - others.first,
                              cols,
                              known.last - known.first,
                              zeros_from,
                              !t.lower};
    if constexpr (FewColumns) {
      enqueue(VectorProductKernel<S>{step});
    } else {
      enqueue(ProductKernel<S>{step});
    }
  }

  /// Tall strips save launches and trips through memory, but only products give a narrow x enough blocks.
  [[nodiscard]] int tallest_strip(int cols) const {
    const Index strips = batch_ * divide_up(cols, TriangleKernel<S>::Shape::cols);
    return strips >= context_.state().multiprocessors / 2 && !is_complex<S> ? 256 : 128;
  }

  /// Solves for rows `first` to `last - 1` of x. The solution for a lower triangle and the identity is lower
  /// triangular.
  template <bool FewColumns = false>
  void solve(const Triangle<S>& t, int first, int last, Batch<S> x, int cols, bool of_identity = false) const {
    using Leaf = std::conditional_t<FewColumns, VectorTriangleKernel<S>, TriangleKernel<S>>;
    if (last - first <= (FewColumns ? VectorTriangleKernel<S>::capacity : tallest_strip(cols))) {
      Triangle<S> block = t;
      block.matrix = t.matrix.from(first, first);
      return enqueue(
          Leaf{{block, x.from(first, 0), last - first, of_identity ? last : cols, of_identity ? first : cols}});
    }
    const int half = middle(first, last);
    const Rows early = t.lower ? Rows{first, half} : Rows{half, last};
    const Rows late = t.lower ? Rows{half, last} : Rows{first, half};
    solve<FewColumns>(t, early.first, early.last, x, cols, of_identity);
    eliminate<FewColumns>(t, early, late, x, of_identity ? half : cols, of_identity ? first : cols);
    solve<FewColumns>(t, late.first, late.last, x, cols, of_identity);
  }

  const Context& context_;
  Index batch_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace myriad::detail::gpu
