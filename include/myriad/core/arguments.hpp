// Checks the arguments of one call, and turns them into operands.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "array.hpp"
#include "context.hpp"
#include "element.hpp"
#include "operand.hpp"
#include "options.hpp"
#include "overlap.hpp"
#include "partial_jobs.hpp"
#include "view.hpp"

namespace myriad::detail {

/// The element type of an owner or a view of matrices.
template <class Matrices>
using ElementOf = typename std::remove_reference_t<Matrices>::value_type;

template <class Matrices>
using IfMatrices = std::enable_if_t<sizeof(std::declval<Matrices&>().view().geometry()) != 0, int>;

/// Parameter types that follow the element type of the matrices, so that owners and views convert to them.
template <class Matrices>
using Values = ArrayView<NonDeduced<ElementOf<Matrices>>>;
template <class Matrices>
using RealValues = ArrayView<NonDeduced<Real<ElementOf<Matrices>>>>;

/// A parameter that takes one number, or an array in the context's memory with one for all matrices or for each.
template <class T>
struct Coefficient {
  template <class U, std::enable_if_t<
                         std::is_same_v<T, int> ? std::is_integral_v<U> : std::is_convertible_v<U, Number<T>>, int> = 0>
  Coefficient(U number) {
    if constexpr (std::is_same_v<T, int>) {
      common = static_cast<int>(std::clamp<long double>(number, INT_MIN, INT_MAX));
    } else {
      common = Number<T>(number).value;
    }
  }

  template <class U, std::enable_if_t<std::is_convertible_v<U, ArrayView<const T>>, int> = 0>
  Coefficient(U&& array) : each(ArrayView<const T>(std::forward<U>(array))) {}

  T common{};
  std::optional<ArrayView<const T>> each;
};

/// If given, it has an entry for each matrix, and 0 means that the call passes it by.
using OptionalMask = std::optional<ArrayView<const int>>;

/// `Pointer` is the type of its `data()`.
template <class Matrices, class Pointer>
constexpr void require_writable() {
  static_assert(!std::is_const_v<std::remove_pointer_t<Pointer>>,
                "myriad: this call writes to an argument that is const");
  static_assert(std::is_lvalue_reference_v<Matrices> || std::is_copy_constructible_v<Matrices>,
                "myriad: this call writes to a temporary BatchedMatrix, so the result would be lost");
}

/// The deduced return type makes a compiler check this at once, before the errors that would follow from it.
template <class Matrices, class T>
constexpr auto require_same_element() {
  static_assert(std::is_same_v<ElementOf<Matrices>, T>, "myriad: the matrices of a call must have one element type");
}

/// The batch of a result computed from two operands, either of which may be broadcast.
inline Index broadcast_batch(Index a, Index b) { return a == 1 ? b : a; }
inline Index broadcast_batch(Index a, Index b, Index c) { return broadcast_batch(broadcast_batch(a, b), c); }

template <class S>
Batch<S> to_operand(const Geometry& view) {
  if (view.empty()) return {};
  const bool row_major = view.layout == Layout::row_major;
  const bool single = view.batch == 1;
  if (view.indirect) {
    return {nullptr, static_cast<S* const*>(view.address), single ? 0 : 1, view.offset, view.ld, row_major};
  }
  S* base = static_cast<S*>(const_cast<void*>(view.address)) + view.offset;
  return {base, nullptr, single ? 0 : view.stride, 0, view.ld, row_major};
}

/// The arguments of one call. Each is checked for shape, memory space and alignment, and against
/// those before it for overlap.
class ArgumentChecks {
 public:
  ArgumentChecks(const Context& context, const char* call) : context_(context), call_(call) {}

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const char* call() const { return call_; }

  template <class T>
  Scalar<T>* array(const char* name, ArrayView<T> view, Index expected, const char* in_place_of = nullptr) {
    if (view.size() != expected) fail(call_, ": ", name, " has ", view.size(), " elements, expected ", expected);
    const Geometry flat{{1, expected, 1}, view.data(), false, Layout::column_major, 0, expected, 0, view.home()};
    add({name, flat, sizeof(T), alignof(Scalar<T>), !std::is_const_v<T>}, in_place_of);
    return reinterpret_cast<Scalar<T>*>(view.data());
  }

