// Context: where work runs, and what it allocates from.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "device.hpp"
#include "error.hpp"
#include "memory.hpp"

namespace myriad {
namespace detail {

struct ContextState {
  ContextState(int device_number, cudaStream_t work_stream, Allocator allocator)
      : device(device_number), stream(work_stream), memory(device, stream, std::move(allocator)) {
    if (device == no_device) return;
    multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount, device);
    shared_memory_limit = static_cast<std::size_t>(device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  }
  ContextState(const ContextState&) = delete;
  ContextState& operator=(const ContextState&) = delete;
  ~ContextState() {
    if (workspace_released && !memory.capturing()) {
      const DeviceScope scope(device);
      succeeded(cudaStreamWaitEvent(stream, workspace_released.get()));
    }
    memory.deallocate(workspace, workspace_bytes);
  }

  /// The caller holds `workspace_mutex`. On return the stream is ordered after the workspace's last use.
  void acquire_workspace(std::size_t bytes) {
    if (workspace_released) check_cuda(cudaStreamWaitEvent(stream, workspace_released.get()), "waiting for workspace");
    if (bytes <= workspace_bytes) return;
    void* grown = memory.allocate(bytes);
    memory.deallocate(std::exchange(workspace, grown), std::exchange(workspace_bytes, bytes));
    if (device != no_device && !workspace_released) workspace_released = make_event();
  }

  /// The event matters for the per-thread default stream, which is a different stream in each thread.
  void release_workspace() const noexcept {
    if (workspace_released) succeeded(cudaEventRecord(workspace_released.get(), stream));
  }

  const int device;
  cudaStream_t stream;
  int multiprocessors = 0;
  std::size_t shared_memory_limit = 0;
  Memory memory;

  std::mutex workspace_mutex;
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  Owned<cudaEvent_t> workspace_released;

  /// Library handles, made on first use by the layer that knows their types. Locked before the workspace.
  std::mutex vendor_mutex;
  std::shared_ptr<void> vendor_handles;
};

/// At least 1.
inline int count_gpus() {
  if (const cudaError_t status = probe_gpu(); status != cudaSuccess) {
    fail<NoDevice>("no usable GPU (", cudaGetErrorString(status), "); host and automatic contexts work without one");
  }
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "counting GPUs");
  return count;
}

inline int device_of(cudaStream_t stream) {
  count_gpus();
  int device = 0;
  // A capturing stream cannot be asked for its device.
  check_cuda(is_capturing(stream) ? cudaGetDevice(&device) : cudaStreamGetDevice(stream, &device),
             "finding the stream's device");
  return device;
}

}  // namespace detail

/// A GPU and a stream, or the CPU. Copies share one memory pool and workspace, and threads may share a context.
class Context {
 public:
  /// The current GPU and its default stream. Throws NoDevice if there is none.
  Context() : Context(cudaStream_t{}) {}

  /// The caller's stream, which must outlive the context and everything allocated from it.
  explicit Context(cudaStream_t stream, Allocator allocator = {})
      : Context(detail::device_of(stream), stream, std::move(allocator)) {}

  /// A GPU by its CUDA number, and its default stream.
  [[nodiscard]] static Context gpu(int device, Allocator allocator = {}) {
    if (const int count = detail::count_gpus(); device < 0 || device >= count)
      detail::fail<NoDevice>("there is no GPU ", device, ": the ", count, " in sight count from 0");
    return {device, nullptr, std::move(allocator)};
  }

  [[nodiscard]] static Context host(Allocator allocator = {}) {
    return {detail::no_device, nullptr, std::move(allocator)};
  }

  /// The GPU if there is one, else the CPU.
  [[nodiscard]] static Context automatic() { return detail::has_gpu() ? Context() : host(); }

  // Moves copy, so that no context is ever empty.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;

  [[nodiscard]] bool is_gpu() const noexcept { return device() != detail::no_device; }

  /// The CUDA device number, or -1 on the host.
  [[nodiscard]] int device() const noexcept { return state_->device; }
  [[nodiscard]] cudaStream_t stream() const noexcept { return state_->stream; }

  /// Waits for all work on the stream.
  void synchronize() const {
    if (!is_gpu()) return;
    refuse_capture("synchronize");
    const detail::DeviceScope scope(device());
    const detail::RelaxedCaptureScope relaxed(device());
    detail::check_cuda(cudaStreamSynchronize(stream()), "waiting for the stream");
  }

  /// Allocates workspace now, so that no later call that needs `bytes` or fewer does.
  void reserve_workspace(std::size_t bytes) const {
    refuse_capture("reserve_workspace");
    const detail::DeviceScope scope(device());
    const std::scoped_lock lock(state_->workspace_mutex);
    state_->acquire_workspace(bytes);
    state_->release_workspace();
  }

  /// The bytes of workspace that the context holds.
  [[nodiscard]] std::size_t workspace_capacity() const {
    const std::scoped_lock lock(state_->workspace_mutex);
    return state_->workspace_bytes;
  }

  /// For the library's own use.
  [[nodiscard]] detail::ContextState& state() const noexcept { return *state_; }

  /// For the library's own use: guards a call that waits or allocates.
  void refuse_capture(const char* call) const {
    if (state_->memory.capturing()) detail::fail(call, " cannot be captured in a CUDA graph");
  }

 private:
  Context(int device, cudaStream_t stream, Allocator allocator)
      : state_(std::make_shared<detail::ContextState>(device, stream, std::move(allocator))) {}

  std::shared_ptr<detail::ContextState> state_;
};

}  // namespace myriad
