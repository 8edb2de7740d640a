// Inverts a matrix and takes its determinant.
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>

int main() {
  const auto context = myriad::Context::automatic();  // the GPU if there is one
  myriad::BatchedMatrix<float> a(context, /*batch=*/1, 3, 3);
  a.copy_from({0, 3, 4, 1, 3, 10, 4, 9, 16}, myriad::Layout::row_major);

  const auto [inverse, info, det] = myriad::inverse_and_det(a);
  info.check();  // throws if a matrix is singular
  std::cout << inverse << "det " << det << '\n';

  const float expected[] = {-0.7F, -0.2F, 0.3F, 0.4F, -4.0F / 15, 1.0F / 15, -0.05F, 0.2F, -0.05F};
  const auto values = inverse.to_host(myriad::Layout::row_major);
  bool right = std::abs(det.to_host()[0] - 60) < 1e-4F;
  for (std::size_t i = 0; i < values.size(); ++i) right &= std::abs(values[i] - expected[i]) < 1e-6F;
  return right ? 0 : 1;
}
