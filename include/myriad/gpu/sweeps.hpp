// Triangular solves and products at any size, by recursion on the host: each step is one launch for the whole batch.
#pragma once

#include "../algorithm/sweep.hpp"
#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "launch.hpp"
#include "sweep_kernels.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

// NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of n
template <class S>
class Sweeps {
 public:
  /// Up to here it is quicker to read the factors again for each column than to waste most of a tile.
  static constexpr int few_columns = 2;

  Sweeps(const Context& context, Index batch, BorrowedProduct<S> borrowed = nullptr)
      : context_(context), batch_(batch), borrowed_(borrowed) {}

  void use_stream(cudaStream_t stream) { stream_ = stream; }

  void solve_triangle(const Sweep<S>& sweep) const { sweep.cols <= few_columns ? solve<true>(sweep) : solve(sweep); }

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

  /// For known unknowns from the first on, and a result of which only the upper triangle exists.
  void subtract_in_triangle(const Sweep<S>& sweep) const {
    run_strips(Product<S>{sweep, sweep.x.as_const(), sweep.terms.last, true});
  }

  struct Sides {
    int rows, cols, depth;
  };

  /// Takes a b from c, with `a` perhaps conjugated. Its columns are padded with zeros to whole slices.
  void subtract_product(Sides sides, Batch<const S> a, bool conjugate, Batch<const S> b, Batch<S> c,
                        Start start) const {
    // A sweep's rows come after its terms.
    const int top = round_up(sides.depth, slice_depth);
    const Sweep<S> sweep{a.from(-top, 0), conjugate, false,   false,    c.from(-top, 0),        top + sides.rows,
                         sides.cols,      start,     nullptr, {0, top}, {top, top + sides.rows}};
    const Product<S> product{sweep, b, sides.depth, false};
    sides.rows < wide.panel_width ? enqueue(NarrowStrips<Product<S>>{product}) : run_strips(product);
  }

 protected:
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

  const Context& context_;
  Index batch_;
  cudaStream_t stream_ = context_.stream();

 private:
  /// From this many terms and columns, a borrowed product is quicker than strips.
  static constexpr int smallest_borrowed = 256;

  static constexpr LaunchShape narrow = Tuning<S>::strips[0], wide = Tuning<S>::strips[1];
  template <class Work = Sweep<S>>
  using NarrowStrips =
      StripKernel<Work, StripShape<S, narrow.panel_width, narrow.lanes, narrow.groups>, narrow.min_blocks>;
  template <class Work = Sweep<S>>
  using WideStrips = StripKernel<Work, StripShape<S, wide.panel_width, wide.lanes, wide.groups>, wide.min_blocks>;
  // The shape decides which zeros of the identity meet a NaN, so for small matrices the batch must not choose it.
  static_assert(narrow.capacity >= largest_small);

  [[nodiscard]] bool borrows_for(const Sweep<S>& sweep) const {
    return borrowed_ != nullptr && smaller(sweep.terms.size(), sweep.cols) >= smallest_borrowed;
  }

  /// Whole strips save launches and trips through memory, but where there are few of them only products fill the card.
  /// The identity's differ in length, so it takes more of them.
  [[nodiscard]] bool takes_whole_strips(const Sweep<S>& sweep) const {
    if (borrows_for(sweep) && sweep.rows.size() > smallest_borrowed + widest_panel) return false;
    return sweep.rows.size() <= largest_small ||
           waves(WideStrips<>{sweep}) >= (sweep.start == Start::identity ? 2 : 0.8);
  }

  template <bool FewColumns>
  void run(const Sweep<S>& sweep) const {
    if constexpr (FewColumns) {
      sweep.solves() ? enqueue(VectorTriangleKernel<S>{sweep}) : enqueue(VectorProductKernel<S>{sweep});
    } else {
      if (!sweep.solves() && borrows_for(sweep) && borrowed_(context_, sweep.as_product(batch_))) return;
      run_strips(sweep);
    }
  }

  template <class Work>
  void run_strips(const Work& sweep) const {
    const bool little_work = sweep.n <= narrow.capacity || waves(WideStrips<>{sweep}) < 0.5;
    little_work ? enqueue(NarrowStrips<Work>{sweep}) : enqueue(WideStrips<Work>{sweep});
  }

  BorrowedProduct<S> borrowed_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace myriad::detail::gpu
