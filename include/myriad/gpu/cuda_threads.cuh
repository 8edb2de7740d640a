// The hardware of a team on the GPU.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "../algorithm/arithmetic.hpp"
#include "../algorithm/cluster.hpp"
#include "../algorithm/team.hpp"
#include "../core/config.hpp"

namespace myriad::detail::gpu {

struct CudaThreads {
  static constexpr unsigned whole_warp = ~0U;

  __device__ __forceinline__ static int index() { return static_cast<int>(threadIdx.x); }
  __device__ __forceinline__ static void sync_warp() { __syncwarp(); }
  __device__ __forceinline__ static void sync_block() { __syncthreads(); }
  __device__ __forceinline__ static bool warp_any(bool condition) {
    return __any_sync(whole_warp, condition ? 1 : 0) != 0;
  }

  __device__ __forceinline__ static unsigned warp_ballot(bool condition) {
    return __ballot_sync(whole_warp, condition ? 1 : 0);
  }

  __device__ __forceinline__ static bool block_any(bool condition) { return __syncthreads_or(condition ? 1 : 0) != 0; }

  template <class Value, class Move>
  __device__ __forceinline__ static Value by_words(Value value, Move move) {
    struct Words {
      std::uint32_t at[sizeof(Value) / sizeof(std::uint32_t)];
    };
    auto words = bit_cast<Words>(value);
    MYRIAD_UNROLL
    for (std::uint32_t& word : words.at) word = move(word);
    return bit_cast<Value>(words);
  }

  template <class Value>
  __device__ __forceinline__ static Value shuffle(Value value, int lane, int width) {
    return by_words(value, [=](std::uint32_t word) { return __shfl_sync(whole_warp, word, lane, width); });
  }

  template <class Value>
  __device__ __forceinline__ static Value shuffle_xor(Value value, int offset) {
    return by_words(value, [=](std::uint32_t word) { return __shfl_xor_sync(whole_warp, word, offset); });
  }

  __device__ __forceinline__ static int warp_max(int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    return __reduce_max_sync(whole_warp, value);
#else
    for (int offset = 1; offset < warp_size; offset *= 2) value = larger(value, shuffle_xor(value, offset));
    return value;
#endif
  }

  __device__ __forceinline__ static constexpr bool has_tensor_cores() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    return true;
#else
    return false;
#endif
  }

  __device__ __forceinline__ static void add_product([[maybe_unused]] ProductSums sums, [[maybe_unused]] double top,
                                                     [[maybe_unused]] double bottom, [[maybe_unused]] double second) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile(
#if __CUDA_ARCH__ >= 900
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
#else
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
#endif
        : "+d"(sums.top_left), "+d"(sums.top_right), "+d"(sums.bottom_left), "+d"(sums.bottom_right)
        : "d"(top), "d"(bottom), "d"(second));
#endif
  }

  __device__ __forceinline__ static unsigned shared_address(const void* in_shared_memory) {
    return static_cast<unsigned>(__cvta_generic_to_shared(in_shared_memory));
  }

  /// From global to shared memory, without passing through registers where the card can. `WholeLine` brings the rest
  /// of the line into the cache.
  template <bool WholeLine = false, class Value>
  __device__ __forceinline__ static void start_copy(Value* to, const Value* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    const auto shared = shared_address(to);
    const std::size_t global = __cvta_generic_to_global(from);
    if constexpr (WholeLine) {  // NOLINT(bugprone-branch-clone): the instructions differ
      asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;" ::"r"(shared), "l"(global), "n"(sizeof(Value))
                   : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared), "l"(global), "n"(sizeof(Value))
                   : "memory");
    }
#else
    *to = *from;
#endif
  }

  /// Unless `wanted`, `from` is not read.
  template <class Value>
  __device__ __forceinline__ static void start_copy_or_zero(Value* to, const Value* from, bool wanted) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(to)),
                 "l"(__cvta_generic_to_global(from)), "n"(sizeof(Value)), "r"(wanted ? int{sizeof(Value)} : 0)
                 : "memory");
#else
    *to = load_if(wanted, from);
#endif
  }

  __device__ __forceinline__ static void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  }

  /// The copies started since the last call become a group.
  __device__ __forceinline__ static void group_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
  }

  template <int Latest>
  __device__ __forceinline__ static void finish_groups_but() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Latest) : "memory");
#endif
  }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  __device__ __forceinline__ static int block_in_cluster() { return static_cast<int>(__clusterRelativeBlockRank()); }

  __device__ __forceinline__ static void sync_cluster() {
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
  }

  template <class Message, int Blocks>
  __device__ __forceinline__ static void open(Mailbox<Message, Blocks>& mailbox) {
    for (std::uint64_t& arrived : mailbox.arrived) {
      if (index() == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(&arrived)) : "memory");
    }
    sync_cluster();
  }

  /// Returns every block's message, which is in its shared memory and visible to it. Turns count from 0. Unlike
  /// `sync_cluster`, this does not wait for writes to global memory.
  template <class Message, int Blocks>
  __device__ __forceinline__ static const Message* all_gather(Mailbox<Message, Blocks>& mailbox, const Message& own,
                                                              int turn) {
    constexpr unsigned words = sizeof(Message) / sizeof(uint4);
    const unsigned arrived = shared_address(&mailbox.arrived[turn & 1]);
    if (threadIdx.x < Blocks * words) {
      const uint4 word = reinterpret_cast<const uint4*>(&own)[threadIdx.x / Blocks];
      const uint4* const to =
          reinterpret_cast<const uint4*>(&mailbox.from[turn & 1][block_in_cluster()]) + threadIdx.x / Blocks;
      asm volatile(
          "{ .reg .b32 to, arrived; mapa.shared::cluster.u32 to, %0, %2; mapa.shared::cluster.u32 arrived, %1, %2;"
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [to], {%3, %4, %5, %6}, [arrived]; }" ::
              "r"(shared_address(to)),
          "r"(arrived), "r"(threadIdx.x % Blocks), "r"(word.x), "r"(word.y), "r"(word.z), "r"(word.w)
          : "memory");
    }
    if (index() == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrived), "n"(Blocks * sizeof(Message))
                   : "memory");
    }
    // NOLINTNEXTLINE(misc-const-correctness): the instruction writes it
    for (unsigned done = 0; !warp_any(done != 0);) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(arrived), "r"(turn >> 1 & 1)
                   : "memory");
    }
    return mailbox.from[turn & 1];
  }
#endif

  __device__ __forceinline__ static void atomic_add(Index* to, Index value) {
    atomicAdd(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(value));
  }

  /// Compares as unsigned, so that -1 is the largest value.
  __device__ __forceinline__ static void atomic_min(Index* to, Index value) {
    atomicMin(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(value));
  }
};

/// For a user's kernel, whose blocks may have several dimensions.
struct ThreadsOfAnyBlock : CudaThreads {
  __device__ __forceinline__ static int index() {
    return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
  }
};

}  // namespace myriad::detail::gpu
