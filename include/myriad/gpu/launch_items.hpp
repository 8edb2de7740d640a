// Launches a kernel of the LU family for its items of work, and finds it workspace.
#pragma once

#include <cstddef>

#include "../core/context.hpp"
#include "../core/workspace.hpp"
#include "launch.hpp"
#include "memory_kernels.hpp"

namespace myriad::detail::gpu {

/// Where a kernel's workspace is, if the caller already holds the context's; and how much it may take.
struct LentWorkspace {
  std::byte* data = nullptr;
  std::size_t limit = workspace_limit;
};

/// For a kernel that takes workspace: enough blocks to fill the card, as far as the limit allows.
template <class Kernel>
Index blocks_in_turns(const Context& context, const Kernel& kernel, std::size_t limit) {
  const Index resident = Index{Kernel::min_blocks} * context.state().multiprocessors;
  return items_in_workspace(smaller(kernel.items(), resident), kernel.workspace_each(), limit);
}

template <class Kernel>
std::size_t kernel_workspace_bytes([[maybe_unused]] const Context& context, [[maybe_unused]] const Kernel& kernel,
                                   [[maybe_unused]] std::size_t limit = workspace_limit) {
  if constexpr (Kernel::takes_workspace) {
    return static_cast<std::size_t>(blocks_in_turns(context, kernel, limit)) * kernel.workspace_each();
  } else {
    return 0;
  }
}

template <class Kernel>
void launch_for_items(const Context& context, const Kernel& kernel, [[maybe_unused]] LentWorkspace lent = {}) {
  if constexpr (Kernel::takes_workspace) {
    const Index blocks = blocks_in_turns(context, kernel, lent.limit);
    const Workspace own(context, lent.data != nullptr ? 0 : static_cast<std::size_t>(blocks) * kernel.workspace_each());
    std::byte* const memory = lent.data != nullptr ? lent.data : own.data();
    launch(context, InTurns<Kernel>{kernel, blocks, memory, kernel.workspace_each()}, blocks);
  } else {
    launch(context, kernel, kernel.blocks(kernel.items()));
  }
}

}  // namespace myriad::detail::gpu
