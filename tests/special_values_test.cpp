// Singular matrices, NaN, and the ends of the floating-point range, in every operation and size class.
#include "support/checks.hpp"

namespace test {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// What every operation says about the middle matrix of three, whose neighbours are checked on the way.
template <class T>
struct Outcome {
  std::vector<int> infos;
  Matrices inverses, solutions;
  std::vector<Value> dets, signs;
  std::vector<double> logs;
  Dense factors{0, 0};
  std::vector<int> pivots;

  Outcome(const Dense& matrix, const Dense& right_side) {
    const int n = matrix.rows();
    const Matrices matrices{staircase(n, 1), matrix, staircase(n, 2)};
    const Matrices right_sides{Dense(n, 1, 1), right_side, Dense(n, 1, 1)};
    const auto a = upload<T>(matrices);
    const auto b = upload<T>(right_sides);
    const myriad::Lu<T> lu(a, backend());
    const auto inverted = myriad::inverse_and_det(a, backend());
    const auto solved = myriad::solve_and_slogdet(a, b, backend());
    const auto from_factors = lu.slogdet(backend());

    for (const myriad::Info* info : {&lu.info(), &inverted.info, &solved.info}) {
      const std::vector<int> all = info->to_host();
      CHECK((all[0] == 0 && all[2] == 0));
      infos.push_back(all[1]);
    }
    for (const Matrices& x : {download(inverted.inverse), download(lu.inverse(backend()))}) {
      for (const std::size_t i : {0U, 2U}) CHECK(inverse_ratio(precision<T>, matrices[i], x[i]) < ratio_limit);
      inverses.push_back(x[1]);
    }
    for (const Matrices& x : {download(solved.x), download(lu.solve(b, backend()))}) {
      for (const std::size_t i : {0U, 2U})
        CHECK(solve_ratio(precision<T>, matrices[i], x[i], right_sides[i]) < ratio_limit);
      solutions.push_back(x[1]);
    }
    dets = {Value(inverted.det.to_host()[1]), Value(myriad::det(a, backend()).to_host()[1]),
            Value(lu.det(backend()).to_host()[1])};
    signs = {Value(from_factors.sign.to_host()[1]), Value(solved.sign.to_host()[1])};
    logs = {from_factors.log_abs.to_host()[1], solved.log_abs.to_host()[1]};
    factors = download(lu.factors())[1];
    const std::vector<int> all_pivots = lu.pivots().to_host();
    pivots.assign(all_pivots.begin() + n, all_pivots.end() - n);
  }

  explicit Outcome(const Dense& matrix) : Outcome(matrix, Dense(matrix.rows(), 1, 1)) {}

  void check_singular(const Dense& matrix, int info) const {
    CHECK(infos == std::vector<int>(3, info));
    for (const Dense& x : inverses) CHECK(x.all_nan());
    for (const Dense& x : solutions) CHECK(x.all_nan());
    for (const Value det : dets) CHECK(det == 0.0);
    for (const Value sign : signs) CHECK(sign == 0.0);
    for (const double log_abs : logs) CHECK(log_abs == -std::numeric_limits<double>::infinity());
    if (!has_cublas_faults()) CHECK(factor_ratio(precision<T>, matrix, factors, pivots.data()) < ratio_limit);
  }

