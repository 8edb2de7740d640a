// Scratch memory for the duration of one call.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <mutex>

#include "config.hpp"
#include "context.hpp"

namespace myriad::detail {

/// A call works through its batch in pieces that need no more than this, unless a single matrix does.
inline constexpr std::size_t workspace_limit = std::size_t{256} << 20U;

/// How many of `wanted` items, of `item_bytes` each, to hold in workspace at once.
inline Index items_in_workspace(Index wanted, std::size_t item_bytes, std::size_t limit = workspace_limit) {
  return smaller(wanted, larger<Index>(1, static_cast<Index>(limit / larger<std::size_t>(1, item_bytes))));
}

/// The size of the pieces that `batch` splits into most evenly, if none may be larger than `most`.
inline Index even_piece(Index batch, Index most) { return divide_up(batch, divide_up(batch, most)); }

/// Borrows the context's workspace. Under capture the graph gets memory of its own instead, because it may be
/// replayed after the context's has moved, or while another call uses it.
class Workspace {
 public:
  Workspace(const Context& context, std::size_t bytes) : state_(context.state()), scope_(context.device()) {
    if (bytes == 0) return;
    if (state_.memory.capturing()) {
      check_cuda(cudaMallocAsync(&memory_, bytes, state_.stream), "allocating a graph's workspace");
    } else {
      lock_ = std::unique_lock<std::mutex>(state_.workspace_mutex);
      state_.acquire_workspace(bytes);
      memory_ = state_.workspace;
    }
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    if (lock_) {
      state_.release_workspace();
    } else if (memory_ != nullptr) {
      succeeded(cudaFreeAsync(memory_, state_.stream));
    }
  }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_); }

 private:
  ContextState& state_;
  DeviceScope scope_;
  std::unique_lock<std::mutex> lock_;
  void* memory_ = nullptr;
};

}  // namespace myriad::detail
