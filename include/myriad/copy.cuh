// Filling, copying and converting matrices, in a context's memory and to and from the host.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/arguments.hpp"
#include "core/jobs.hpp"
#include "core/transfer.hpp"
#include "core/workspace.hpp"
#include "detail/native.hpp"

namespace myriad {
namespace detail {

/// Copies between `matrices` and packed host values, towards whichever side is not const, and waits.
template <class Matrices, class Value>
void transfer(const Context& context, const char* call, Extents extents, Batch<Matrices> matrices, Value* values,
              Layout layout) {
  using S = std::remove_const_t<Matrices>;
  constexpr bool upload = std::is_const_v<Value>;
  context.refuse_capture(call);
  if (extents.empty()) return;
  const Index each = extents.rows * extents.cols;
  const std::size_t bytes_each = static_cast<std::size_t>(each) * sizeof(S);
  const bool direct = is_packed(matrices, extents, layout);
  const Index piece = direct ? extents.batch : items_in_workspace(extents.batch, bytes_each);
  {
    const Workspace workspace(context, direct ? 0 : static_cast<std::size_t>(piece) * bytes_each);
    auto* const room = reinterpret_cast<S*>(workspace.data());
    const Batch<S> staged = layout == Layout::row_major
                                ? Batch<S>::packed(room, extents.cols, extents.rows).transposed()
                                : Batch<S>::packed(room, extents.rows, extents.cols);
    for (Index first = 0; first < extents.batch; first += piece) {
      const Extents part{smaller(piece, extents.batch - first), extents.rows, extents.cols};
      const std::size_t bytes = static_cast<std::size_t>(part.batch) * bytes_each;
      if constexpr (upload) {
        copy_bytes(context, direct ? matrices.base : room, values + first * each, bytes);
        if (!direct) copy_matrices(context, part, staged.as_const(), matrices.skip(first));
      } else {
        if (!direct) copy_matrices(context, part, matrices.skip(first), staged);
        copy_bytes(context, values + first * each, direct ? matrices.base : room, bytes);
      }
    }
  }
  context.synchronize();
}

template <class To, class T>
void fill(const Context& context, const char* call, To&& to, T diagonal, T elsewhere) {
  const Extents extents = to.view().geometry();
  const auto out = Arguments<T>(context, call).output("to", std::forward<To>(to), extents);
  run_native(context, FillJob<Scalar<T>>{each_element(extents, out), to_scalar(diagonal), to_scalar(elsewhere)});
}

template <class From, class To>
void convert(const Context& context, const char* call, Op op, const From& from, To&& to) {
  ArgumentChecks arguments(context, call);
  const Extents extents = to.view().geometry();
  const auto in = arguments.input("from", from, extents.oriented(op)).oriented(op);
  const auto out = arguments.output("to", std::forward<To>(to), extents);
  run_native(context, ConvertJob<Scalar<ElementOf<From>>, Scalar<ElementOf<To>>>{each_element(extents, out), in,
                                                                                 op == Op::adjoint});
}

}  // namespace detail

/// Copies matrices between any two forms of storage in the context's memory.
template <class From, class To, detail::IfMatrices<From> = 0>
void copy(const Context& context, const From& from, To&& to) {
  detail::Arguments<detail::ElementOf<From>> arguments(context, "copy");
  const detail::Extents extents = to.view().geometry();
  const auto in = arguments.input("from", from, extents);
  detail::copy_matrices(context, extents, in, arguments.output("to", std::forward<To>(to), extents, "from"));
}

/// Copies matrices to another element type, rounding to nearest.
template <class From, class To>
void convert(const Context& context, const From& from, To&& to) {
  static_assert(detail::is_complex<detail::ElementOf<To>> || !detail::is_complex<detail::ElementOf<From>>,
                "myriad: converting to a real type would lose the imaginary parts");
  detail::convert(context, "convert", Op::none, from, std::forward<To>(to));
}

template <class From, class To>
void transpose(const Context& context, const From& from, To&& to) {
  detail::require_same_element<To, detail::ElementOf<From>>();
  detail::convert(context, "transpose", Op::transpose, from, std::forward<To>(to));
}

/// The conjugate transpose.
template <class From, class To>
void adjoint(const Context& context, const From& from, To&& to) {
  detail::require_same_element<To, detail::ElementOf<From>>();
  detail::convert(context, "adjoint", Op::adjoint, from, std::forward<To>(to));
}

template <class To, detail::IfMatrices<To> = 0>
void fill(const Context& context, To&& to, detail::Number<detail::ElementOf<To>> value) {
  detail::fill(context, "fill", std::forward<To>(to), value.value, value.value);
}

template <class To, detail::IfMatrices<To> = 0>
void set_identity(const Context& context, To&& to) {
  using T = detail::ElementOf<To>;
  detail::fill(context, "set_identity", std::forward<To>(to), T(1), T(0));
}

/// From a contiguous host range that holds the matrices one after another, each in the given layout. Waits.
template <class To, class Range = std::initializer_list<detail::ElementOf<To>>, detail::IfMatrices<To> = 0>
void copy_from_host(const Context& context, To&& to, const Range& values, Layout layout = Layout::column_major) {
  using T = detail::ElementOf<To>;
  const detail::Extents extents = to.view().geometry();
  const auto* from = detail::checked_host_data<T>("copy_from", values, extents.elements());
  const auto out = detail::Arguments<T>(context, "copy_from").output("to", std::forward<To>(to), extents);
  detail::transfer(context, "copy_from", extents, out, from, layout);
}

/// Into a contiguous host range, one matrix after another, each in the given layout. Waits.
template <class From, class Range, detail::IfMatrices<From> = 0>
void copy_to_host(const Context& context, const From& from, Range&& values, Layout layout = Layout::column_major) {
  using T = detail::ElementOf<From>;
  const detail::Extents extents = from.view().geometry();
  auto* to = detail::checked_host_data<T>("copy_to", values, extents.elements());
  static_assert(!std::is_const_v<std::remove_pointer_t<decltype(to)>>, "myriad: this call writes to a const range");
  const auto in = detail::Arguments<T>(context, "copy_to").input("from", from, extents);
  detail::transfer(context, "copying to the host", extents, in, to, layout);
}

/// Waits.
template <class From, detail::IfMatrices<From> = 0>
[[nodiscard]] std::vector<detail::ElementOf<From>> to_host(const Context& context, const From& from,
                                                           Layout layout = Layout::column_major) {
  std::vector<detail::ElementOf<From>> values(static_cast<std::size_t>(from.view().geometry().elements()));
  copy_to_host(context, from, values, layout);
  return values;
}

}  // namespace myriad
