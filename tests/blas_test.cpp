// Small products, triangular solves, sums, transposes and conversions.
#include "support/guarded.hpp"

namespace test {
namespace {

using myriad::Diagonal;
using myriad::Side;
using myriad::Triangle;

template <class T>
T some_number() {
  return rounded<T>({-1.5, 0.25});
}

Op any_op(Engine& engine) { return all_ops[draw(engine, 0, 2)]; }

Matrices apply_each(Op op, Matrices matrices) {
  for (Dense& matrix : matrices) matrix = apply(op, matrix);
  return matrices;
}

/// Enough small matrices to fill several blocks.
int batch_for(int n) { return n <= 8 ? 150 : n <= 32 ? 9 : 2; }

TEST_EACH_TYPE("products of every small shape", "[blas][kernels][barriers]") {
  constexpr Precision type = precision<TestType>;
  Engine engine(31);
  for (int side = 1; side <= 33; ++side) {
    const auto other = [&] { return side % 4 == 0 ? side : draw(engine, 1, side); };
    const int m = side % 3 == 0 ? side : other();
    const int n = side % 3 == 1 ? side : other();
    const int k = side % 3 == 2 ? side : other();
    const Op op_a = any_op(engine);
    const Op op_b = any_op(engine);
    CAPTURE(m, n, k);
    const int batch = batch_for(side);
    const Matrices a = random_matrices(type, side % 5 == 0 ? 1 : batch, m, k, engine);
    const Matrices b = random_matrices(type, batch, k, n, engine);
    const Matrices c = random_matrices(type, batch, m, n, engine);
    GuardedMatrices<TestType> left(apply_each(op_a, a), engine);
    GuardedMatrices<TestType> right(apply_each(op_b, b), engine);
    GuardedMatrices<TestType> out(c, engine);
    myriad::gemm(card_of(1), op_a, op_b, some_number<TestType>(), left.view(), right.view(), 2, out.view(), backend());
    const Matrices found = out.read();
    for (std::size_t i = 0; i < c.size(); ++i) {
      const Dense& first = a[i % a.size()];
      const double error = (found[i] - Value(some_number<TestType>()) * (first * b[i]) - 2.0 * c[i]).norm();
      REQUIRE(error < ratio_limit * type.eps * (first.norm() * b[i].norm() + c[i].norm()));
    }
  }
}

template <class T>
void check_trsm(int n, int cols, int variant, Engine& engine) {
  constexpr Precision type = precision<T>;
  const bool right = (variant & 1) != 0;
  const bool upper = (variant & 2) != 0;
  const bool unit = (variant & 4) != 0;
  const Op op = any_op(engine);
  const T alpha = draw(engine, 0, 1) == 0 ? T(1) : some_number<T>();
  CAPTURE(n, cols, variant, op);
  const int batch = batch_for(std::max(n, cols));
  Matrices triangles;
  Matrices stored;
  for (const Dense& random : random_matrices(type, batch, n, n, engine)) {
    const auto is_read = [&](int i, int j) { return i == j ? !unit : (i < j) == upper; };
    Dense t = Dense::of(n, n, [&](int i, int j) { return is_read(i, j) ? random(i, j) / (i == j ? 1.0 : n) : 0; });
    t = type.round(t + Dense::identity(n));
    if (triangles.size() == 1 && !unit) t(n / 2, n / 2) = 0;
    triangles.push_back(t);
    stored.push_back(Dense::of(n, n, [&](int i, int j) { return is_read(i, j) ? t(i, j) : NAN; }));
  }
  const Matrices b = random_matrices(type, batch, right ? cols : n, right ? n : cols, engine);
  GuardedMatrices<T> t(stored, engine);
  GuardedMatrices<T> x(b, engine);
  myriad::trsm(context(), right ? Side::right : Side::left, upper ? Triangle::upper : Triangle::lower, op,
               unit ? Diagonal::unit : Diagonal::stored, alpha, t.view(), x.view());
  const Matrices found = x.read();
  for (std::size_t i = 0; i < b.size(); ++i) {
    const Op turn = right ? Op::transpose : Op::none;
    const double ratio = solve_ratio(type, apply(turn, apply(op, triangles[i])), apply(turn, found[i]),
                                     Value(alpha) * apply(turn, b[i]));
    REQUIRE((i == 1 && !unit ? found[i].all_nan() : ratio < ratio_limit));
  }
}

TEST_EACH_TYPE("trsm from either side, with either triangle, reads nothing else", "[blas][kernels][barriers]") {
  Engine engine(32);
  for (const auto& [n, cols] :
       {std::pair{1, 1}, {3, 5}, {8, 8}, {13, 1}, {19, 1}, {3, 131}, {18, 70}, {32, 32}, {33, 2}, {45, 45}, {140, 9}}) {
    for (int variant = 0; variant < 8; ++variant) check_trsm<TestType>(n, cols, variant, engine);
  }
}

constexpr std::pair<int, int> shapes[] = {{1, 1}, {2, 3}, {7, 1}, {33, 33}, {5, 70}, {50, 131}, {2100, 2}};

TEST_EACH_TYPE("rank-one updates, sums and transposes in any storage", "[blas][kernels]") {
  constexpr Precision type = precision<TestType>;
  const auto alpha = Value(some_number<TestType>());
  Engine engine(33);
  for (const auto& [rows, cols] : shapes) {
    const int batch = rows * cols < 8 ? 700 : 3;
    const Op op_a = any_op(engine);
    const Op op_b = any_op(engine);
    const Matrices a = random_matrices(type, batch, rows, cols, engine);
    const Matrices b = random_matrices(type, 1, rows, cols, engine);
    const Matrices x = random_matrices(type, batch, rows, 1, engine);
    const Matrices y = random_matrices(type, batch, cols, 1, engine);
    const std::vector<TestType> betas = flatten<TestType>(random_matrices(type, 1, batch, 1, engine));
    const Array<TestType> each_beta = upload_array(betas);
    GuardedMatrices<TestType> first(apply_each(op_a, a), engine);
    GuardedMatrices<TestType> second(apply_each(op_b, b), engine);
    GuardedMatrices<TestType> sum(a, engine);
    GuardedMatrices<TestType> column(x, engine);
    GuardedMatrices<TestType> row(y, engine);
    GuardedMatrices<TestType> updated(a, engine);

    myriad::geam(context(), op_a, op_b, some_number<TestType>(), first.view(), each_beta, second.view(), sum.view());
    myriad::ger(context(), some_number<TestType>(), column.view(), row.view(), updated.view());
    myriad::gerc(context(), 2, column.view(), row.view(), updated.view());
    const Matrices sums = sum.read();
    const Matrices updates = updated.read();
    for (std::size_t i = 0; i < a.size(); ++i) {
      REQUIRE((sums[i] - alpha * a[i] - Value(betas[i]) * b[0]).norm() <
              4 * type.eps * (2 * a[i].norm() + b[0].norm()));
      const Dense exact = a[i] + x[i] * (alpha * y[i].transposed() + 2.0 * y[i].adjoint());
      REQUIRE((updates[i] - exact).norm() <
              ratio_limit * type.eps * (a[i].norm() + x[i].norm() * y[i].transposed().norm()));
    }

    GuardedMatrices<TestType> flipped(apply_each(Op::transpose, a), engine);
    myriad::transpose(context(), sum.view(), flipped.view());
    CHECK(flipped.read() == apply_each(Op::transpose, sums));
    myriad::adjoint(context(), sum.view(), flipped.view());
    CHECK(flipped.read() == apply_each(Op::adjoint, sums));
  }
}

TEST_CASE("a coefficient of zero hides its matrix, and a sum may overwrite an operand", "[blas]") {
  auto a = upload<double>({small_matrix()});
  auto spoilt = upload<double>({Dense(3, 3, NAN)});
  myriad::geam(context(), Op::none, Op::none, 2, a, 0, spoilt, a);
  myriad::geam(context(), Op::none, Op::none, 1.0F, a, 2L, a, a);
  myriad::ger(context(), 0, spoilt.block(0, 0, 3, 1), spoilt.block(0, 0, 3, 1), a);
  CHECK(download(a)[0] == 6.0 * small_matrix());
  myriad::trsm(context(), Side::left, Triangle::lower, Op::none, Diagonal::stored, 0, a, spoilt);
  CHECK(download(spoilt)[0] == Dense(3, 3));
}

TEST_CASE("conversions round to nearest, and keep the ends of the range", "[blas][kernels]") {
  const Dense values{{1 + 0x1p-24 + 0x1p-40, 1e-42, -1e300}, {1e-60, INFINITY, Value(0.1, -0.3)}};
  const Dense real = values.rounded_to<double>();
  const auto converted = [](const auto& from, auto to) {
    BatchedMatrix<decltype(to)> result(context(), 2, 2, 3);
    myriad::convert(context(), from, result);
    return download(result)[1];
  };
  CHECK(converted(upload<double>({real}), float{}) == real.rounded_to<float>());
  CHECK(converted(upload<double>({real}), cfloat{}) == real.rounded_to<float>());
  CHECK(converted(upload<double>({real}), cdouble{}) == real);
  CHECK(converted(upload<float>({real}), double{}) == real.rounded_to<float>());
  CHECK(converted(upload<float>({real}), cdouble{}) == real.rounded_to<float>());
  CHECK(converted(upload<cdouble>({values}), cfloat{}) == values.rounded_to<cfloat>());
  CHECK(converted(upload<cfloat>({values}), cdouble{}) == values.rounded_to<cfloat>());
}

TEST_CASE("empty operands succeed, and wrong ones are refused", "[blas]") {
  const myriad::Context& ctx = context();
  BatchedMatrix<double> none(ctx, 2, 0, 0);
  BatchedMatrix<double> thin(ctx, 2, 0, 1);
  BatchedMatrix<double> a(ctx, 2, 3, 3);
  BatchedMatrix<double> b(ctx, 2, 3, 2);
  CHECK_NOTHROW(myriad::ger(ctx, 1, thin, thin, none));
  CHECK_NOTHROW(myriad::geam(ctx, Op::none, Op::none, 1, none, 1, none, none));
  CHECK_NOTHROW(myriad::trsm(ctx, Side::left, Triangle::upper, Op::none, Diagonal::unit, 1, none, thin.view()));
  const Array<double> three(ctx, 3);
  CHECK_REFUSED(myriad::transpose(ctx, a, a), "transpose: to overlaps from");
  CHECK_REFUSED(myriad::transpose(ctx, b, b), "transpose: from is 3 x 2, expected 2 x 3");
  CHECK_REFUSED(myriad::geam(ctx, Op::transpose, Op::none, 1, a, 1, a, a), "geam: a overlaps c");
  CHECK_REFUSED(myriad::geam(ctx, Op::none, Op::none, three, a, 1, a, a), "geam: alpha has 3 elements, expected 2");
  CHECK_REFUSED(myriad::ger(ctx, 1, b, b, a), "ger: x is 3 x 2, expected 3 x 1");
  CHECK_REFUSED(myriad::trsm(ctx, Side::right, Triangle::upper, Op::none, Diagonal::unit, 1, a, b),
                "trsm: b is 3 x 2, expected 3 x 3");
}

}  // namespace
}  // namespace test
