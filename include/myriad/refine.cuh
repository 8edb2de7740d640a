// Iterative refinement of solutions. Nothing waits.
#pragma once

#include <utility>

#include "core/arguments.hpp"
#include "core/matrix_jobs.hpp"
#include "core/temporary.hpp"
#include "detail/native.hpp"

namespace myriad {

/// LAPACK's limit on the steps of a refinement.
inline constexpr int usual_refinement_steps = 5;

/// Improves solutions x of op(a) x = b, given getrf's output for `a` or for a matrix close to it. Each matrix stops
/// when its backward error is down to the unit roundoff or fails to halve. That error is the least relative change to
/// the elements of a and b that makes x exact, for the worst of its columns. With no steps, only the error is found.
template <class A, class Factors, class B, class X>
void refine(const Context& context, Op op, const A& a, const Factors& lu, ArrayView<const int> pivots, const B& b,
            X&& x, detail::RealValues<A> backward_error, int most_steps = usual_refinement_steps) {
  using T = detail::ElementOf<A>;
  using S = detail::Scalar<T>;
  if (most_steps < 0) detail::fail("refine: most_steps is ", most_steps, ", expected at least 0");
  detail::Arguments<T> arguments(context, "refine");
  const Index batch = x.batch();
  const int n = arguments.side_of("a", a);
  const auto nrhs = static_cast<int>(b.cols());
  const auto matrices = arguments.input("a", a, {batch, n, n});
  const auto factors = arguments.input("lu", lu, {batch, n, n});
  const detail::PivotLists lists = arguments.pivots(pivots, lu.batch(), n);
  const auto right_sides = arguments.input("b", b, {batch, n, nrhs});
  const auto solutions = arguments.output("x", std::forward<X>(x), {batch, n, nrhs});
  auto* const errors = arguments.array("backward_error", backward_error, batch);
  if (!solutions) return detail::set_bytes(context, errors, 0, sizeof(*errors) * detail::to_size(batch));

  const Index piece = detail::items_in_temporary(batch, n, sizeof(S) * detail::to_size(Index{n} * nrhs + 1));
  const detail::Temporary<S> residuals(context, piece, n, nrhs);
  const detail::Temporary<int> unfinished(context, piece);
  detail::for_each_piece(batch, piece, [&](Index first, Index count) {
    detail::ResidualJob<S> residual{count,
                                    n,
                                    nrhs,
                                    matrices.skip(first).oriented(op),
                                    op == Op::adjoint,
                                    right_sides.skip(first),
                                    solutions.skip(first),
                                    residuals.batch(),
                                    errors + first,
                                    unfinished.data(),
                                    false};
    const detail::GetrsJob<S> correction{
        {{count, n, factors.skip(first), {}}, lists.skip(first)}, op, nrhs, residuals.input(), residuals.batch()};
    detail::run_native(context, residual);
    residual.corrects = true;
    for (int step = 0; step < most_steps; ++step) {
      detail::run_native(context, detail::MaskedGetrsJob<S>{correction, {unfinished.data()}});
      detail::run_native(context, residual);
    }
  });
}

}  // namespace myriad
