// LAPACK's acceptance tests, for every operation, on both sides of every size threshold.
#include "support/checks.hpp"

#ifdef MYRIAD_HAS_LAPACK
extern "C" {
void sgetrf_(const int*, const int*, void*, const int*, int*, int*);
void dgetrf_(const int*, const int*, void*, const int*, int*, int*);
void cgetrf_(const int*, const int*, void*, const int*, int*, int*);
void zgetrf_(const int*, const int*, void*, const int*, int*, int*);
}
#endif

namespace test {
namespace {

/// All kinds of matrix of one size, as one batch.
template <class T>
class Suite {
  static constexpr Precision type = precision<T>;

 public:
  explicit Suite(int n) : n_(n), engine_(static_cast<unsigned>(n)), specimens_(specimens(type, n, engine_)) {
    // cuBLAS compares complex pivots by re^2 + im^2, and swaps no rows at all where that is out of range.
    if (has_cublas_faults() && is_complex<T>) {
      const auto extreme = [](const Specimen& specimen) { return specimen.extreme_scale; };
      specimens_.erase(std::remove_if(specimens_.begin(), specimens_.end(), extreme), specimens_.end());
    }
    // On the slow paths each large size gets a different quarter of the kinds.
    if (is_slow() && n > 33) {
      std::ranges::shuffle(specimens_, engine_);
      specimens_.erase(specimens_.begin() + 3, specimens_.end());
    }
    for (const Specimen& specimen : specimens_) {
      matrices_.push_back(specimen.matrix);
      exact_.push_back(eliminate(specimen.matrix));
    }
  }

  void check_everything() {
    const auto a = upload<T>(matrices_);
    const myriad::Lu<T> lu(a, backend());
    check_factors(lu);
    check_inverse(lu.inverse(backend()), lu.info());
    check_det(lu.det(backend()));
    const auto from_factors = lu.slogdet(backend());
    check_slogdet(from_factors.sign, from_factors.log_abs);

    const auto inverted = myriad::inverse_and_slogdet(a, backend());
    check_inverse(inverted.inverse, inverted.info);
    check_slogdet(inverted.sign, inverted.log_abs);
    check_det(myriad::det(a, backend()));
    const auto alone = myriad::slogdet(a, backend());
    check_slogdet(alone.sign, alone.log_abs);

    // Few and many right-hand sides take different kernels.
    for (const int nrhs : {1, 3 + n_ / 4}) {
      CAPTURE(nrhs);
      for (const Op op : all_ops) {
        const Matrices b = right_sides(op, nrhs);
        check_solution(op, lu.solve(upload<T>(b), op, backend()), b, lu.info());
      }
      const Matrices b = right_sides(Op::none, nrhs);
      const auto solved = myriad::solve_and_det(a, upload<T>(b), backend());
      check_solution(Op::none, solved.x, b, solved.info);
      check_det(solved.det);
    }
    CHECK(download(a) == matrices_);
  }

 private:
  template <class Check>
  void for_each_specimen(Check check) const {
    for (std::size_t i = 0; i < specimens_.size(); ++i) {
      CAPTURE(n_, specimens_[i].kind);
      check(i, specimens_[i]);
    }
  }

  Matrices right_sides(Op op, int nrhs) {
    Matrices b;
    for (const Dense& a : matrices_) b.push_back(type.round(apply(op, a) * random_matrix(type, n_, nrhs, engine_)));
    return b;
  }

  void check_factors(const myriad::Lu<T>& lu) const {
    const Matrices factors = download(lu.factors());
    const std::vector<int> pivots = lu.pivots().to_host();
    const std::vector<int> info = lu.info().to_host();
    for_each_specimen([&](std::size_t i, const Specimen& specimen) {
      CHECK(info[i] == specimen.info);
      if (has_cublas_faults() && specimen.info != 0) return;
      CHECK(factor_ratio(type, specimen.matrix, factors[i], &pivots[i * static_cast<std::size_t>(n_)]) < ratio_limit);
    });
  }

