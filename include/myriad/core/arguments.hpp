// Checks the arguments of one call, and turns them into operands.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#include "array.hpp"
#include "context.hpp"
#include "element.hpp"
#include "operand.hpp"
#include "overlap.hpp"
#include "view.hpp"

namespace myriad::detail {

/// The element type of an owner or a view of matrices.
template <class Matrices>
using ElementOf = typename std::remove_reference_t<Matrices>::value_type;

template <class Matrices>
using IfMatrices = std::enable_if_t<sizeof(std::declval<Matrices&>().view().geometry()) != 0, int>;

/// The batch of a result computed from two operands, either of which may be broadcast.
inline Index broadcast_batch(Index a, Index b) { return a == 1 ? b : a; }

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
  Scalar<T>* array(const char* name, ArrayView<T> view, Index expected) {
    if (view.size() != expected) fail(call_, ": ", name, " has ", view.size(), " elements, expected ", expected);
    const Geometry flat{{1, expected, 1}, view.data(), false, Layout::column_major, 0, expected, 0, view.home()};
    add({name, flat, sizeof(T), alignof(Scalar<T>), !std::is_const_v<T>}, nullptr);
    return reinterpret_cast<Scalar<T>*>(view.data());
  }

 protected:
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

 private:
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

  static std::string place(int device) { return device == no_device ? "the host" : "GPU " + std::to_string(device); }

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
  std::array<Argument, 6> arguments_;
  std::size_t count_ = 0;
};

/// Adds the checks that need the element type, some of them at compile time.
template <class T>
class Arguments : public ArgumentChecks {
 public:
  using S = Scalar<T>;
  using ArgumentChecks::ArgumentChecks;

  template <class Matrices>
  Batch<const S> input(const char* name, const Matrices& matrices, Extents expected) {
    return to_operand<const S>(checked(name, matrices, expected, false, nullptr));
  }

  template <class Matrices>
  Batch<S> output(const char* name, Matrices&& matrices, Extents expected, const char* in_place_of = nullptr) {
    static_assert(!std::is_const_v<std::remove_pointer_t<decltype(matrices.view().data())>>,
                  "myriad: this call writes to an argument that is const");
    static_assert(std::is_lvalue_reference_v<Matrices> || std::is_copy_constructible_v<Matrices>,
                  "myriad: this call writes to a temporary BatchedMatrix, so the result would be lost");
    return to_operand<S>(checked(name, matrices, expected, true, in_place_of));
  }

 private:
  template <class Matrices>
  Geometry checked(const char* name, const Matrices& matrices, Extents expected, bool written,
                   const char* in_place_of) {
    static_assert(std::is_same_v<ElementOf<Matrices>, T>, "myriad: the matrices of a call must have one element type");
    const Argument argument{name, matrices.view().geometry(), sizeof(S), alignof(S), written};
    check_shape(argument, expected);
    add(argument, in_place_of);
    return argument.view;
  }
};

}  // namespace myriad::detail
