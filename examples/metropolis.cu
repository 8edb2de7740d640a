// A Metropolis walk of fermions in a box. Moving one changes a row of the Slater matrix, so its inverse gives the
// ratio of the determinants in n steps, and is brought up to date in n * n.
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <numbers>
#include <random>
#include <vector>

namespace {

constexpr int particles = 8;
constexpr int walkers = 32;
constexpr int sweeps = 20;
using std::numbers::pi;

/// One row of the Slater matrix for each position.
std::vector<double> orbitals_at(const std::vector<double>& positions) {
  std::vector<double> values;
  for (const double x : positions) {
    for (int k = 1; k <= particles; ++k) values.push_back(std::sin(k * pi * x));
  }
  return values;
}

myriad::BatchedMatrix<double> fresh_inverse(const myriad::Context& context, const std::vector<double>& positions) {
  myriad::BatchedMatrix<double> slater(context, walkers, particles, particles);
  slater.copy_from(orbitals_at(positions), myriad::Layout::row_major);
  return myriad::inverse(slater, myriad::size<particles>).inverse;
}

}  // namespace

int main() {
  const auto context = myriad::Context::automatic();
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> uniform;
  std::vector<double> positions(walkers * particles);
  for (std::size_t i = 0; i < positions.size(); ++i)
    positions[i] = (static_cast<double>(i % particles) + 0.5) / particles;

  auto inverse = fresh_inverse(context, positions);
  myriad::BatchedMatrix<double> new_row(context, walkers, particles, 1);
  myriad::Array<double> ratio(context, walkers);
  myriad::Array<int> accepted(context, walkers);
  myriad::Info info(context, walkers);
  int moves = 0;
  for (int step = 0; step < sweeps * particles; ++step) {
    const int particle = step % particles;
    const auto position = [&](std::size_t walker) -> double& {
      return positions[walker * particles + static_cast<std::size_t>(particle)];
    };
    std::vector<double> proposed(walkers);
    for (std::size_t w = 0; w < walkers; ++w) proposed[w] = position(w) + 0.2 * (uniform(engine) - 0.5);
    new_row.copy_from(orbitals_at(proposed));

    const auto change = myriad::row_change(particle, new_row);
    myriad::det_ratio(context, inverse, change, ratio);

    // A real code would decide in a kernel of its own, and never wait.
    const std::vector<double> ratios = ratio.to_host();
    std::vector<int> decisions(walkers);
    for (std::size_t w = 0; w < walkers; ++w) {
      if (proposed[w] <= 0 || proposed[w] >= 1 || ratios[w] * ratios[w] <= uniform(engine)) continue;
      decisions[w] = 1;
      position(w) = proposed[w];
      ++moves;
    }
    accepted.copy_from(decisions);
    myriad::update_inverse(context, inverse, change, info, accepted);
  }
  info.check();

  const auto fresh = fresh_inverse(context, positions);
  myriad::geam(context, myriad::Op::none, myriad::Op::none, 1, inverse, -1, fresh, inverse);
  bool right = moves > 0;
  double drift = 0;
  for (const double difference : myriad::norm(inverse, myriad::Norm::max).to_host()) {
    drift = std::fmax(drift, difference);
    right &= difference < 1e-10;
  }
  std::cout << "after " << moves << " accepted moves, the inverses differ from fresh ones by " << drift << '\n';
  return right ? 0 : 1;
}