  /// Those of `factors` matrices. A single list serves a whole batch.
  PivotLists pivots(ArrayView<const int> lists, Index factors, Index n) {
    return {array("pivots", lists, factors * n), factors == 1 ? 0 : n};
  }

  Mask mask(const OptionalMask& given, Index batch) { return {given ? array("mask", *given, batch) : nullptr}; }

  template <class T>
  PerMatrix<Scalar<T>> per_matrix(const char* name, const Coefficient<T>& given, Index batch) {
    if (!given.each) return {to_scalar(given.common)};
    const bool single = given.each->size() == 1;
    return {{}, array(name, *given.each, single ? 1 : batch), single ? 0 : 1};
  }

  template <class Matrices>
  int side_of(const char* name, const Matrices& a) const {
    if (a.cols() != a.rows()) fail(call_, ": ", name, " is ", a.rows(), " x ", a.cols(), ", expected a square matrix");
    return static_cast<int>(a.rows());
  }

  template <int N>
  void check_size(const char* name, int n) const {
    if (N != any_size && n != N) fail(call_, ": ", name, " is ", n, " x ", n, ", but size<", N, "> was given");
  }

  template <class Matrices>
  auto input(const char* name, const Matrices& matrices, Extents expected, const char* in_place_of = nullptr) {
    return to_operand<const Scalar<ElementOf<Matrices>>>(checked(name, matrices, expected, false, in_place_of));
  }

  template <class Matrices>
  auto output(const char* name, Matrices&& matrices, Extents expected, const char* in_place_of = nullptr) {
    require_writable<Matrices, decltype(matrices.view().data())>();
    return to_operand<Scalar<ElementOf<Matrices>>>(checked(name, matrices, expected, true, in_place_of));
  }

 private:
  struct Argument {
    const char* name;
    Geometry view;
    Index element_bytes;
    std::size_t alignment;
    bool written;

    /// For a pointer array, where one matrix lies relative to its pointer.
    [[nodiscard]] Region region() const {
      const auto base = view.indirect ? 0 : reinterpret_cast<std::uintptr_t>(view.address);
      return {base + static_cast<std::uintptr_t>(view.offset * element_bytes),
              view.line_length() * element_bytes,
              {view.ld * element_bytes, view.line_count()},
              {view.stride * element_bytes, view.indirect ? 1 : view.batch}};
    }

    [[nodiscard]] Region pointer_array() const {
      return {reinterpret_cast<std::uintptr_t>(view.address), view.batch * Index{sizeof(void*)}, {0, 1}, {0, 1}};
    }
  };

  void check_shape(const Argument& argument, Extents expected) const {
    const Geometry& view = argument.view;
    if (view.rows != expected.rows || view.cols != expected.cols) {
      fail(call_, ": ", argument.name, " is ", view.rows, " x ", view.cols, ", expected ", expected.rows, " x ",
           expected.cols);
    }
    if (view.batch != expected.batch && (argument.written || view.batch != 1)) {
      fail(call_, ": ", argument.name, " has a batch of ", view.batch, ", expected ", expected.batch,
           argument.written ? "" : " (or 1, to broadcast)");
    }
  }

  /// `in_place_of` names an earlier argument that this one may be exactly.
  void add(const Argument& argument, const char* in_place_of) {
    if (argument.view.empty()) return;
    check_memory_space(argument);
    check_alignment(argument);
    if (argument.written && overlaps_itself(argument.region())) {
      fail(call_, ": the matrices of ", argument.name, " overlap each other (batch stride ", argument.view.stride,
           ", leading dimension ", argument.view.ld, ", ", argument.view.rows, " x ", argument.view.cols, ")");
    }
    for (std::size_t i = 0; i < count_; ++i) {
      const Argument& earlier = arguments_[i];
      if (!argument.written && !earlier.written) continue;
      const bool may_be_same = in_place_of != nullptr && std::strcmp(in_place_of, earlier.name) == 0;
      if (!(may_be_same && are_same(argument, earlier)) && share_memory(argument, earlier)) {
        fail(call_, ": ", argument.name, " overlaps ", earlier.name,
             may_be_same ? "; to work in place, pass the same view for both" : "");
      }
    }
    arguments_.at(count_++) = argument;
  }

