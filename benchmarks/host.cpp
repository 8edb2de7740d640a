// Times the host path beside a loop over LAPACK. Run it with OMP_NUM_THREADS=1, so that each has one core.
// docs/performance.md describes the method.
#include <algorithm>
#include <chrono>
#include <complex>
#include <cstdio>
#include <iostream>
#include <myriad/myriad.cuh>
#include <random>

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
extern "C" {
using Getri = void(const int* n, void* a, const int* lda, const int* pivots, void* work, const int* size, int* info);
Getri sgetri_, dgetri_, cgetri_, zgetri_;
}
// NOLINTEND(readability-identifier-naming)

namespace {

using myriad::Index;

template <class Restore, class Run>
double least_seconds(Restore restore, Run run) {
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int repeat = 0; repeat < 9; ++repeat) {
    restore();
    const auto start = std::chrono::steady_clock::now();
    run();
    least = std::min<std::chrono::duration<double>>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

template <class T>
void compare(char type, Getri getri, int n) {
  using S = myriad::detail::Scalar<T>;
  using Real = myriad::detail::Real<S>;
  const auto cpu = myriad::Context::host();
  const Index batch = std::max(1, 65536 / (n * n));
  myriad::BatchedMatrix<T> a(cpu, batch, n, n);
  myriad::BatchedMatrix<T> lu(cpu, batch, n, n);
  myriad::BatchedMatrix<T> x(cpu, batch, n, 1);
  myriad::Array<int> pivots(cpu, batch * n);
  myriad::Array<int> info(cpu, batch);
  constexpr int block = 64;
  const int work_size = block * n;
  myriad::Array<T> work(cpu, work_size);
  std::mt19937 engine(static_cast<unsigned>(n));
  std::generate_n(reinterpret_cast<Real*>(a.data()), a.size() * (myriad::detail::is_complex<S> ? 2 : 1),
                  [&] { return std::uniform_real_distribution<Real>(-1, 1)(engine); });

  const auto report = [&](const char* op, auto restore, auto ours, auto lapack) {
    const auto loop = [&] {
      for (Index i = 0; i < batch; ++i) lapack(reinterpret_cast<S*>(lu.data()) + i * n * n, pivots.data() + i * n, i);
    };
    const double each = 1e6 / static_cast<double>(batch);
    const double theirs = each * least_seconds(restore, loop);
    const auto in_layout = [&](myriad::Layout layout) {
      return each * least_seconds(restore, [&] { ours(myriad::BatchedView<T>(lu.data(), batch, n, n, layout)); });
    };
    const double by_rows = in_layout(myriad::Layout::row_major);
    const double own = in_layout(myriad::Layout::column_major);
    std::printf("%-8s %4c %5d %12.3f %12.3f %12.3f %8.2f\n", op, type, n, own, by_rows, theirs, theirs / own);
  };
  const auto getrf = [&](S* matrix, int* swaps, Index i) {
    myriad::detail::vendor::Routines<S>::host_getrf(&n, &n, matrix, &n, swaps, info.data() + i);
  };
  const auto restore_a = [&] { myriad::copy(cpu, a, lu); };
  report(
      "inverse", restore_a, [&](auto view) { myriad::inverse(cpu, view, view, info); },
      [&](S* matrix, int* swaps, Index i) {
        getrf(matrix, swaps, i);
        getri(&n, matrix, &n, swaps, work.data(), &work_size, info.data() + i);
      });
  report("getrf", restore_a, [&](auto view) { myriad::getrf(cpu, view, pivots, info); }, getrf);
  report(
      "getrs", [&] { myriad::copy(cpu, a.block(0, 0, n, 1), x); },
      [&](auto view) { myriad::getrs(cpu, myriad::Op::none, view, pivots, x); },
      [&](S* matrix, int* swaps, Index i) {
        myriad::detail::vendor::lapack_substitute<S>(n, myriad::Op::none, matrix, n, swaps,
                                                     reinterpret_cast<S*>(x.data()) + i * n, n, 1);
      });
}

}  // namespace

int main() try {
  std::printf("%-8s %4s %5s %12s %12s %12s %8s\n", "op", "type", "n", "us a matrix", "row-major", "LAPACK us",
              "speed-up");
  for (const int n : {2, 4, 7, 12, 16, 21, 27, 32, 64, 128, 256, 600}) {
    compare<float>('s', sgetri_, n);
    compare<double>('d', dgetri_, n);
    compare<std::complex<float>>('c', cgetri_, n);
    compare<std::complex<double>>('z', zgetri_, n);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
