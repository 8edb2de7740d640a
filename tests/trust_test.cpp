// Norms, condition numbers, refinement, and double-precision arithmetic on single-precision storage.
#include "support/guarded.hpp"

namespace test {
namespace {

using myriad::Norm;

constexpr Norm all_norms[] = {Norm::one, Norm::infinity, Norm::frobenius, Norm::max};

double exact_norm(Norm kind, const Dense& a) {
  if (kind == Norm::one || kind == Norm::infinity) return (kind == Norm::one ? a : a.transposed()).norm();
  long double squares = 0;
  double largest = 0;
  for (const Value value : a.values()) {
    squares += std::norm(std::complex<long double>(value));
    largest = worse(largest, std::abs(value));
  }
  return kind == Norm::max ? largest : static_cast<double>(std::sqrt(squares));
}

/// Scales whose squares are out of range.
template <class T>
std::vector<double> extreme_scales() {
  return {1, std::numeric_limits<RealOf<T>>::max() / 4096, std::numeric_limits<RealOf<T>>::min() * 4096};
}

TEST_EACH_TYPE("norms of any shape and scale, in any storage", "[trust][kernels][barriers]") {
  constexpr Precision type = precision<TestType>;
  Engine engine(71);
  for (const auto& [rows, cols] : {std::pair{1, 1}, {3, 7}, {9, 32}, {40, 33}, {65, 130}, {2, 300}}) {
    Matrices a;
    for (const double scale : extreme_scales<TestType>())
      a.push_back(type.round(scale * random_matrix(type, rows, cols, engine)));
    a.emplace_back(rows, cols, 0);
    a.emplace_back(rows, cols, INFINITY);
    a.emplace_back(rows, cols, INFINITY)(rows - 1, cols / 2) = NAN;
    GuardedMatrices<TestType> stored(a, engine);
    for (const Norm kind : all_norms) {
      CAPTURE(rows, cols, kind);
      const auto found = myriad::norm(context(), stored.view(), kind).to_host();
      for (std::size_t i = 0; i < 3; ++i)
        CHECK(std::abs(found[i] / exact_norm(kind, a[i]) - 1) < ratio_limit * type.eps);
      CHECK((found[3] == 0 && found[4] == INFINITY && std::isnan(found[5])));
    }
  }
  CHECK(myriad::norm(BatchedMatrix<TestType>(context(), 1, 0, 3), Norm::max).to_host()[0] == 0);
}

TEST_EACH_TYPE("rcond is that of the matrix, at any scale", "[trust][kernels][barriers]") {
  constexpr Precision type = precision<TestType>;
  Engine engine(72);
  for (const int n : {1, 2, 7, 18, 32, 33, 70}) {
    CAPTURE(n);
    // The inverse of the smallest is out of range.
    const Dense matrix = Dense::of(n, n, [random = tame_matrices(type, 1, n, engine)[0]](int i, int j) {
      return random(i, j) * (i == 1 ? 0x1p-8 : 1);
    });
    const double tiny = std::numeric_limits<RealOf<TestType>>::min() / 8;
    Matrices a{matrix, type.round(std::ldexp(1, std::numeric_limits<RealOf<TestType>>::max_exponent - 3) * matrix),
               type.round(tiny * matrix), matrix, matrix};
    for (int i = 0; i < n; ++i) a[3](i, n / 2) = a[4](i, n / 2) = 0;
    a[4](0, n - 1) = NAN;
    const auto inverted = myriad::inverse(upload<cdouble>(myriad::Context::host(), {matrix}));
    const double exact = 1 / (matrix.norm() * download(inverted.inverse)[0].norm());
    const auto found = myriad::Lu(upload<TestType>(a), myriad::Backend::native).rcond(backend()).to_host();
    for (const std::size_t i : {0U, 1U}) CHECK(std::abs(found[i] / exact - 1) < ratio_limit * n * type.eps);
    // Its smallest row has lost 11 bits or more to underflow.
    CHECK(std::abs(found[2] / exact - 1) < ratio_limit * n * type.eps * 0x1p+11);
    CHECK((found[3] == 0 && std::isnan(found[4])));
  }
  CHECK(myriad::Lu(BatchedMatrix<TestType>(context(), 1, 0, 0)).rcond(backend()).to_host()[0] == 1);
}

double backward_error(const Dense& a, const Dense& x, const Dense& b) {
  const auto size = [](auto value) { return std::abs(value.real()) + std::abs(value.imag()); };
  double worst = 0;
  for (int j = 0; j < b.cols(); ++j) {
    for (int i = 0; i < b.rows(); ++i) {
      std::complex<long double> residual = b(i, j);
      double bound = size(b(i, j));
      for (int k = 0; k < a.cols(); ++k) {
        residual -= std::complex<long double>(a(i, k)) * std::complex<long double>(x(k, j));
        bound += size(a(i, k)) * size(x(k, j));
      }
      worst = worse(worst, static_cast<double>(size(residual)) / bound);
    }
  }
  return worst;
}

TEST_EACH_TYPE("refinement reaches the roundoff, and reports the backward error", "[trust][kernels][barriers]") {
  constexpr Precision type = precision<TestType>;
  Engine engine(73);
  for (const auto& [n, nrhs] : {std::pair{1, 1}, {6, 3}, {20, 1}, {20, 9}, {50, 2}, {70, 1}, {260, 1}}) {
    const Op op = all_ops[draw(engine, 0, 2)];
    CAPTURE(n, nrhs, op);
    const int batch = n <= 8 ? 40 : 2;
    const Matrices a = tame_matrices(type, batch, n, engine);
    const Matrices b = random_matrices(type, batch, n, nrhs, engine);
    // The factors are those of other matrices, at various distances, so that the steps differ in number.
    Matrices near = a;
    for (std::size_t i = 0; i < a.size(); ++i)
      near[i] = type.round((1 + std::pow(type.eps, 0.4) * static_cast<double>(i % 3 != 1)) * a[i]);
    const myriad::Lu lu(upload<TestType>(near), myriad::Backend::native);
    GuardedMatrices<TestType> matrices(a, engine);
    GuardedMatrices<TestType> right_sides(b, engine);
    const Matrices rough = download(lu.solve(right_sides.view(), op));
    GuardedMatrices<TestType> x(rough, engine);

    const auto before = lu.refine(matrices.view(), right_sides.view(), x.view(), op, 0).to_host();
    CHECK(x.read() == rough);
    const auto after = lu.refine(matrices.view(), right_sides.view(), x.view(), op).to_host();
    const Matrices refined = x.read();
    CHECK(before[0] > 1000 * type.eps);
    for (std::size_t i = 0; i < a.size(); ++i) {
      const double exact = backward_error(apply(op, a[i]), refined[i], b[i]);
      REQUIRE(std::abs(before[i] - backward_error(apply(op, a[i]), rough[i], b[i])) < 8 * type.eps);
      REQUIRE((exact < 8 * type.eps && std::abs(after[i] - exact) < 8 * type.eps));
    }
  }
}

TEST_CASE("refinement of singular, exact and empty systems", "[trust]") {
  const auto a = upload<double>({Dense(3, 3, 1), Dense::identity(3)});
  const auto b = upload<double>({Dense{{1, 0, 2}}.transposed()});
  const myriad::Lu lu(a);
  auto x = lu.solve(b);
  const std::vector<double> errors = lu.refine(a, b, x).to_host();
  CHECK((std::isnan(errors[0]) && errors[1] == 0));
  BatchedMatrix<double> none(context(), 2, 3, 0);
  CHECK(lu.refine(a, none, none.view()).to_host() == std::vector{0.0, 0.0});
  CHECK_REFUSED(lu.refine(a, x, x), "refine: x overlaps b");
  CHECK_REFUSED(lu.refine(a, b, x, Op::none, -1), "refine: most_steps is -1, expected at least 0");
}

template <class T>
void check_in_double() {
  constexpr Precision type = precision<T>;
  Engine engine(74);
  for (const int n : {0, 4, 21, 70}) {
    CAPTURE(n);
    // Single-precision arithmetic would lose half of its digits.
    Matrices a = tame_matrices(type, 2, n, engine);
    for (int i = 0; i < n; ++i) a[0](i, 0) = Value(rounded<T>(a[0](i, 1) + 1e-4 * a[0](i, 0)));
    for (int i = 0; i < n; ++i) a[1](i, 2) = 0;
    auto stored = upload<T>(a);
    const auto b = upload<T>({random_matrix(type, n, 2, engine)});
    const auto solved = myriad::solve_and_det(stored, b, myriad::in_double, backend());
    const auto logs = myriad::slogdet(stored, backend(), myriad::in_double);
    myriad::Info info(context(), 2);
    myriad::inverse(context(), stored, stored, info, myriad::in_double);
    const Elimination exact = eliminate(a[0]);
    CHECK(is_close(solved.det.to_host()[0], exact.sign * std::exp(exact.log_abs)));
    CHECK(is_close(logs.sign.to_host()[0], exact.sign));
    CHECK(is_close(logs.log_abs.to_host()[0], exact.log_abs));
    if (n == 0) continue;
    const Dense inverse = download(myriad::inverse(upload<cdouble>(myriad::Context::host(), {a[0]})).inverse)[0];
    CHECK(is_close<T>(download(stored)[0], inverse));
    CHECK(is_close<T>(download(solved.x)[0], inverse * download(b)[0]));
    CHECK((info.to_host() == std::vector{0, 3} && download(stored)[1].all_nan()));
  }
}

TEST_CASE("in_double gives results that are right to single precision", "[trust]") {
  check_in_double<float>();
  check_in_double<cfloat>();
}

}  // namespace
}  // namespace test
