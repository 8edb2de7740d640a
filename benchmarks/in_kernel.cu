#include <iterator>
#include <myriad/core/error.hpp>
#include <myriad/team_lu.cuh>

#include "in_kernel.hpp"

namespace benchmark {
namespace {

using myriad::Index;

template <class T, int N>
constexpr int team_size = N <= 4                                   ? 1
                          : N <= 8                                 ? 4
                          : N <= 16 || (N <= 24 && sizeof(T) < 16) ? 8
                          : N <= 32                                ? 32
                                                                   : 64;

constexpr int block_size = 64;

template <class T, int N>
__global__ void __launch_bounds__(block_size) solve_each(Index batch, const T* a, const T* b, T* x) {
  constexpr int size = team_size<T, N>;
  using Lu = myriad::TeamLu<T, N, size>;
  __shared__ typename Lu::Storage storage[block_size / size];
  const Index own = Index{blockIdx.x} * (block_size / size) + threadIdx.x / size;
  // Teams past the end keep their warp company.
  const Index index = own < batch ? own : batch - 1;
  const Lu lu(storage[threadIdx.x / size], [&](int row, int col) { return a[index * N * N + row + col * N]; });
  lu.solve([&](int row) { return b[index * N + row]; }, [&](int row, T value) { x[index * N + row] = value; });
}

template <int Choice, class T>
void launch_for(int n, Index batch, const T* a, const T* b, T* x) {
  constexpr int size = sizes_in_kernel[Choice];
  if (n == size) {
    const auto blocks = static_cast<unsigned>(myriad::detail::divide_up<Index>(batch, block_size / team_size<T, size>));
    solve_each<T, size><<<blocks, block_size>>>(batch, a, b, x);
    myriad::detail::check_cuda(cudaGetLastError(), "launching a kernel");
  } else if constexpr (Choice + 1 < int{std::size(sizes_in_kernel)}) {
    launch_for<Choice + 1>(n, batch, a, b, x);
  }
}

}  // namespace

template <class T>
void solve_in_kernel(int n, Index batch, const T* a, const T* b, T* x) {
  launch_for<0>(n, batch, a, b, x);
}

template void solve_in_kernel(int, Index, const float*, const float*, float*);
template void solve_in_kernel(int, Index, const double*, const double*, double*);
template void solve_in_kernel(int, Index, const float2*, const float2*, float2*);
template void solve_in_kernel(int, Index, const double2*, const double2*, double2*);

}  // namespace benchmark
