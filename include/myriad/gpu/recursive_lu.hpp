// getrf, getrs and getri at any size, by recursion on the host: each step is one launch for the whole batch.
//
// Halving leaves nearly all of the arithmetic in large products, which spread even a single matrix over the card.
#pragma once

#include <algorithm>
#include <type_traits>

#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "../core/operand.hpp"
#include "launch.hpp"
#include "panel_kernels.hpp"
#include "permutation_kernels.hpp"
#include "product_kernels.hpp"
#include "triangle_kernels.hpp"

namespace myriad::detail::gpu {

/// Steps, rows or columns `first` to `last - 1`.
struct Range {
  int first, last;

  [[nodiscard]] int size() const { return last - first; }
  [[nodiscard]] Range front() const { return {first, middle()}; }
  [[nodiscard]] Range back() const { return {middle(), last}; }

  /// About half way, where the kernels' tiles end.
  [[nodiscard]] int middle() const {
    int unit = 64;
    while (unit >= size()) unit /= 2;
    return first + divide_up(divide_up(size(), unit), 2) * unit;
  }
};

// NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of n
template <class S>
class RecursiveLu {
 public:
  RecursiveLu(const Context& context, Index batch) : context_(context), batch_(batch) {}

  /// Does nothing if `to` is `from`.
  void copy(Batch<const S> from, Batch<S> to, int rows, int cols) const {
    if (!from.starts_with(to.as_const())) enqueue(GatherKernel<S>{from, to, rows, cols, {}});
  }

  /// getrf, for matrices of any shape. The job's `info` may be null.
  void factor(const RectangularJob<S>& job) const {
    const Range steps{0, smaller(job.rows, job.cols)};
    factor_columns(job, steps);
    if (job.cols > steps.last) apply_steps(job, steps, {steps.last, job.cols});
  }

  /// getrs in place.
  void substitute(Op op, Batch<const S> lu, PivotLists pivots, int n, Batch<S> x, int cols) const {
    const bool plain = op == Op::none;
    const SwapKernel<S> swaps{x, n, cols, pivots, 0, n, !plain};
    if (plain) swap_rows(swaps);
    // The unit triangle comes first in LU, and last in its transpose.
    for (const bool lower : {true, false}) {
      const Triangle<S> t{plain ? lu : lu.transposed(), op == Op::adjoint, lower, lower == plain};
      cols <= few_columns ? solve<true>(t, {0, n}, x, cols) : solve(t, {0, n}, x, cols);
    }
    if (!plain) swap_rows(swaps);
  }

  /// The inverse of the product of the factors, apart from them.
  void invert_factors(Batch<const S> lu, int n, Batch<S> x) const {
    enqueue(GatherKernel<S>{{}, x, n, n, {}});
    solve({lu, false, true, true}, {0, n}, x, n, /*of_identity=*/true);
    solve({lu, false, false, false}, {0, n}, x, n);
  }

  /// Turns that into the inverse of the matrix.
  void swap_columns(Batch<const S> x, PivotLists pivots, int n, Batch<S> inverse) const {
    enqueue(GatherKernel<S>{x, inverse, n, n, pivots});
  }

 private:
  /// Up to here it is quicker to read the factors again for each column than to waste most of a tile.
  static constexpr int few_columns = 2;

  template <class Kernel>
  void enqueue(const Kernel& kernel) const {
    static_assert(sizeof(typename Kernel::Shared) <= portable_shared_bytes);
    if (kernel.tiles() > 0) launch(context_, kernel, batch_ * kernel.tiles());
  }

  /// Some steps, within their own columns.
  void factor_columns(const RectangularJob<S>& job, Range steps) const {
    const PanelStep<S> panel{job.a.from(steps.first, steps.first),
                             job.rows - steps.first,
                             steps.size(),
                             steps.first,
                             job.pivots,
                             smaller(job.rows, job.cols),
                             job.info};
    if (try_panel(panel)) return;
    factor_columns(job, steps.front());
    apply_steps(job, steps.front(), steps.back());
    factor_columns(job, steps.back());
    apply_swaps(job, steps.back(), steps.front());
  }

