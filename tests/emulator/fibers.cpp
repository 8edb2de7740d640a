// Fibers start with makecontext but switch with _longjmp, which makes no system call. The fortified _longjmp would
// refuse to change stacks.
#undef _FORTIFY_SOURCE
#include "fibers.hpp"

#include <ucontext.h>

#include <csetjmp>
#include <cstdlib>
#include <deque>
#include <stdexcept>
#include <string>

namespace emulator {
namespace {

constexpr std::size_t warp_size = 32;

struct Fiber {
  static constexpr std::size_t stack_bytes = std::size_t{64} << 10U;
  std::unique_ptr<std::byte[]> stack{new std::byte[stack_bytes]};
  std::jmp_buf state{};
  bool started = false;
  int thread = 0;
  Call call = Call::exit;
  std::uint32_t word = 0;
};

struct Scheduler {
  std::deque<Fiber> fibers;
  std::jmp_buf state{};
  Fiber* current = nullptr;
  const std::function<void(int)>* body = nullptr;
  WarpWords words{};
};

thread_local Scheduler scheduler;

[[noreturn]] void fiber_main() {
  while (true) {
    (*scheduler.body)(scheduler.current->thread);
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

std::size_t in_order(std::size_t position, std::size_t count) {
  static const char* const path = std::getenv("MYRIAD_TEST_PATH");
  static const bool backward = path != nullptr && std::string(path).find("backward") != std::string::npos;
  return backward ? count - 1 - position : position;
}

/// Returns whether the warp has finished, rather than reached a block barrier.
bool run_warp(std::size_t warp) {
  const auto lane = [&](std::size_t number) -> Fiber& { return scheduler.fibers[warp * warp_size + number]; };
  while (true) {
    for (std::size_t i = 0; i < warp_size; ++i) resume(lane(in_order(i, warp_size)));
    const Call call = lane(0).call;
    for (std::size_t i = 0; i < warp_size; ++i) {
      if (lane(i).call != call) {
        scheduler.fibers.clear();
        throw std::logic_error("the lanes of a warp made different collective calls");
      }
      scheduler.words[i] = lane(i).word;
    }
    if (call == Call::sync_block || call == Call::exit) return call == Call::exit;
  }
}

}  // namespace

const WarpWords& meet(Call call, std::uint32_t word) {
  scheduler.current->call = call;
  scheduler.current->word = word;
  if (_setjmp(scheduler.current->state) == 0) _longjmp(scheduler.state, 1);
  return scheduler.words;
}

void run_block(int threads, const std::function<void(int)>& body) {
  for (auto made = static_cast<int>(scheduler.fibers.size()); made < threads; ++made) {
    scheduler.fibers.emplace_back().thread = made;
  }
  scheduler.body = &body;
  const std::size_t warps = static_cast<std::size_t>(threads) / warp_size;
  for (std::size_t finished = 0; finished < warps;) {
    for (std::size_t i = 0; i < warps; ++i) finished += run_warp(in_order(i, warps)) ? 1U : 0U;
    if (finished != 0 && finished != warps) {
      scheduler.fibers.clear();
      throw std::logic_error("some warps left while others wait at a barrier");
    }
  }
}

}  // namespace emulator
