// Quantum Monte Carlo keeps, for each species of particle, the Slater matrices of all its walkers and their inverses.
// As members of a class they move with it: there is no pointer array to keep in step.
#include <cmath>
#include <complex>
#include <iostream>
#include <myriad/myriad.cuh>
#include <random>
#include <vector>

namespace {

using Complex = std::complex<double>;

class SlaterDeterminants {
 public:
  SlaterDeterminants(const myriad::Context& context, myriad::Index particles, myriad::Index determinants,
                     myriad::Index walkers)
      : orbitals_(context, determinants * walkers, particles, particles),
        inverses_(context, orbitals_.batch(), particles, particles),
        values_(context, orbitals_.batch()),
        info_(context, orbitals_.batch()) {}

  void randomize(std::mt19937& engine) {
    std::uniform_real_distribution<double> uniform(-0.5, 0.5);
    std::vector<Complex> entries(static_cast<std::size_t>(orbitals_.size()));
    for (Complex& entry : entries) entry = {uniform(engine), uniform(engine)};
    orbitals_.copy_from(entries);
  }

  /// One launch gives both inverses and determinants, and allocates nothing.
  void evaluate() { myriad::inverse_and_det(orbitals_.context(), orbitals_, inverses_, info_, values_); }

  /// The largest entry of A inv(A) - I.
  [[nodiscard]] double residual() const {
    info_.check();
    auto difference = orbitals_.clone();
    difference.set_identity();
    myriad::gemm(difference.context(), myriad::Op::none, myriad::Op::none, 1, orbitals_, inverses_, -1, difference);
    double largest = 0;
    for (const Complex entry : difference.to_host()) {
      if (std::isnan(std::abs(entry)) || std::abs(entry) > largest) largest = std::abs(entry);
    }
    return largest;
  }

  [[nodiscard]] myriad::Index particles() const { return orbitals_.rows(); }
  [[nodiscard]] const myriad::Array<Complex>& values() const { return values_; }

 private:
  myriad::BatchedMatrix<Complex> orbitals_;
  myriad::BatchedMatrix<Complex> inverses_;
  myriad::Array<Complex> values_;
  myriad::Info info_;
};

}  // namespace

int main() {
  const auto context = myriad::Context::automatic();
  std::vector<SlaterDeterminants> species;
  species.emplace_back(context, 16, 3, 97);
  species.emplace_back(context, 5, 1, 200);
  species.emplace_back(context, 40, 2, 10);

  std::mt19937 engine(2027);
  bool right = true;
  for (SlaterDeterminants& determinants : species) {
    determinants.randomize(engine);
    determinants.evaluate();
    const double residual = determinants.residual();
    std::cout << determinants.values().size() << " determinants of " << determinants.particles()
              << " particles: the first is " << determinants.values().to_host().front() << ", residual " << residual
              << '\n';
    right &= residual < 1e-12;
  }
  return right ? 0 : 1;
}
