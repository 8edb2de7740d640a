// Robertson's reactions in many cells, by implicit Euler steps that a CUDA graph replays. Each cell has its own step
// size, and drops out of Newton's iteration when it has converged. This example needs a GPU.
#include <cuda_runtime.h>

#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <stdexcept>
#include <vector>

namespace {

constexpr int species = 3;
constexpr int cells = 256;
constexpr int steps = 1000;
constexpr int newton_iterations = 12;
constexpr double slow = 0.04, medium = 1e4, fast = 3e7;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// The Jacobian J of the rates f, and the residual old + h f(y) - y. Clears `active` once that is small.
__global__ void linearise(const double* minus_h, const double* all_old, const double* all_y, double* jacobians,
                          double* residuals, int* active) {
  const unsigned cell = threadIdx.x;
  const double* const y = all_y + cell * species;
  const double first = -slow * y[0] + medium * y[1] * y[2];
  const double third = fast * y[1] * y[1];
  const double rates[species] = {first, -first - third, third};
  const double of_first[species] = {-slow, medium * y[2], medium * y[1]};
  const double of_third[species] = {0, 2 * fast * y[1], 0};
  double largest = 0;
  for (unsigned i = 0; i < species; ++i) {
    double* const column = jacobians + (cell * species + i) * species;
    column[0] = of_first[i];
    column[1] = -of_first[i] - of_third[i];
    column[2] = of_third[i];
    residuals[cell * species + i] = all_old[cell * species + i] - minus_h[cell] * rates[i] - y[i];
    largest = fmax(largest, fabs(residuals[cell * species + i]));
  }
  active[cell] = largest > 1e-14 ? 1 : 0;
}

std::vector<double> integrate(cudaStream_t stream) {
  const myriad::Context context(stream);
  myriad::BatchedMatrix<double> y(context, cells, species, 1);
  myriad::BatchedMatrix<double> old(context, cells, species, 1);
  myriad::BatchedMatrix<double> residual(context, cells, species, 1);
  myriad::BatchedMatrix<double> delta(context, cells, species, 1);
  myriad::BatchedMatrix<double> jacobian(context, cells, species, species);
  auto lu = jacobian.clone();
  myriad::Array<int> pivots(context, cells * species);
  myriad::Array<int> active(context, cells);
  myriad::Array<double> minus_h(context, cells);
  myriad::Info info(context, cells);
  std::vector<double> sizes;
  for (int cell = 1; cell <= cells; ++cell) sizes.push_back(-4.0 * cell / cells / steps);
  minus_h.copy_from(sizes);
  myriad::fill(context, y.block(0, 0, 1, 1), 1);

  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  myriad::copy(context, y, old);
  for (int iteration = 0; iteration < newton_iterations; ++iteration) {
    linearise<<<1, cells, 0, stream>>>(minus_h.data(), old.data(), y.data(), jacobian.data(), residual.data(),
                                       active.data());
    delta.fill(0);
    myriad::getrf_shifted(context, minus_h, jacobian, 1, lu, pivots, info, active, myriad::size<species>);  // I - h J
    myriad::getrs(context, myriad::Op::none, lu, pivots, residual, delta, active, myriad::size<species>);
    myriad::geam(context, myriad::Op::none, myriad::Op::none, 1, y, 1, delta, y);
  }
  check(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t step = nullptr;
  check(cudaGraphInstantiate(&step, graph));
  for (int done = 0; done < steps; ++done) check(cudaGraphLaunch(step, stream));
  info.check();
  check(cudaGraphExecDestroy(step));
  check(cudaGraphDestroy(graph));
  return y.to_host();
}

}  // namespace

int main() try {
  const myriad::Context gpu;  // throws if there is none
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const std::vector<double> y = integrate(stream);
  check(cudaStreamDestroy(stream));

  // The last cell has reached t = 4, where the solution is (0.9055, 2.240e-5, 0.0945).
  const double* const last = &y[y.size() - species];
  std::cout << "at t = 4: " << last[0] << ' ' << last[1] << ' ' << last[2] << '\n';
  return std::abs(last[0] - 0.9055) < 1e-4 && std::abs(last[1] - 2.240e-5) < 2e-8 ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
