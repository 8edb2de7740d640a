// The C++ interface in a file that nvcc never sees: the kernels come from the compiled library.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>

int main() {
  myriad::BatchedMatrix<double> a(myriad::Context::automatic(), 2, 2, 2);
  a.copy_from({2, 1, 1, 3, 0, 4, 1, 1}, myriad::Layout::row_major);
  const auto [inverse, info, det] = myriad::inverse_and_det(a);
  info.check();
  std::cout << inverse << "det " << det << '\n';

  const double expected[] = {0.6, -0.2, -0.2, 0.4, -0.25, 1, 0.25, 0};
  const auto values = inverse.to_host(myriad::Layout::row_major);
  const auto is_close = [](double x, double y) { return std::abs(x - y) < 1e-15; };
  const bool right = std::equal(values.begin(), values.end(), expected, is_close);
  return right && det.to_host() == std::vector<double>{5, -4} ? 0 : 1;
}
