// Solves a batch of systems with LAPACK-style calls: factor in place, then substitute.
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <vector>

int main() {
  constexpr int batch = 100;
  constexpr int n = 3;
  std::vector<double> matrices;
  std::vector<double> right_sides;
  for (int scale = 1; scale <= batch; ++scale) {
    for (const double entry : {2, 1, 1, -1, 1, -1, 1, 2, 3}) matrices.push_back(scale * entry);
    for (const double entry : {2, 3, -10}) right_sides.push_back(scale * entry);
  }

  const auto context = myriad::Context::automatic();
  myriad::BatchedMatrix<double> a(context, batch, n, n);
  myriad::BatchedMatrix<double> b(context, batch, n, 1);
  a.copy_from(matrices, myriad::Layout::row_major);
  b.copy_from(right_sides);

  // size<n> is optional: it compiles the kernels for this size alone.
  myriad::Array<int> pivots(context, a.batch() * n);
  myriad::Info info(context, batch);
  myriad::getrf(context, a, pivots, info, myriad::size<n>);
  myriad::getrs(context, myriad::Op::none, a, pivots, b, myriad::size<n>);
  info.check();
  std::cout << "first LU: " << a.slice(0, 1) << "pivots " << pivots << "\nx: " << b;

  const std::vector<int> swaps = pivots.to_host();
  bool right = a.slice(0, 1).to_host() == std::vector<double>{2, -0.5, 0.5, 1, 1.5, 1, 1, -0.5, 3} && swaps[0] == 1 &&
               swaps[1] == 2 && swaps[2] == 3;
  const double expected[n] = {3, 1, -5};
  const std::vector<double> x = b.to_host();
  for (std::size_t i = 0; i < x.size(); ++i) right &= std::abs(x[i] - expected[i % n]) < 1e-13;
  return right ? 0 : 1;
}