  template <class Matrices>
  Geometry checked(const char* name, const Matrices& matrices, Extents expected, bool written,
                   const char* in_place_of) {
    using S = Scalar<ElementOf<Matrices>>;
    const Argument argument{name, matrices.view().geometry(), sizeof(S), alignof(S), written};
    check_shape(argument, expected);
    add(argument, in_place_of);
    return argument.view;
  }

  static bool are_same(const Argument& first, const Argument& second) {
    const Geometry& a = first.view;
    const Geometry& b = second.view;
    return a.indirect == b.indirect && (!a.indirect || a.address == b.address) &&
           first.region().start == second.region().start && a.batch == b.batch && a.layout == b.layout &&
           a.ld == b.ld && (a.stride == b.stride || a.batch == 1);
  }

  static bool share_memory(const Argument& a, const Argument& b) {
    if (a.view.indirect != b.view.indirect) return false;
    if (a.view.indirect && !overlap(a.pointer_array(), b.pointer_array())) return false;
    return overlap(a.region(), b.region());
  }

  static std::string place(int device) { return device == no_device ? "the host" : joined({"GPU ", device}); }

  void check_memory_space(const Argument& argument) const {
    int device = no_device;
    if (const ContextState* home = argument.view.home) {
      device = home->device;
      // Two contexts on the per-thread stream have one handle, but as a rule two streams.
      const bool same_stream =
          home->stream == cudaStreamPerThread ? home == &context_.state() : home->stream == context_.stream();
      if (device == context_.device() && !same_stream) {
        fail(call_, ": ", argument.name, " belongs to a context on another stream; to order the streams yourself, ",
             "pass a view of its data()");
      }
    } else if (cudaPointerAttributes found{};
               has_gpu() && succeeded(cudaPointerGetAttributes(&found, argument.view.address))) {
      if (found.type == cudaMemoryTypeManaged || found.type == cudaMemoryTypeHost) return;  // visible to both sides
      if (found.type == cudaMemoryTypeDevice) device = found.device;
    }
    if (device != context_.device()) {
      if (context_.is_gpu() && is_allocated_by_capture(context_.stream(), argument.view.address)) return;
      fail(call_, ": ", argument.name, " is in the memory of ", place(device), ", but the context runs on ",
           place(context_.device()));
    }
  }

  void check_alignment(const Argument& argument) const {
    const std::size_t alignment = argument.view.indirect ? alignof(void*) : argument.alignment;
    if (const auto excess = reinterpret_cast<std::uintptr_t>(argument.view.address) % alignment; excess != 0) {
      fail(call_, ": ", argument.name, " must be aligned to ", alignment, " bytes, but its address is ", excess,
           " past a multiple");
    }
  }

  const Context& context_;
  const char* call_;
  std::array<Argument, 8> arguments_;
  std::size_t count_ = 0;
};

/// Those of a call whose matrices have one element type.
template <class T>
class Arguments : public ArgumentChecks {
 public:
  using ArgumentChecks::ArgumentChecks;

  template <class Matrices>
  Batch<const Scalar<T>> input(const char* name, const Matrices& matrices, Extents expected,
                               const char* in_place_of = nullptr) {
    require_same_element<Matrices, T>();
    return ArgumentChecks::input(name, matrices, expected, in_place_of);
  }

  template <class Matrices>
  Batch<Scalar<T>> output(const char* name, Matrices&& matrices, Extents expected, const char* in_place_of = nullptr) {
    require_same_element<Matrices, T>();
    return ArgumentChecks::output(name, std::forward<Matrices>(matrices), expected, in_place_of);
  }
};

}  // namespace myriad::detail
