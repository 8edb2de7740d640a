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

enum class Call : std::uint8_t { sync_warp, shuffle, reduce, multiply, sync_block, exit };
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

/// Runs `body(thread)` for each thread of one block. Throws if the lanes of a warp make different calls.
void run_block(int threads, const std::function<void(int)>& body);

/// Suspends the calling thread until the rest of its warp or block has made the same call; returns its warp's messages.
const Messages& meet(Call call, Message message = {});

class Threads {
 public:
  explicit Threads(int index) : index_(index) {}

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
  static bool block_any(bool condition);

  /// The emulated small card has none.
  static bool has_tensor_cores();
  void add_product(myriad::detail::ProductSums sums, double top, double bottom, double second) const;

  template <bool WholeLine = false, class Value>
  static void start_copy(Value* to, const Value* from) {
    *to = *from;
  }
  static void finish_copies() {}

  static void atomic_add(myriad::Index* to, myriad::Index value) { *to += value; }
  static void atomic_min(myriad::Index* to, myriad::Index value) { *to = *to < 0 ? value : std::min(*to, value); }

 private:
  template <class Value>
  static Value from_lane(Value value, int lane) {
    return meet(Call::shuffle, Message::of(value)).at(static_cast<unsigned>(lane)).template as<Value>();
  }

  int index_;
};

}  // namespace emulator

template <class Kernel>
void myriad::detail::gpu::launch(const Context& context, const Kernel& kernel, Index blocks) {
  using Shared = typename Kernel::Shared;
  if (blocks < 1 || sizeof(Shared) > context.state().shared_memory_limit) fail<BackendError>("invalid launch");
  const auto shared = std::make_unique<Shared>();
  for (Index block = 0; block < blocks; ++block) {
    std::memset(static_cast<void*>(shared.get()), 0xFF, sizeof(Shared));
    emulator::run_block(Kernel::block_size, [&](int thread) { kernel(emulator::Threads(thread), block, *shared); });
  }
}
