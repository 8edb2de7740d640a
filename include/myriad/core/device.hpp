// Small wrappers over the CUDA runtime's per-thread and per-device state.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "error.hpp"

namespace myriad::detail {

/// The device number of a host context.
inline constexpr int no_device = -1;

inline cudaError_t probe_gpu() noexcept {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  return succeeded(status) && count == 0 ? cudaErrorNoDevice : status;
}

inline bool has_gpu() noexcept {
  static const bool found = probe_gpu() == cudaSuccess;
  return found;
}

inline bool is_capturing(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return succeeded(cudaStreamIsCapturing(stream, &status)) && status != cudaStreamCaptureStatusNone;
}

/// Whether the capture in progress on a stream has allocated this address. Until the graph runs, the runtime takes
/// such memory for the host's.
inline bool is_allocated_by_capture(cudaStream_t stream, const void* address) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  if (!succeeded(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph)) || graph == nullptr) return false;
  std::size_t count = 0;
  check_cuda(cudaGraphGetNodes(graph, nullptr, &count), "reading a graph");
  if (count == 0) return false;
  std::vector<cudaGraphNode_t> nodes(count);
  check_cuda(cudaGraphGetNodes(graph, nodes.data(), &count), "reading a graph");
  return std::any_of(nodes.rbegin(), nodes.rend(), [address](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    cudaMemAllocNodeParams allocation{};
    return succeeded(cudaGraphNodeGetType(node, &type)) && type == cudaGraphNodeTypeMemAlloc &&
           succeeded(cudaGraphMemAllocNodeGetParams(node, &allocation)) &&
           reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(allocation.dptr) <
               allocation.bytesize;
  });
}

inline int device_attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, device), "reading a device attribute");
  return value;
}

/// Makes a device current for a scope. A failure to switch surfaces in the next CUDA call.
class DeviceScope {
 public:
  explicit DeviceScope(int device) noexcept {
    int current = device;
    if (device != no_device && succeeded(cudaGetDevice(&current)) && current != device &&
        succeeded(cudaSetDevice(device))) {
      previous_ = current;
    }
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (previous_ != no_device) succeeded(cudaSetDevice(previous_));
  }

 private:
  int previous_ = no_device;
};

/// Permits, for a scope, calls that would otherwise invalidate a graph capture in progress on any thread.
class RelaxedCaptureScope {
 public:
  explicit RelaxedCaptureScope(int device) noexcept : active_(device != no_device) { exchange(); }
  RelaxedCaptureScope(const RelaxedCaptureScope&) = delete;
  RelaxedCaptureScope& operator=(const RelaxedCaptureScope&) = delete;
  ~RelaxedCaptureScope() { exchange(); }

 private:
  void exchange() noexcept {
    if (active_) succeeded(cudaThreadExchangeStreamCaptureMode(&mode_));
  }

  bool active_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

struct DestroyHandle {
  void operator()(cudaEvent_t event) const noexcept { succeeded(cudaEventDestroy(event)); }
  void operator()(cudaStream_t stream) const noexcept { succeeded(cudaStreamDestroy(stream)); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyHandle>;

inline Owned<cudaEvent_t> make_event(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Owned<cudaEvent_t>(event);
}

inline Owned<cudaStream_t> make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Owned<cudaStream_t>(stream);
}

}  // namespace myriad::detail