  void check_nan() const {
    for (const int pivot : pivots) CHECK((pivot >= 1 && pivot <= factors.rows()));
    for (const Dense& x : inverses) CHECK(x.all_nan());
    for (const Dense& x : solutions) CHECK(x.all_nan());
    for (const Value det : dets) CHECK(is_nan(det));
    for (const Value sign : signs) CHECK(is_nan(sign));
    for (const double log_abs : logs) CHECK(std::isnan(log_abs));
  }
};

/// For myriad's own kernels on a GPU, adds a size at which the suite's batches are factored by recursion.
std::vector<int> and_recursive(std::vector<int> sizes) {
  if (is_real_gpu() && !is_vendor()) sizes.push_back(258);
  return sizes;
}

/// `block` again and again down the diagonal, and `rest` on what is left of it.
Dense block_diagonal(const Dense& block, int n, Value rest) {
  const int size = block.rows();
  return Dense::of(n, n, [&](int i, int j) {
    if (i / size == j / size && i / size < n / size) return block(i % size, j % size);
    return i == j ? rest : Value(0);
  });
}

TEST_EACH_TYPE("a singular matrix is data", "[special]") {
  const Dense dependent_rows{{1, 2, 3}, {2, 4, 6}, {1, 0, 1}};
  Outcome<TestType>(dependent_rows).check_singular(dependent_rows, 3);
  for (const int n : and_recursive({1, 2, 3, 10, 13, 31, 40, 70, 130})) {
    CAPTURE(n);
    Outcome<TestType>(Dense(n, n, 0)).check_singular(Dense(n, n, 0), 1);
    if (n == 1) continue;
    Outcome<TestType>(Dense(n, n, 1)).check_singular(Dense(n, n, 1), 2);
    if (!is_vendor()) Outcome<TestType>(Dense(n, n, 21)).check_singular(Dense(n, n, 21), 2);
  }
}

TEST_CASE("singularity hidden by rounding shows in the condition number", "[special]") {
  const Dense a{{41, 41}, {1, 1}};
  const Outcome<float> outcome(a);
  for (const Dense& x : outcome.inverses) CHECK((outcome.infos[0] > 0 || 1 / (a.norm() * x.norm()) < eps<float>));
}

TEST_EACH_TYPE("NaN never vanishes", "[special]") {
  Outcome<TestType>({{2, 1, 0}, {nan, 3, 1}, {4, 1, 5}}).check_nan();
  for (const int n : and_recursive({1, 4, 7, 13, 31, 40, 70, 130})) {
    CAPTURE(n);
    Outcome<TestType>(Dense(n, n, nan)).check_nan();
    // The vendors skip work where they see a zero, and a zero pivot ends their story.
    if (is_vendor()) continue;
    for (const auto& [i, j] : {std::pair{0, n - 1}, {n - 1, 0}, {n / 2, n / 2}}) {
      CAPTURE(i, j);
      for (Dense a : {Dense::identity(n), Dense(n, n, 0)}) {
        a(i, j) = is_complex<TestType> ? Value(1, nan) : Value(nan);
        Outcome<TestType>(a).check_nan();
      }
    }
  }
}

TEST_CASE("a large matrix of NaN returns", "[special]") {
  const int n = is_emulated() ? 257 : 1537;
  const myriad::Lu lu(upload<float>({Dense(n, n, nan), staircase(n, 3)}), backend());
  const std::vector<int> pivots = lu.pivots().to_host();
  CHECK(std::ranges::all_of(pivots, [&](int pivot) { return pivot >= 1 && pivot <= n; }));
  const std::vector<float> det = lu.det().to_host();
  if (!has_cublas_faults()) CHECK(std::isnan(det[0]));
  // The matrix's condition number is about 2 n^2.
  CHECK(std::abs(det[1] / staircase_det(n, 3) - 1) < 2.0 * n * n * eps<float>);
}

TEST_EACH_TYPE("subnormal pivots are divided by", "[special]") {
  // Some LAPACKs, like cuBLAS, multiply by the reciprocal.
  if (is_vendor()) return;
  const double t = precision<TestType>.smallest_normal / 16;
  for (const int n : and_recursive({2, 4, 8, 14, 32, 70, 130})) {
    CAPTURE(n);
    const Outcome<TestType> outcome(block_diagonal({{2 * t, t}, {t, 2 * t}}, n, 0), Dense(n, 1, 3 * t));
    CHECK(outcome.infos == std::vector{0, 0, 0});
    for (const Dense& x : outcome.solutions) CHECK(x == Dense(n, 1, 1));
    for (const double log_abs : outcome.logs) {
      CHECK(is_close(static_cast<RealOf<TestType>>(log_abs), n * (std::log(t) + std::log(3.0) / 2)));
    }
  }
}

TEST_EACH_TYPE("a determinant in range survives pivots whose product is not", "[special]") {
  const double huge = std::ldexp(1.0, std::numeric_limits<RealOf<TestType>>::max_exponent - 28);
  if (has_cublas_faults() && is_complex<TestType>) return;
  for (const int n : and_recursive({4, 8, 14, 32, 70, 130})) {
    for (const double first : {huge, 1 / huge}) {
      CAPTURE(n, first);
      const auto diagonal = [&](double early) {
        return Dense::of(n, n, [&](int i, int j) { return i != j ? 0 : i < n / 2 ? early : 1 / early; });
      };
      const Outcome<TestType> outcome(diagonal(first));
      for (const Value det : outcome.dets) CHECK(det == 1.0);
      for (const double log_abs : outcome.logs) CHECK(log_abs == 0);
      for (const Dense& x : outcome.inverses) CHECK(x == diagonal(1 / first));
    }
  }
}

TEMPLATE_TEST_CASE("complex entries whose squares are out of range", "[special]", cfloat, cdouble) {
  if (has_cublas_faults()) return;
  const int limit = std::numeric_limits<RealOf<TestType>>::max_exponent;
  for (const int exponent : {limit / 2 + 6, -limit / 2 - 16, limit - 3, 4 - limit}) {
    for (const int n : and_recursive({2, 7, 13, 31, 70, 130})) {
      CAPTURE(exponent, n);
      const double f = std::ldexp(1.0, exponent);
      const Outcome<TestType> outcome(f * block_diagonal({{Value(1, 1), 1}, {0, Value(1, -1)}}, n, 1));
      const Dense expected = block_diagonal({{Value(0.5, -0.5), -0.5}, {0, Value(0.5, 0.5)}}, n, 1);
      for (const Dense& x : outcome.inverses) CHECK(is_close<TestType>(f * x, expected));
      for (const Value sign : outcome.signs) CHECK(is_close(TestType(sign), 1));
    }
  }
}

TEST_EACH_TYPE("a pivot list that getrf could not have written gives NaN", "[special]") {
  if (is_vendor()) return;
  for (const int n : size_classes) {
    for (const int bad : {0, 1, n + 1, -1000000, 1000000}) {
      CAPTURE(n, bad);
      const auto lu = upload<TestType>({Dense::identity(n)});
      std::vector<int> swaps(static_cast<std::size_t>(n), n);
      swaps[1] = bad;
      Array<int> pivots(context(), n);
      pivots.copy_from(swaps);
      auto b = upload<TestType>({Dense(n, 1, 1)});
      auto inverse = lu.clone();
      Array<int> info(context(), 1);
      Array<TestType> det(context(), 1);
      myriad::getrs(context(), Op::none, lu, pivots, b, backend());
      myriad::getri(context(), lu, pivots, inverse, info, backend());
      myriad::det_from_lu(context(), lu, pivots, det);
      CHECK(download(b)[0].all_nan());
      CHECK(download(inverse)[0].all_nan());
      CHECK(is_nan(det.to_host()[0]));
    }
  }
}

}  // namespace
}  // namespace test
