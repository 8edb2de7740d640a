// Everything that needs a CUDA compiler: the hardware's threads, and the library's one __global__ function.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "../core/context.hpp"
#include "../core/device.hpp"
#include "dispatch.hpp"

namespace myriad::detail::gpu {

struct CudaThreads {
  static constexpr unsigned whole_warp = ~0U;

  __device__ __forceinline__ static int index() { return static_cast<int>(threadIdx.x); }
  __device__ __forceinline__ static void sync_warp() { __syncwarp(); }
  __device__ __forceinline__ static void sync_block() { __syncthreads(); }
  __device__ __forceinline__ static bool warp_any(bool condition) {
    return __any_sync(whole_warp, condition ? 1 : 0) != 0;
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

  /// From global to shared memory, without passing through registers where the card can. `WholeLine` brings the rest
  /// of the line into the cache.
  template <bool WholeLine = false, class Value>
  __device__ __forceinline__ static void start_copy(Value* to, const Value* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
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

  __device__ __forceinline__ static void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  }

  __device__ __forceinline__ static void atomic_add(Index* to, Index value) {
    atomicAdd(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(value));
  }

  /// Compares as unsigned, so that -1 is the largest value.
  __device__ __forceinline__ static void atomic_min(Index* to, Index value) {
    atomicMin(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(value));
  }
};

/// Asking for more blocks than a multiprocessor holds is an error, so smaller cards get what every card can hold.
template <class Kernel>
inline constexpr int resident_blocks =
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ / 100 == 10)
    Kernel::min_blocks;
#else
    smaller(Kernel::min_blocks, smaller(16, 1024 / Kernel::block_size));
#endif

template <class Kernel>
__global__ void __launch_bounds__(Kernel::block_size, resident_blocks<Kernel>)
    run_kernel(const __grid_constant__ Kernel kernel, Index first_block) {
  extern __shared__ int4 myriad_shared_memory[];
  kernel(CudaThreads{}, first_block + blockIdx.x, *reinterpret_cast<typename Kernel::Shared*>(myriad_shared_memory));
}

template <class Kernel>
void launch(const Context& context, const Kernel& kernel, Index blocks) {
  constexpr std::size_t shared_bytes = sizeof(typename Kernel::Shared);
  constexpr std::size_t shared_without_opt_in = std::size_t{48} << 10U;
  constexpr Index largest_grid = Index{1} << 30U;
  const DeviceScope scope(context.device());
  if constexpr (shared_bytes > shared_without_opt_in) {
    check_cuda(cudaFuncSetAttribute(run_kernel<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, int{shared_bytes}),
               "raising a kernel's shared memory");
  }
  for (Index first = 0; first < blocks; first += largest_grid) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(smaller(largest_grid, blocks - first)));
    config.blockDim = dim3(Kernel::block_size);
    config.dynamicSmemBytes = shared_bytes;
    config.stream = context.stream();
    check_cuda(cudaLaunchKernelEx(&config, run_kernel<Kernel>, kernel, first), "launching a kernel");
  }
}

}  // namespace myriad::detail::gpu
