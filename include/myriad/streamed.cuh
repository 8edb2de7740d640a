// Batches that stay on the host, and pass through GPUs in chunks.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/arguments.hpp"
#include "core/context.hpp"
#include "detail/chunk_pipeline.hpp"
#include "detail/host_operand.hpp"

namespace myriad {

/// Where and how `stream_through` works. A context converts to it.
struct Streaming {
  Streaming(const Context& context) : contexts{context} {}
  Streaming(std::vector<Context> several) : contexts(std::move(several)) {}

  /// Each takes the next chunk when it has room for one.
  std::vector<Context> contexts;
  /// The bytes to use on each GPU context; by default half of those that are free. Chunks take half of it, which leaves
  /// the rest for workspace.
  std::optional<std::size_t> memory_budget;
  /// Gets the number of matrices done after each chunk, and cancels by returning false. Calls come one at a time, from
  /// any thread.
  std::function<bool(Index done)> progress;
};

/// Marks an operand whose old values are not needed, so that they are not sent. The work must write all of it.
template <class Operand>
[[nodiscard]] auto write_only(Operand&& operand) {
  auto marked = detail::as_streamed(std::forward<Operand>(operand));
  static_assert(decltype(marked)::is_writable, "myriad: this call writes to an argument that is const");
  marked.is_sent = false;
  return marked;
}

/// Marks an array that every chunk reads all of, such as the pivots of a matrix that is broadcast.
template <class Operand>
[[nodiscard]] auto whole(const Operand& array) {
  const auto view = detail::as_streamed(array).view;
  return detail::Streamed<ArrayView<const std::remove_pointer_t<decltype(view.data())>>>{view, true, true};
}

/// Calls `work(context, chunks...)` for consecutive parts of operands on the host, with views of copies in the
/// context's memory. Operands that are not const are copied back. An array is divided evenly among the matrices.
///
/// It waits, and returns how many matrices are done: all, unless it was cancelled. Those are the first ones, and the
/// others are untouched. `work` runs on other threads, one call at a time for each context.
template <class Work, class... Operands>
Index stream_through(const Streaming& how, Work work, Operands&&... operands) {
  const detail::HostOperands on_host(detail::as_streamed(std::forward<Operands>(operands))...);
  const auto typed_work = [&](const Context& context, const std::vector<detail::Geometry>& parts) {
    on_host.call(work, context, parts);
  };
  return detail::ChunkPipeline(on_host.batch(), on_host.untyped(), typed_work, how.progress)
      .run(how.contexts, how.memory_budget);
}

/// Page-locked memory for `Context::host`, which a GPU copies at the full speed of its link.
[[nodiscard]] inline Allocator pinned_allocator() {
  detail::count_gpus();
  return {[](std::size_t bytes, cudaStream_t) {
            void* memory = nullptr;
            return detail::succeeded(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable)) ? memory : nullptr;
          },
          [](void* memory, std::size_t, cudaStream_t) { detail::succeeded(cudaFreeHost(memory)); }};
}

}  // namespace myriad