  /// Enqueues the kernel for a panel's height, unless the panel is too wide for it.
  [[nodiscard]] bool try_panel(const PanelStep<S>& panel) const {
    return select_panel_kernel(context_, batch_, panel, [&](const auto& kernel) {
      if (panel.cols <= kernel.steps) launch(context_, kernel, batch_ * cluster_size<std::decay_t<decltype(kernel)>>);
      return panel.cols <= kernel.steps;
    });
  }

  void apply_steps(const RectangularJob<S>& job, Range steps, Range cols) const {
    const Triangle<S> lower{job.a.as_const(), false, true, true};
    const Batch<S> x = job.a.from(0, cols.first);
    apply_swaps(job, steps, cols);
    solve(lower, steps, x, cols.size());
    eliminate(lower, steps, {steps.last, job.rows}, x, cols.size(), cols.size());
  }

  void apply_swaps(const RectangularJob<S>& job, Range steps, Range cols) const {
    const PivotLists pivots{job.pivots, smaller(job.rows, job.cols)};
    swap_rows({job.a.from(0, cols.first), job.rows, cols.size(), pivots, steps.first, steps.last, false});
  }

  /// Each block traces the swaps for itself, so it takes as many columns as leave the card full.
  void swap_rows(SwapKernel<S> kernel) const {
    const Index resident = Index{kernel.min_blocks} * context_.state().multiprocessors;
    kernel.tile_width *= static_cast<int>(std::clamp<Index>(batch_ * kernel.tiles() / (2 * resident + 1), 1, 8));
    enqueue(kernel);
  }

  /// Takes the `known` rows of x out of the `others`.
  template <bool FewColumns = false>
  void eliminate(const Triangle<S>& t, Range known, Range others, Batch<S> x, int cols, int zeros_from) const {
    using Kernel = std::conditional_t<FewColumns, VectorProductKernel<S>, ProductKernel<S>>;
    enqueue(Kernel{{t.matrix.from(others.first, known.first), t.conjugate, x.from(known.first, 0).as_const(),
                    x.from(others.first, 0), others.size(), cols, known.size(), zeros_from, !t.lower}});
  }

  [[nodiscard]] bool has_few_strips(int cols) const {
    return batch_ * divide_up(cols, TriangleKernel<S>::Shape::cols) <= context_.state().multiprocessors / 2;
  }

  /// Tall strips save launches and trips through memory, but only products give a narrow x enough blocks.
  [[nodiscard]] int tallest_strip(int cols) const {
    return has_few_strips(cols) || std::is_same_v<S, Complex<double>> ? 128 : 256;
  }

  /// Solves for some rows of x. The solution for a lower triangle and the identity is lower triangular.
  template <bool FewColumns = false>
  void solve(const Triangle<S>& t, Range rows, Batch<S> x, int cols, bool of_identity = false) const {
    const int zeros_from = of_identity ? rows.first : cols;
    if (rows.size() <= (FewColumns ? VectorTriangleKernel<S>::capacity : tallest_strip(cols))) {
      const Triangle<S> block{t.matrix.from(rows.first, rows.first), t.conjugate, t.lower, t.unit_diagonal};
      const TriangleStep<S> step{block, x.from(rows.first, 0), rows.size(), of_identity ? rows.last : cols, zeros_from};
      if constexpr (FewColumns) {
        return enqueue(VectorTriangleKernel<S>{step});
      } else {
        return has_few_strips(step.cols) ? enqueue(TriangleKernel<S, is_complex<S>>{step})
                                         : enqueue(TriangleKernel<S>{step});
      }
    }
    const Range early = t.lower ? rows.front() : rows.back();
    const Range late = t.lower ? rows.back() : rows.front();
    solve<FewColumns>(t, early, x, cols, of_identity);
    eliminate<FewColumns>(t, early, late, x, of_identity ? early.last : cols, zeros_from);
    solve<FewColumns>(t, late, x, cols, of_identity);
  }

  const Context& context_;
  Index batch_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace myriad::detail::gpu
