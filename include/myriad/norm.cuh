// Norms, and condition numbers from LU factors. Nothing waits.
#pragma once

#include "core/arguments.hpp"
#include "core/array.hpp"
#include "detail/condition_steps.hpp"

namespace myriad {

/// The norm of each matrix, of any shape. It is NaN if an element is, and 0 for an empty matrix.
template <class A>
void norm(const Context& context, const A& a, Norm kind, detail::RealValues<A> result) {
  detail::Arguments<detail::ElementOf<A>> arguments(context, "norm");
  const detail::Extents shape = a.view().geometry();
  const auto in = arguments.input("a", a, shape);
  detail::run_norm(context, shape, kind, in, arguments.array("result", result, shape.batch));
}

template <class A>
[[nodiscard]] Array<detail::Real<detail::ElementOf<A>>> norm(const Context& context, const A& a, Norm kind) {
  Array<detail::Real<detail::ElementOf<A>>> result(context, a.batch(), detail::Uninitialized{});
  norm(context, a, kind, result);
  return result;
}

template <class A>
[[nodiscard]] Array<detail::Real<detail::ElementOf<A>>> norm(const A& a, Norm kind) {
  return norm(a.context(), a, kind);
}

/// 1 / (norm(A) norm(inverse of A)) in the 1-norm, given getrf's factors of A: computed, not estimated. It is 0 for a
/// singular matrix. A solution has lost about -log10(rcond) digits. The back end is that of the product LU.
template <class Factors>
void rcond_from_lu(const Context& context, const Factors& lu, detail::RealValues<Factors> rcond,
                   Backend backend = Backend::automatic) {
  detail::Arguments<detail::ElementOf<Factors>> arguments(context, "rcond_from_lu");
  const Index batch = lu.batch();
  const int n = arguments.side_of("lu", lu);
  const auto in = arguments.input("lu", lu, {batch, n, n});
  detail::run_condition<detail::Scalar<detail::ElementOf<Factors>>>(
      context, {batch, n, in, arguments.array("rcond", rcond, batch)}, backend);
}

}  // namespace myriad
