// potrf in place at any size, by recursion on the host. It leaves out info.
#pragma once

#include "../algorithm/sweep.hpp"
#include "../core/cholesky_jobs.hpp"
#include "../core/context.hpp"
#include "cholesky_selection.hpp"
#include "look_ahead.hpp"
#include "sweeps.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

// NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of n
template <class S>
class RecursiveCholesky {
 public:
  RecursiveCholesky(const Context& context, Index batch, Batch<S> a) : context_(context), batch_(batch), a_(a) {}

  /// The triangle of these steps, from which all earlier ones have been taken.
  void factor(Range steps) const {
    const int n = steps.size();
    const Batch<S> corner = a_.from(steps.first, steps.first);
    if (try_directly<any_size>(context_, PotrfJob<S>{{batch_, n, corner.as_const(), false}, corner})) return;
    if (n > 2 * largest_potrf_tile<S> && has_room_to_look_ahead<S>(context_, batch_, n, n))
      return factor_looking_ahead(steps);
    factor_panel(steps.front(), steps.last);
    update(context_.stream(), steps.front(), steps.back(), steps.last);
    factor(steps.back());
  }

 private:
  /// The panels are the leaves of the recursion, so that both ways give the same bits.
  void factor_looking_ahead(Range steps) const {
    const auto end_of_leaf = [&](int first) {
      Range part = steps;
      while (part.size() > largest_potrf_tile<S>) part = first < part.middle() ? part.front() : part.back();
      return part.last;
    };
    const auto update_on = [&](cudaStream_t stream, Range panel, Range cols) {
      update(stream, panel, cols, steps.last);
    };
    look_ahead(
        context_, steps, end_of_leaf, [&](Range panel) { factor_panel(panel, steps.last); },
        [&](Range panel, Range next) { update_on(context_.stream(), panel, next); }, update_on);
  }

  /// In the rows before `end`.
  void factor_panel(Range panel, int end) const {
    factor(panel);
    Sweeps<S>(context_, batch_).solve_triangle(sweep_into(panel, {panel.last, end}, panel));
  }

  void update(cudaStream_t stream, Range panel, Range cols, int end) const {
    Sweeps<S> sweeps(context_, batch_);
    sweeps.use_stream(stream);
    sweeps.subtract_in_triangle(sweep_into(panel, {cols.first, end}, cols));
  }

  /// Takes a panel out of some rows and columns. The transpose of those rows is the solution of a conjugate system.
  [[nodiscard]] Sweep<S> sweep_into(Range panel, Range rows, Range cols) const {
    const int k = panel.first;
    const Batch<S> unknowns = a_.from(rows.first, k).transposed();
    const Sweep<S> whole{a_.from(k, k).as_const(), true, false, false, unknowns, rows.last - k, rows.size()};
    return whole.part({0, panel.size()}, {cols.first - k, cols.last - k});
  }

  const Context& context_;
  Index batch_;
  Batch<S> a_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace myriad::detail::gpu
