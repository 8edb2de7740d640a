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
/// For copies of matrices on a GPU, where a smaller piece would leave it idle. Whoever works in place is short of
/// memory, and never gets this.
inline constexpr std::size_t large_workspace_limit = 4 * workspace_limit;
/// On top of either, so that pivots do not turn one piece into two.
inline constexpr std::size_t room_for_pivots = std::size_t{1} << 20U;

inline std::size_t limit_for_factors(int n, bool in_place = false) {
  return (n > largest_small && !in_place ? large_workspace_limit : workspace_limit) + room_for_pivots;
}

/// Room for a copy of a matrix and its pivots.
template <class S>
std::size_t factor_scratch_bytes(Index n) {
  constexpr std::size_t alignment = 128;
  const auto side = static_cast<std::size_t>(n);
  return divide_up(side * side * sizeof(S) + side * sizeof(int), alignment) * alignment;
}

/// How many of `wanted` items, of `item_bytes` each, to hold in workspace at once.
inline Index items_in_workspace(Index wanted, std::size_t item_bytes, std::size_t limit = workspace_limit) {
  return smaller(wanted, larger<Index>(1, static_cast<Index>(limit / larger<std::size_t>(1, item_bytes))));
}

/// Calls `action(first, count)` for pieces of a batch, as even as can be and none larger than `most`.
template <class Action>
void for_each_piece(Index batch, Index most, Action action) {
  for (Index first = 0, pieces = divide_up(batch, most); pieces > 0; --pieces) {
    const Index count = divide_up(batch - first, pieces);
    action(first, count);
    first += count;
  }
}

inline void* allocate_in_graph(std::size_t bytes, cudaStream_t capturing) {
  void* memory = nullptr;
  check_cuda(cudaMallocAsync(&memory, bytes, capturing), "allocating a graph's workspace");
  return memory;
}

/// Borrows the context's workspace. Under capture the graph gets memory of its own instead, because it may be
/// replayed after the context's has moved, or while another call uses it.
class Workspace {
 public:
  Workspace(const Context& context, std::size_t bytes) : state_(context.state()), scope_(context.device()) {
    if (bytes == 0) return;
    if (state_.memory.capturing()) {
      memory_ = allocate_in_graph(bytes, state_.stream);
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
