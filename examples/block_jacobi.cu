// A block-Jacobi preconditioner whose blocks differ in size, in Richardson's iteration on a tridiagonal system.
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <vector>

namespace {

double entry(myriad::Index row, myriad::Index col) { return row == col ? 3 : std::abs(row - col) == 1 ? -1 : 0; }

/// b - A x, where b is all ones.
std::vector<double> residual_of(const std::vector<double>& x) {
  std::vector<double> residual(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    residual[i] = 1 - 3 * x[i] + (i > 0 ? x[i - 1] : 0) + (i + 1 < x.size() ? x[i + 1] : 0);
  }
  return residual;
}

std::vector<double> diagonal_blocks(const myriad::MixedSizes& sizes) {
  std::vector<double> values;
  for (myriad::Index index = 0; index < sizes.batch(); ++index) {
    const myriad::MixedPlace block = sizes.place(index);
    for (int j = 0; j < block.n; ++j) {
      for (int i = 0; i < block.n; ++i) values.push_back(entry(block.first_row + i, block.first_row + j));
    }
  }
  return values;
}

}  // namespace

int main() {
  const auto context = myriad::Context::automatic();
  const myriad::MixedSizes sizes(context, {4, 27, 8, 8, 64, 5, 125, 16});
  myriad::MixedBatch<double> blocks(sizes);         // n x n
  myriad::MixedBatch<double> correction(sizes, 1);  // n x 1, which makes one long vector
  blocks.copy_from(diagonal_blocks(sizes));

  myriad::Array<int> pivots(context, sizes.total_rows());
  myriad::Info info(context, sizes.batch());
  myriad::getrf(context, blocks, pivots, info);
  info.check();

  std::vector<double> x(static_cast<std::size_t>(sizes.total_rows()));
  for (int iteration = 0; iteration < 35; ++iteration) {
    correction.copy_from(residual_of(x));
    myriad::getrs(context, myriad::Op::none, blocks, pivots, correction);
    const std::vector<double> values = correction.to_host();
    for (std::size_t i = 0; i < x.size(); ++i) x[i] += values[i];
  }

  double squares = 0;
  for (const double residual : residual_of(x)) squares += residual * residual;
  std::cout << "residual: " << std::sqrt(squares) << '\n';
  return std::sqrt(squares) < 1e-12 ? 0 : 1;
}
