// Kernels that build small systems and solve them on the spot, so that no matrix ever reaches global memory: each
// interpolates a function at its own Chebyshev points. This example needs a GPU.
#include <cuda_runtime.h>

#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <numbers>

namespace {

constexpr int block_size = 64;
constexpr int batch = 1024;

template <int N>
__device__ double angle(int point) {
  return (point + 0.5) * std::numbers::pi / N;
}

/// A team of `Size` threads expands exp(rate x) in N Chebyshev polynomials, and sums the series at x = 1.
template <int N, int Size>
__global__ void interpolate(double* results) {
  constexpr int teams = block_size / Size;
  const unsigned team = threadIdx.x / Size;
  const unsigned system = blockIdx.x * teams + team;
  const double rate = 0.01 * system / batch;

  using Lu = myriad::TeamLu<double, N, Size>;
  __shared__ typename Lu::Storage storage[teams];
  __shared__ double coefficients[teams][N];
  const Lu lu(storage[team], [](int row, int col) { return cos(col * angle<N>(row)); });
  lu.solve([&](int row) { return exp(rate * cos(angle<N>(row))); },
           [&](int row, double value) { coefficients[team][row] = value; });

  if (lu.rank() != 0) return;
  double sum = 0;
  for (const double coefficient : coefficients[team]) sum += coefficient;
  results[system] = sum - exp(rate);
}

template <int N, int Size>
bool is_accurate(const myriad::Context& gpu) {
  myriad::BatchedMatrix<double> errors(gpu, 1, batch, 1);
  errors.fill(1);
  interpolate<N, Size><<<batch / (block_size / Size), block_size, 0, gpu.stream()>>>(errors.data());
  const double worst = myriad::norm(errors, myriad::Norm::max).to_host()[0];
  std::cout << "n = " << N << " by " << Size << " threads: largest error " << worst << '\n';
  return worst < 1e-12;
}

}  // namespace

int main() try {
  const myriad::Context gpu;  // throws if there is none
  return is_accurate<5, 1>(gpu) && is_accurate<12, 8>(gpu) && is_accurate<40, block_size>(gpu) ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
