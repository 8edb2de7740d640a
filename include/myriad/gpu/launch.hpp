// The one way to start a kernel. Whoever includes this defines it: for the hardware, or for emulated lanes.
#pragma once

#include <cstddef>
#include <type_traits>

#include "../core/config.hpp"
#include "../core/context.hpp"

namespace myriad::detail::gpu {

/// What a block can have on every supported card.
inline constexpr std::size_t portable_shared_bytes = std::size_t{64} << 10U;

/// How many of a kernel's blocks form a cluster.
template <class Kernel, class = void>
inline constexpr int cluster_size = 1;
template <class Kernel>
inline constexpr int cluster_size<Kernel, std::void_t<decltype(Kernel::cluster_size)>> = Kernel::cluster_size;

/// `block_size` is the most threads that a block has, for a kernel that says how many it uses.
template <class Kernel, class = void>
inline constexpr bool varies_in_size = false;
template <class Kernel>
inline constexpr bool varies_in_size<Kernel, std::void_t<decltype(&Kernel::threads_in_use)>> = true;

template <class Kernel>
int threads_in_block([[maybe_unused]] const Kernel& kernel) {
  if constexpr (varies_in_size<Kernel>) {
    return kernel.threads_in_use();
  } else {
    return Kernel::block_size;
  }
}

/// Whether the card has clusters, and runs code for this kernel that was compiled for them.
template <class Kernel>
bool can_launch_clusters(const Context& context);

/// Runs `kernel(threads, block, shared)` in `blocks` blocks.
template <class Kernel>
void launch(const Context& context, const Kernel& kernel, Index blocks, cudaStream_t stream);

template <class Kernel>
void launch(const Context& context, const Kernel& kernel, Index blocks) {
  launch(context, kernel, blocks, context.stream());
}

}  // namespace myriad::detail::gpu
