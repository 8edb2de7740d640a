// The library's one __global__ function, and its launch. With cuda_threads.cuh, all that needs a CUDA compiler.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "../core/context.hpp"
#include "../core/device.hpp"
#include "cuda_threads.cuh"
#include "dispatch.hpp"

namespace myriad::detail::gpu {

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
    run_kernel([[maybe_unused]] const __grid_constant__ Kernel kernel, [[maybe_unused]] Index first_block) {
#ifdef __CUDA_ARCH__
  extern __shared__ int4 myriad_shared_memory[];
  if constexpr (__CUDA_ARCH__ >= 900 || cluster_size<Kernel> == 1) {
    kernel(CudaThreads{}, first_block + blockIdx.x, *reinterpret_cast<typename Kernel::Shared*>(myriad_shared_memory));
  }
#endif
}

template <class Kernel>
bool can_launch_clusters(const Context& context) {
  const DeviceScope scope(context.device());
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, run_kernel<Kernel>), "reading a kernel's attributes");
  return attributes.ptxVersion >= 90 && device_attribute(cudaDevAttrClusterLaunch, context.device()) != 0;
}

template <class Kernel>
void launch(const Context& context, const Kernel& kernel, Index blocks, cudaStream_t stream) {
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
    config.blockDim = dim3(static_cast<unsigned>(threads_in_block(kernel)));
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {cluster_size<Kernel>, 1, 1};
    config.attrs = &cluster;
    config.numAttrs = cluster_size<Kernel> > 1 ? 1 : 0;
    check_cuda(cudaLaunchKernelEx(&config, run_kernel<Kernel>, kernel, first), "launching a kernel");
  }
}

}  // namespace myriad::detail::gpu
