// A second stream for the length of one call, whose work overlaps that of the context's.
#pragma once

#include <cuda_runtime_api.h>

#include "../core/context.hpp"
#include "../core/device.hpp"

namespace myriad::detail::gpu {

/// It is never kept for another call: a graph capture would hold on to it until the capture ends.
class SideStream {
 public:
  explicit SideStream(const Context& context)
      : scope_(context.device()), relaxed_(context.device()), main_(context.stream()) {}
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;

  /// So that no work outlasts a call that has failed.
  ~SideStream() {
    if (forked_) succeeded(order(side_.get(), main_));
  }

  [[nodiscard]] cudaStream_t get() const { return side_.get(); }

  /// What this stream gets next waits for what the context's has so far.
  void fork() {
    check_cuda(order(main_, side_.get()), "starting a second stream");
    forked_ = true;
  }

  /// And the other way round.
  void join() {
    if (forked_) check_cuda(order(side_.get(), main_), "waiting for a second stream");
    forked_ = false;
  }

 private:
  [[nodiscard]] cudaError_t order(cudaStream_t first, cudaStream_t second) const noexcept {
    const cudaError_t status = cudaEventRecord(event_.get(), first);
    return status != cudaSuccess ? status : cudaStreamWaitEvent(second, event_.get());
  }

  DeviceScope scope_;
  RelaxedCaptureScope relaxed_;
  cudaStream_t main_;
  Owned<cudaStream_t> side_ = make_stream();
  Owned<cudaEvent_t> event_ = make_event();
  bool forked_ = false;
};

}  // namespace myriad::detail::gpu
