// An application that has its own stream, allocator and row-major memory, and replays its solves from a CUDA graph.
// This example needs a GPU.
#include <cuda_runtime.h>

#include <iostream>
#include <myriad/myriad.cuh>
#include <stdexcept>
#include <vector>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

bool solve_in_a_graph(cudaStream_t stream, double* matrices, double* right_sides, myriad::Index batch) {
  const myriad::Allocator allocator{
      [](std::size_t bytes, cudaStream_t on) {
        void* memory = nullptr;
        return cudaMallocAsync(&memory, bytes, on) == cudaSuccess ? memory : nullptr;
      },
      [](void* memory, std::size_t /*bytes*/, cudaStream_t on) { cudaFreeAsync(memory, on); }};
  const myriad::Context context(stream, allocator);
  context.reserve_workspace(myriad::lu_workspace_bytes<double>(context, batch, 2));

  const myriad::BatchedView<double> a(matrices, batch, 2, 2, myriad::Layout::row_major);
  const myriad::BatchedView<double> b(right_sides, batch, 2, 1);
  myriad::Info info(context, batch);

  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  myriad::solve(context, a, b, b, info, myriad::size<2>);
  check(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t replay = nullptr;
  check(cudaGraphInstantiate(&replay, graph));
  myriad::copy_from_host(context, a, {4, 2, 2, 5, 0, 1, 2, 0}, myriad::Layout::row_major);
  myriad::copy_from_host(context, b, {10, 17, 6, 8});
  check(cudaGraphLaunch(replay, stream));

  const myriad::PendingFailures failures = info.failures();  // does not wait
  myriad::print(std::cout, context, b);
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
  return failures.get().count == 0 && myriad::to_host(context, b) == std::vector<double>{1, 3, 4, 6};
}

}  // namespace

int main() try {
  const myriad::Context gpu;  // throws if there is none
  constexpr myriad::Index batch = 2;
  cudaStream_t stream = nullptr;
  double* memory = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&memory, batch * 6 * sizeof(double)));
  const bool right = solve_in_a_graph(stream, memory, memory + batch * 4, batch);
  check(cudaFree(memory));
  check(cudaStreamDestroy(stream));
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
