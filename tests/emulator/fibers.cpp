// Fibers start with makecontext but switch with _longjmp, which makes no system call. The fortified _longjmp would
// refuse to change stacks.
#undef _FORTIFY_SOURCE
#include "fibers.hpp"

#include <ucontext.h>

#include <cmath>
#include <csetjmp>
#include <stdexcept>
#include <vector>

#include "support/path.hpp"

namespace emulator {
namespace {

constexpr std::size_t warp_size = 32;

struct Fiber {
  static constexpr std::size_t stack_bytes = std::size_t{64} << 10U;
  std::unique_ptr<std::byte[]> stack{new std::byte[stack_bytes]};
  std::jmp_buf state{};
  bool started = false;
  Call call = Call::exit;
  Message message{};
};

struct Scheduler {
  std::jmp_buf state{};
  Fiber* current = nullptr;
  const std::function<void(int)>* body = nullptr;
  Messages messages{};
  bool any = false;
};

// Apart, because an object with a destructor costs a check on every access, and the scheduler is touched constantly.
thread_local Scheduler scheduler;
thread_local std::vector<Fiber> fibers;

[[noreturn]] void fiber_main() {
  while (true) {
    (*scheduler.body)(static_cast<int>(scheduler.current - fibers.data()));
    meet(Call::exit);
  }
}

void resume(Fiber& fiber) {
  scheduler.current = &fiber;
  if (_setjmp(scheduler.state) != 0) return;
  if (std::exchange(scheduler.current->started, true)) _longjmp(scheduler.current->state, 1);
  ucontext_t start;
  getcontext(&start);
  start.uc_stack = {scheduler.current->stack.get(), 0, Fiber::stack_bytes};
  start.uc_link = nullptr;
  makecontext(&start, fiber_main, 0);
  setcontext(&start);
}

const bool small_card = test::path_has("small");
const bool backward = test::path_has("backward");

std::size_t in_order(std::size_t position, std::size_t count) { return backward ? count - 1 - position : position; }

[[noreturn]] void abandon(const char* why) {
  fibers.clear();
  throw std::logic_error(why);
}

/// Runs each lane of a warp to its next collective call, and returns that.
Call advance(std::size_t warp) {
  Fiber* const lanes = &fibers[warp * warp_size];
  for (std::size_t i = 0; i < warp_size; ++i) resume(lanes[in_order(i, warp_size)]);
  for (std::size_t i = 0; i < warp_size; ++i) {
    if (lanes[i].call != lanes[0].call) abandon("the lanes of a warp made different collective calls");
    scheduler.messages[i] = lanes[i].message;
  }
  return lanes[0].call;
}

/// Runs a block's warps to a barrier of the cluster or to their end, and returns which.
Call advance_block(std::size_t first_warp, std::size_t warps) {
  Call met = Call::sync_block;
  while (met == Call::sync_block) {
    for (std::size_t position = 0; position < warps; ++position) {
      Call call = Call::sync_warp;
      while (call < Call::sync_block) call = advance(first_warp + in_order(position, warps));
      if (position > 0 && call != met) abandon("some warps wait at a barrier that the others never reach");
      met = call;
    }
  }
  return met;
}

}  // namespace

const Messages& meet(Call call, Message message) {
  scheduler.current->call = call;
  scheduler.current->message = message;
  if (_setjmp(scheduler.current->state) == 0) _longjmp(scheduler.state, 1);
  return scheduler.messages;
}

int Threads::warp_max(int value) {
  for (const Message& message : meet(Call::reduce, Message::of(value))) value = std::max(value, message.as<int>());
  return value;
}

bool Threads::block_any(bool condition) {
  scheduler.any |= condition;
  sync_block();
  const bool any = scheduler.any;
  sync_block();
  scheduler.any = false;
  sync_block();
  return any;
}

bool Threads::has_tensor_cores() { return !small_card; }

void Threads::add_product(myriad::detail::ProductSums sums, double top, double bottom, double second) const {
  using Operands = std::array<double, 3>;
  const Messages& messages = meet(Call::multiply, Message::of(Operands{top, bottom, second}));
  const auto lane = static_cast<std::size_t>(index_) % warp_size;
  for (std::size_t k = 0; k < 4; ++k) {
    const auto first = messages[lane / 4 * 4 + k].as<Operands>();
    const double left = messages[lane % 4 * 8 + k].as<Operands>()[2];
    const double right = messages[lane % 4 * 8 + 4 + k].as<Operands>()[2];
    sums.top_left = std::fma(first[0], left, sums.top_left);
    sums.top_right = std::fma(first[0], right, sums.top_right);
    sums.bottom_left = std::fma(first[1], left, sums.bottom_left);
    sums.bottom_right = std::fma(first[1], right, sums.bottom_right);
  }
}

void run_cluster(int blocks, int threads_each, const std::function<void(int)>& body) {
  const auto count = static_cast<std::size_t>(blocks);
  const std::size_t warps = static_cast<std::size_t>(threads_each) / warp_size;
  fibers.resize(std::max(fibers.size(), count * warps * warp_size));
  scheduler.body = &body;
  for (Call met = Call::sync_cluster; met != Call::exit;) {
    for (std::size_t position = 0; position < count; ++position) {
      const Call call = advance_block(in_order(position, count) * warps, warps);
      if (position > 0 && call != met) abandon("some blocks wait at a barrier that the others never reach");
      met = call;
    }
  }
}

}  // namespace emulator
