// Runs the GPU kernels' own source on the CPU, each thread of a block as a fiber.
//
// A warp runs until it meets a block barrier, and within it each lane runs until it meets a warp-wide call. Run in both
// orders, this makes a missing barrier a wrong result.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <myriad/gpu/dispatch.hpp>

namespace emulator {

enum class Call : std::uint8_t { sync_warp, shuffle, reduce, multiply, sync_block, sync_cluster, exit };
/// Room for anything that a lane passes to the others.
struct Message {
  std::array<std::uint64_t, 3> bits;

  template <class Value>
  static Message of(Value value) {
    static_assert(sizeof(Value) <= sizeof(bits));
    Message message{};
    std::memcpy(&message, &value, sizeof(Value));
    return message;
  }

  template <class Value>
  [[nodiscard]] Value as() const {
    Value value;
    std::memcpy(&value, this, sizeof(Value));
    return value;
  }
};
using Messages = std::array<Message, 32>;

/// Runs `body(thread)` for each thread of one cluster. Throws if the lanes of a warp make different calls.
void run_cluster(int blocks, int threads_each, const std::function<void(int)>& body);

/// Suspends the calling thread until the rest of its warp or block has made the same call; returns its warp's messages.
const Messages& meet(Call call, Message message = {});

class Threads {
 public:
  Threads(int index, int block) : index_(index), block_(block) {}

  [[nodiscard]] int index() const { return index_; }
  static void sync_warp() { meet(Call::sync_warp); }
  static void sync_block() { meet(Call::sync_block); }

  template <class Value>
  [[nodiscard]] Value shuffle(Value value, int lane, int width) const {
    return from_lane(value, index_ % 32 / width * width + lane % width);
  }

  template <class Value>
  [[nodiscard]] Value shuffle_xor(Value value, int mask) const {
    return from_lane(value, index_ % 32 ^ mask);
  }

  static int warp_max(int value);
  static bool warp_any(bool condition) { return warp_max(condition ? 1 : 0) != 0; }
  static unsigned warp_ballot(bool condition) {
    unsigned bits = 0;
    unsigned lane = 0;
    for (const Message& vote : meet(Call::reduce, Message::of(condition)))
      bits |= (vote.as<bool>() ? 1U : 0U) << lane++;
    return bits;
  }
  static bool block_any(bool condition);

  /// The emulated small card has none, and no clusters.
  static bool has_tensor_cores();
  void add_product(myriad::detail::ProductSums sums, double top, double bottom, double second) const;

  template <bool WholeLine = false, class Value>
  static void start_copy(Value* to, const Value* from) {
    *to = *from;
  }
  template <class Value>
  static void start_copy_or_zero(Value* to, const Value* from, bool wanted) {
    *to = wanted ? *from : Value{};
  }
  static void finish_copies() {}
  static void group_copies() {}
  template <int Latest>
  static void finish_groups_but() {}

  [[nodiscard]] int block_in_cluster() const { return block_; }
  static void sync_cluster() { meet(Call::sync_cluster); }

  template <class Mailbox>
  static void open(Mailbox&) {}

  template <class Message, int Blocks>
  const Message* all_gather(myriad::detail::Mailbox<Message, Blocks>& mailbox, const Message& own, int turn) const {
    static thread_local Message sent[2][Blocks];
    if (index_ == 0) sent[turn % 2][block_] = own;
    sync_cluster();
    std::copy_n(sent[turn % 2], Blocks, mailbox.from[turn % 2]);
    return mailbox.from[turn % 2];
  }

  static void atomic_add(myriad::Index* to, myriad::Index value) { *to += value; }
  static void atomic_min(myriad::Index* to, myriad::Index value) { *to = *to < 0 ? value : std::min(*to, value); }

 private:
  template <class Value>
  static Value from_lane(Value value, int lane) {
    return meet(Call::shuffle, Message::of(value)).at(static_cast<unsigned>(lane)).template as<Value>();
  }

  int index_, block_;
};

}  // namespace emulator

template <class Kernel>
bool myriad::detail::gpu::can_launch_clusters(const Context&) {
  return emulator::Threads::has_tensor_cores();
}

template <class Kernel>
void myriad::detail::gpu::launch(const Context& context, const Kernel& kernel, Index blocks, cudaStream_t) {
  using Shared = typename Kernel::Shared;
  if (blocks < 1 || sizeof(Shared) > context.state().shared_memory_limit) fail<BackendError>("invalid launch");
  const int threads = threads_in_block(kernel);
  constexpr int together = cluster_size<Kernel>;
  const auto shared = std::make_unique<Shared[]>(together);
  for (Index first = 0; first < blocks; first += together) {
    std::memset(static_cast<void*>(shared.get()), 0xFF, together * sizeof(Shared));
    emulator::run_cluster(together, threads, [&](int thread) {
      const int block = thread / threads;
      kernel(emulator::Threads(thread % threads, block), first + block, shared.get()[block]);
    });
  }
}
