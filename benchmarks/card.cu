#include <algorithm>
#include <chrono>
#include <cstdint>
#include <myriad/blas.cuh>
#include <vector>

#include "card.hpp"

namespace benchmark {
namespace {

using myriad::detail::check_cuda;

constexpr unsigned block_size = 256;
constexpr unsigned many_blocks = 8192;

__global__ void do_nothing() {}

template <class Real>
__global__ void hash_into(Real* values, std::size_t count, unsigned seed) {
  for (std::size_t i = blockIdx.x * block_size + threadIdx.x; i < count; i += std::size_t{gridDim.x} * block_size) {
    std::uint64_t bits = (i + 1) * 0x9E3779B97F4A7C15U + seed;
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29U) * 0xD1342543DE82EF95U;
    values[i] = static_cast<Real>(static_cast<double>(bits >> 11U) * 0x1p-53 - 0.5);
  }
}

constexpr int chains = 16;
constexpr int chain_length = 2048;

template <class Real>
__global__ void multiply_add_chains(Real* data) {
  const Real factor = data[threadIdx.x];
  Real chain[chains];
  for (int i = 0; i < chains; ++i) chain[i] = data[i];
#pragma unroll 32
  for (int step = 0; step < chain_length; ++step) {
    for (Real& value : chain) value = value * factor + factor;
  }
  Real sum = 0;
  for (const Real value : chain) sum += value;
  data[(blockIdx.x + 1) * block_size + threadIdx.x] = sum;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double time_of(const Action& run) {
  return measure([] {}, run).microseconds;
}

/// The better of plain multiply-adds and a large product, which uses tensor cores if they serve this precision.
template <class Real>
double peak_flops(const myriad::Context& gpu) {
  constexpr myriad::Index n = 4096;
  myriad::BatchedMatrix<Real> a(gpu, 1, n, n);
  myriad::BatchedMatrix<Real> c(gpu, 1, n, n);
  fill_random(a.data(), n * n, 0);
  const double product = time_of([&] { myriad::gemm(gpu, myriad::Op::none, myriad::Op::none, 1, a, a, 0, c); });
  const double plain = time_of([&] { multiply_add_chains<<<many_blocks, block_size>>>(a.data()); });
  return std::max(2.0 * n * n * n / product, 2.0 * chains * chain_length * many_blocks * block_size / plain);
}

}  // namespace

Timing measure(const Action& restore, const Action& run) {
  constexpr std::size_t fewest_runs = 3;
  constexpr std::size_t most_runs = 41;
  constexpr double enough_microseconds = 4000;
  const auto start = myriad::detail::make_event(cudaEventDefault);
  const auto stop = myriad::detail::make_event(cudaEventDefault);
  restore();
  run();

  std::vector<double> device;
  std::vector<double> host;
  for (double total = 0; device.size() < fewest_runs || (device.size() < most_runs && total < enough_microseconds);) {
    restore();
    check_cuda(cudaEventRecord(start.get()), "timing");
    const auto called = std::chrono::steady_clock::now();
    run();
    host.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - called).count());
    check_cuda(cudaEventRecord(stop.get()), "timing");
    check_cuda(cudaEventSynchronize(stop.get()), "the timed call");
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "timing");
    total += device.emplace_back(1000.0 * milliseconds);
  }
  return {median(device), median(host)};
}

Ceilings measure_ceilings() {
  const myriad::Context gpu;
  constexpr std::size_t count = std::size_t{128} << 20U;
  myriad::Array<double> from(gpu, count);
  myriad::Array<double> to(gpu, count);
  fill_random(from.data(), count, 0);
  const double copy = time_of([&] { myriad::detail::copy_bytes(gpu, to.data(), from.data(), count * sizeof(double)); });
  return {time_of([] { do_nothing<<<1, 1>>>(); }), 2.0 * count * sizeof(double) / copy, peak_flops<float>(gpu),
          peak_flops<double>(gpu)};
}

void fill_random(float* values, std::size_t count, unsigned seed) {
  hash_into<<<many_blocks, block_size>>>(values, count, seed);
}

void fill_random(double* values, std::size_t count, unsigned seed) {
  hash_into<<<many_blocks, block_size>>>(values, count, seed);
}

}  // namespace benchmark