  template <class Ratio>
  void check_result(const BatchedMatrix<T>& result, const myriad::Info& statuses, Ratio ratio) const {
    const Matrices values = download(result);
    const std::vector<int> info = statuses.to_host();
    for_each_specimen([&](std::size_t i, const Specimen& specimen) {
      CHECK(info[i] == specimen.info);
      if (specimen.info != 0) {
        CHECK(values[i].all_nan());
      } else {
        CHECK(ratio(i, values[i]) < ratio_limit);
      }
    });
  }

  void check_inverse(const BatchedMatrix<T>& inverse, const myriad::Info& info) const {
    check_result(inverse, info, [&](std::size_t i, const Dense& x) { return inverse_ratio(type, matrices_[i], x); });
  }

  void check_solution(Op op, const BatchedMatrix<T>& solution, const Matrices& b, const myriad::Info& info) const {
    CAPTURE(op);
    check_result(solution, info,
                 [&](std::size_t i, const Dense& x) { return solve_ratio(type, apply(op, matrices_[i]), x, b[i]); });
  }

  /// A backward error of epsilon changes the determinant by this much, relatively.
  [[nodiscard]] double det_tolerance(const Specimen& specimen) const {
    return ratio_limit * n_ * specimen.condition * type.eps;
  }

  void check_slogdet(const Array<T>& signs, const Array<RealOf<T>>& logs) const {
    const std::vector<T> sign = signs.to_host();
    const std::vector<RealOf<T>> log_abs = logs.to_host();
    for_each_specimen([&](std::size_t i, const Specimen& specimen) {
      if (specimen.info != 0) {
        CHECK(sign[i] == T(0));
        CHECK(log_abs[i] == -std::numeric_limits<RealOf<T>>::infinity());
        return;
      }
      CHECK(is_close(std::abs(sign[i]), 1));
      CHECK(std::abs(Value(sign[i]) - exact_[i].sign) <= det_tolerance(specimen));
      CHECK(std::abs(log_abs[i] - exact_[i].log_abs) <=
            det_tolerance(specimen) + 2 * type.eps * std::abs(exact_[i].log_abs));
    });
  }

  void check_det(const Array<T>& dets) const {
    using Limits = std::numeric_limits<RealOf<T>>;
    const std::vector<T> det = dets.to_host();
    for_each_specimen([&](std::size_t i, const Specimen& specimen) {
      const double modulus = std::exp(exact_[i].log_abs);
      if (specimen.info != 0) {
        CHECK(det[i] == T(0));
      } else if (modulus > Limits::max()) {
        CHECK(std::abs(det[i]) >= Limits::max());
      } else {
        const double tolerance = det_tolerance(specimen) + 2 * eps<double> * std::abs(exact_[i].log_abs);
        CHECK(std::abs(Value(det[i]) - exact_[i].sign * modulus) <= tolerance * modulus + Limits::min());
      }
    });
  }

