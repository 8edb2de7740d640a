// A bank of Kalman filters, each tracking its own target from noisy positions in the plane.
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <random>
#include <vector>

namespace {

using Matrices = myriad::BatchedMatrix<double>;
using myriad::Op;

constexpr int targets = 500;
constexpr int states = 4;  // x, y and their speeds
constexpr int seen = 2;
constexpr double noise = 0.5;

Matrices one_for_all(const myriad::Context& context, int rows, int cols, const std::vector<double>& by_rows) {
  Matrices made(context, 1, rows, cols);
  made.copy_from(by_rows, myriad::Layout::row_major);
  return made;
}

double speed_of(int target, int axis) { return std::sin(target + 2.0 * axis); }

}  // namespace

int main() {
  const auto context = myriad::Context::automatic();
  const Matrices motion = one_for_all(context, states, states, {1, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0, 0, 0, 1});
  const Matrices sensor_noise = one_for_all(context, seen, seen, {noise * noise, 0, 0, noise * noise});
  Matrices state(context, targets, states, 1);
  Matrices covariance(context, targets, states, states);
  covariance.set_identity();
  Matrices surprise(context, targets, seen, 1);
  Matrices spread(context, targets, seen, seen);

  std::mt19937 engine(1);
  std::normal_distribution<double> error(0, noise);
  for (int time = 1; time <= 40; ++time) {
    std::vector<double> positions;
    positions.reserve(std::size_t{targets} * seen);
    for (int i = 0; i < targets * seen; ++i) positions.push_back(time * speed_of(i / seen, i % seen) + error(engine));
    surprise.copy_from(positions);

    state = myriad::matmul(motion, state);
    myriad::gemm(context, Op::none, Op::transpose, 1, myriad::matmul(motion, covariance), motion, 0, covariance);

    // The sensor sees the first two states, so its matrix only picks out blocks.
    myriad::geam(context, Op::none, Op::none, 1, surprise, -1, state.block(0, 0, seen, 1), surprise);
    myriad::geam(context, Op::none, Op::none, 1, covariance.block(0, 0, seen, seen), 1, sensor_noise, spread);
    Matrices cross(context, targets, seen, states);
    myriad::copy(context, covariance.block(0, 0, seen, states), cross);
    const myriad::Cholesky cholesky(spread);
    cholesky.info().check();  // throws if a matrix is not positive definite
    const Matrices gain = cholesky.solve(cross);
    myriad::gemv(context, Op::transpose, 1, gain, surprise, 1, state);
    myriad::gemm(context, Op::transpose, Op::none, -1, gain, cross, 1, covariance);
  }

  const std::vector<double> found = state.to_host();
  double squares = 0;
  for (std::size_t target = 0; target < targets; ++target) {
    squares += std::pow(found[target * states + seen] - speed_of(static_cast<int>(target), 0), 2);
  }
  const double typical = std::sqrt(squares / targets);
  std::cout << "typical error of a speed: " << typical << '\n';
  return typical < 0.01 ? 0 : 1;
}
