// Fits a cubic to each of many short series, each sampled at its own times.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <random>
#include <vector>

int main() {
  constexpr int curves = 2000;
  constexpr int samples = 30;
  constexpr int terms = 4;
  const auto coefficient = [](int curve, int power) { return std::cos(curve + 3.0 * power); };

  std::mt19937 engine(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> powers;
  std::vector<double> values;
  for (int sample = 0; sample < curves * samples; ++sample) {
    const double time = uniform(engine);
    values.push_back(1e-4 * uniform(engine));
    for (int power = 0; power < terms; ++power) {
      powers.push_back(std::pow(time, power));
      values.back() += coefficient(sample / samples, power) * powers.back();
    }
  }

  const auto context = myriad::Context::automatic();
  myriad::BatchedMatrix<double> design(context, curves, samples, terms);
  myriad::BatchedMatrix<double> measured(context, curves, samples, 1);
  design.copy_from(powers, myriad::Layout::row_major);
  measured.copy_from(values);
  const auto [fitted, info] = myriad::least_squares(design, measured);
  info.check();  // throws if a matrix has lost rank

  double worst = 0;
  int index = 0;
  for (const double found : fitted.to_host()) {
    worst = std::max(worst, std::abs(found - coefficient(index / terms, index % terms)));
    ++index;
  }
  std::cout << "largest error of a coefficient: " << worst << '\n';
  return worst < 1e-2 ? 0 : 1;
}
