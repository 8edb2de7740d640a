// A singular matrix is data, not an error: it gets complete factors, a non-zero info, a determinant of 0 and an inverse
// of NaN, and its neighbours in the batch are unaffected.
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <vector>

int main() {
  constexpr std::size_t n = 10;
  const auto at = [](std::size_t row, std::size_t col) { return row + col * n; };
  std::vector<double> singular(n * n, 21);
  singular[at(5, 5)] = 5;

  const auto context = myriad::Context::automatic();
  myriad::BatchedMatrix<double> a(context, 3, n, n);
  a.set_identity();
  a.slice(1, 1).copy_from(singular);

  const myriad::Lu<double> lu(a, myriad::size<n>);
  const auto inverse = lu.inverse(myriad::size<n>);
  std::cout << "LU: " << lu.factors().slice(1, 1) << "info " << lu.info() << "\ndet " << lu.det() << '\n';
  try {
    lu.info().check();
    return 1;
  } catch (const myriad::SingularMatrix& error) {
    std::cout << error.what() << '\n';
  }

  std::vector<double> factors(n * n, 0);
  for (std::size_t k = 0; k < n; ++k) {
    factors[at(k, 0)] = 1;
    factors[at(0, k)] = 21;
  }
  factors[at(5, 5)] = -16;
  bool right = lu.factors().slice(1, 1).to_host() == factors && lu.info().to_host() == std::vector{0, 2, 0} &&
               lu.det().to_host() == std::vector{1.0, 0.0, 1.0};
  for (const double entry : inverse.slice(1, 1).to_host()) right &= std::isnan(entry);
  for (const int neighbour : {0, 2}) right &= inverse.slice(neighbour, 1).to_host() == a.slice(neighbour, 1).to_host();
  return right ? 0 : 1;
}