  int n_;
  Engine engine_;
  std::vector<Specimen> specimens_;
  Matrices matrices_;
  std::vector<Elimination> exact_;
};

TEST_EACH_TYPE("LAPACK's ratios hold for every kind of matrix", "[accuracy]") {
  for (const int n : affordable_sizes<TestType>()) Suite<TestType>(n).check_everything();
}

TEST_EACH_TYPE("a few large matrices are as accurate", "[accuracy]") {
  constexpr Precision type = precision<TestType>;
  if (is_slow()) return;
  Engine engine(1);
  // The vendor path changes library between these.
  for (const auto& [n, batch] : {std::pair{255, 1}, {256, 4}, {256, 5}}) {
    CAPTURE(n, batch);
    Matrices matrices = random_matrices(type, batch, n, n, engine);
    const Matrices b = random_matrices(type, batch, n, 2, engine);
    if (batch > 1) matrices[1] = Dense(n, n, 1);
    const auto a = upload<TestType>(matrices);
    const myriad::Lu<TestType> lu(a, backend());
    const auto [inverse, info, det] = myriad::inverse_and_det(a, backend());
    const std::vector<int> pivots = lu.pivots().to_host();
    const Dense& last = matrices.back();
    CHECK(factor_ratio(type, last, download(lu.factors()).back(), &*(pivots.end() - n)) < ratio_limit);
    CHECK(inverse_ratio(type, last, download(inverse).back()) < ratio_limit);
    CHECK(solve_ratio(type, last.adjoint(), download(lu.solve(upload<TestType>(b), Op::adjoint, backend())).back(),
                      b.back()) < ratio_limit);
    if (batch == 1) continue;
    CHECK(info.to_host()[1] == 2);
    CHECK(det.to_host()[1] == TestType(0));
    CHECK(download(inverse)[1].all_nan());
  }
}

TEST_EACH_TYPE("matrices tall enough for a cluster are as accurate", "[accuracy]") {
  constexpr Precision type = precision<TestType>;
  constexpr int n = 700;
  if (!is_real_gpu() || backend() != myriad::Backend::automatic) return;
  Engine engine(8);
  // The last kind is the one on which a blocked inverse can lose one of its residuals.
  const Matrices matrices{specimens(type, n, engine).back().matrix, random_matrix(type, n, n, engine)};
  const Matrices inverses = download(myriad::inverse(upload<TestType>(matrices)).inverse);
  for (std::size_t i = 0; i < matrices.size(); ++i) CHECK(inverse_ratio(type, matrices[i], inverses[i]) < ratio_limit);
}

TEST_EACH_TYPE("the pivot is the largest entry exactly, and the lowest row on a tie", "[accuracy]") {
  using R = RealOf<TestType>;
  if (has_cublas_faults()) return;
  for (const int n : threshold_sizes<TestType>()) {
    if (n < 4) continue;
    CAPTURE(n);
    // The first swap sends row 1 to the end, so that its tie with row 3 is settled by position, not by origin.
    Dense tie = Dense::identity(n);
    tie(n - 1, 0) = 4;
    tie(n - 1, n - 1) = 0;
    tie(0, n - 1) = 1;
    tie(0, 1) = 2;
    tie(2, 1) = is_complex<TestType> ? Value(1, -1) : Value(-2);
    Dense near_tie = tie;
    near_tie(0, 1) = std::nextafter(R{2}, R{3});
    const std::vector<int> pivots = myriad::Lu(upload<TestType>({tie, near_tie}), backend()).pivots().to_host();
    CHECK(pivots[0] == n);
    CHECK(pivots[1] == 3);
    CHECK(pivots[static_cast<std::size_t>(n) + 1] == n);
  }
}

#ifdef MYRIAD_HAS_LAPACK
TEST_EACH_TYPE("pivots and info are LAPACK's where there is no near-tie", "[accuracy]") {
  constexpr Precision type = precision<TestType>;
  constexpr bool single = std::is_same_v<RealOf<TestType>, float>;
  const auto lapack_getrf = type.complex ? (single ? cgetrf_ : zgetrf_) : (single ? sgetrf_ : dgetrf_);
  if (has_cublas_faults() && type.complex) return;
  Engine engine(2);
  // Few larger matrices are free of near-ties.
  for (const int n : threshold_sizes<TestType>(false)) {
    CAPTURE(n);
    Dense a = random_matrix(type, n, n, engine);
    while (eliminate(a).closest_margin < ratio_limit * n * type.eps) a = random_matrix(type, n, n, engine);
    Dense singular = a;
    for (int i = 0; i < n; ++i) singular(i, n - 1) = 0;

    for (const Dense& matrix : {a, singular}) {
      std::vector<TestType> values = flatten<TestType>({matrix});
      std::vector<int> pivots(static_cast<std::size_t>(n));
      int info = -1;
      lapack_getrf(&n, &n, values.data(), &n, pivots.data(), &info);
      const myriad::Lu lu(upload<TestType>({matrix}), backend());
      CHECK(lu.info().to_host().front() == info);
      if (info == 0 || !has_cublas_faults()) CHECK(lu.pivots().to_host() == pivots);
    }
  }
}
#endif

}  // namespace
}  // namespace test
