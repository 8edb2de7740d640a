// Byte copies in a context's memory, and between it and the host's.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstring>
#include <iterator>
#include <type_traits>

#include "config.hpp"
#include "context.hpp"
#include "element.hpp"

namespace myriad::detail {

inline void set_bytes(const Context& context, void* to, int value, std::size_t bytes) {
  if (bytes == 0) return;
  if (context.is_gpu()) {
    const DeviceScope scope(context.device());
    check_cuda(cudaMemsetAsync(to, value, bytes, context.stream()), "filling memory");
  } else {
    std::memset(to, value, bytes);
  }
}

inline void copy_bytes(const Context& context, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (context.is_gpu()) {
    const DeviceScope scope(context.device());
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context.stream()), "copying memory");
  } else {
    std::memmove(to, from, bytes);
  }
}

/// A copy to or from the caller's host memory, which is theirs again on return.
inline void copy_bytes_and_wait(const Context& context, const char* call, void* to, const void* from,
                                std::size_t bytes) {
  context.refuse_capture(call);
  copy_bytes(context, to, from, bytes);
  context.synchronize();
}

/// The start of a contiguous host range, which must hold exactly `expected` elements of `T`.
template <class T, class Range>
auto* checked_host_data(const char* call, Range& values, Index expected) {
  using Value = std::remove_pointer_t<decltype(std::data(values))>;
  static_assert(std::is_same_v<Element<Value>, Element<T>>, "myriad: the host range has a different element type");
  if (static_cast<Index>(std::size(values)) != expected) {
    fail(call, ": values has ", std::size(values), " elements, expected ", expected);
  }
  if (cudaPointerAttributes found{}; has_gpu() && succeeded(cudaPointerGetAttributes(&found, std::data(values))) &&
                                     found.type == cudaMemoryTypeDevice) {
    fail(call, ": values is in the memory of GPU ", found.device, ", expected a range on the host");
  }
  return std::data(values);
}

}  // namespace myriad::detail
