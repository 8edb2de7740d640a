// The heat equation u_t = d u_xx on (0, 1), with u = 0 at both ends, for a batch of diffusivities d.
// The implicit midpoint rule solves (I - h D) u' = (I + h D) u at every step, where D is the second difference.
#include <cmath>
#include <iostream>
#include <myriad/myriad.cuh>
#include <numbers>
#include <vector>

namespace {

constexpr int points = 20;
constexpr int batch = 64;
constexpr int steps = 200;
constexpr double dx = 1.0 / (points + 1);
constexpr double dt = 5e-4;
using std::numbers::pi;

double diffusivity(int member) { return (member + 1.0) / batch; }
double sine(int point) { return std::sin(pi * (point + 1) * dx); }

/// I + time d D for each member of the batch.
myriad::BatchedMatrix<double> step_matrices(const myriad::Context& context, double time) {
  std::vector<double> values;
  for (int member = 0; member < batch; ++member) {
    const double coupling = time * diffusivity(member) / (dx * dx);
    for (int j = 0; j < points; ++j) {
      for (int i = 0; i < points; ++i)
        values.push_back(i == j ? 1 - 2 * coupling : std::abs(i - j) == 1 ? coupling : 0);
    }
  }
  myriad::BatchedMatrix<double> matrices(context, batch, points, points);
  matrices.copy_from(values);
  return matrices;
}

}  // namespace

int main() {
  const auto context = myriad::Context::automatic();
  myriad::BatchedMatrix<double> u(context, batch, points, 1);
  myriad::BatchedMatrix<double> next(context, batch, points, 1);
  std::vector<double> values;
  values.reserve(batch * points);
  for (int i = 0; i < batch * points; ++i) values.push_back(sine(i % points));
  u.copy_from(values);

  const auto explicit_half = step_matrices(context, dt / 2);
  const myriad::Lu<double> implicit_half(step_matrices(context, -dt / 2), myriad::size<points>);
  implicit_half.info().check();

  for (int step = 0; step < steps; ++step) {  // nothing here allocates or waits
    myriad::gemv(context, myriad::Op::none, 1, explicit_half, u, 0, next);
    implicit_half.solve_in_place(next, myriad::size<points>);
    swap(u, next);
  }

  // A sine decays as exp(-d pi^2 t); on 20 points the scheme follows it to about 7e-4.
  u.copy_to(values);
  double worst = 0;
  bool right = true;
  for (int i = 0; i < batch * points; ++i) {
    const double exact = std::exp(-diffusivity(i / points) * pi * pi * steps * dt) * sine(i % points);
    const double error = std::abs(values[static_cast<std::size_t>(i)] - exact);
    worst = std::fmax(worst, error);
    right &= error < 1e-3;
  }
  std::cout << "largest error after " << steps << " steps: " << worst << '\n';
  return right ? 0 : 1;
}
