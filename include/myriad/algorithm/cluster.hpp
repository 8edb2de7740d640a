// A cluster: blocks that run together and can write to each other's shared memory.
//
// For these, `Threads` also offers `block_in_cluster()`, `sync_cluster()`, `open(mailbox)` and
// `all_gather(mailbox, message, turn)`.
#pragma once

#include <cstdint>

#include "../core/config.hpp"

namespace myriad::detail {

/// Where a block receives one message from each block of its cluster, turn after turn.
template <class Message, int Blocks>
struct Mailbox {
  /// No block gets two turns ahead of another.
  Message from[2][Blocks];
  std::uint64_t arrived[2];
};

/// The blocks that share a matrix. One alone needs no cluster.
template <int Blocks>
struct Cluster {
  template <class Threads>
  MYRIAD_INLINE static int block([[maybe_unused]] const Threads& threads) {
    if constexpr (Blocks > 1) {
      return threads.block_in_cluster();
    } else {
      return 0;
    }
  }

  /// Orders global memory too.
  template <class Threads>
  MYRIAD_INLINE static void sync(const Threads& threads) {
    if constexpr (Blocks > 1) {
      threads.sync_cluster();
    } else {
      threads.sync_block();
    }
  }
};

}  // namespace myriad::detail
