// Householder's QR, and least squares.
#include "support/guarded.hpp"

namespace test {
namespace {

using Shape = std::pair<int, int>;

template <class T>
using Tuning = myriad::detail::gpu::Tuning<myriad::detail::Scalar<T>>;

/// For any kernel's registers.
template <class T>
constexpr int too_tall = myriad::detail::gpu::largest_in<Tuning<T>::reflect> + 3;

Dense block_of(const Dense& a, int rows, int cols) {
  return Dense::of(rows, cols, [&](int i, int j) { return a(i, j); });
}

/// One that nearly fills each kernel, one for each kernel that applies Q, and others that take recursions.
template <class T>
std::vector<Shape> kernel_shapes() {
  std::vector<Shape> shapes{{1, 1}, {1, 7}, {2, 2}, {5, 90}, {70, 71}, {1027, 35}, {203, 141}};
  shapes.insert(shapes.end(), {{too_tall<T>, 6}, {too_tall<T>, 35}});
  for (const auto& row : Tuning<T>::householder) shapes.emplace_back(row.capacity - 1, row.panel_width - 1);
  for (const auto& row : Tuning<T>::reflect) shapes.emplace_back(row.capacity, 3);
  return shapes;
}

/// Checks a = q r, and that q has orthonormal columns.
void check_decomposition(Precision type, const Dense& a, const Dense& q, const Dense& r) {
  CHECK(qr_ratio(type, a, q, r) < ratio_limit);
  CHECK(orthogonality_ratio(type, q) < ratio_limit);
  CHECK(r == Dense::of(r.rows(), r.cols(), [&](int i, int j) { return i <= j ? r(i, j) : 0; }));
}

TEST_EACH_TYPE("geqrf gives LAPACK's reflectors in any storage, and orgqr their product", "[qr][kernels][barriers]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(41);
  for (const auto& shape : kernel_shapes<T>()) {
    const auto [rows, cols] = shape;
    const int steps = std::min(rows, cols);
    const int batch = rows * cols < 70 ? 37 : rows < 50 ? 3 : rows < 200 || !is_slow() ? 2 : 1;
    CAPTURE(shape.first, shape.second);
    const Matrices a = random_matrices(type, batch, rows, cols, engine);
    GuardedMatrices<T> stored(a, engine);
    Array<T> tau(context(), Index{batch} * steps);
    GuardedArray<int> info(batch);
    myriad::geqrf(context(), stored.view(), tau, info.view(), backend());
    CHECK(info.read() == std::vector<int>(a.size()));
    const Matrices factors = stored.read();
    const auto scalars = tau.to_host();

    GuardedMatrices<T> formed(Matrices(a.size(), Dense(rows, steps)), engine);
    myriad::orgqr(context(), stored.view(), tau, formed.view());
    const Matrices q = formed.read();
    for (std::size_t i = 0; i < a.size(); ++i) {
      const auto own = scalars.begin() + static_cast<Index>(i) * steps;
      const Dense exact = product_of_reflectors(factors[i], {own, own + steps}, steps);
      const Dense r = Dense::of(steps, cols, [&](int row, int col) { return row <= col ? factors[i](row, col) : 0; });
      check_decomposition(type, a[i], exact, r);
      CHECK((q[i] - exact).norm() < ratio_limit * rows * type.eps);
    }
  }
}

TEST_EACH_TYPE("ormqr applies every form of Q from either side", "[qr]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(42);
  for (const auto& [rows, cols] : {Shape{3, 5}, {11, 4}, {37, 20}, {163, 70}}) {
    const myriad::Qr qr(upload<T>(random_matrices(type, rows == 37 || rows == 3 ? 2 : 1, rows, cols, engine)),
                        backend());
    const Matrices q = download(qr.full_q());
    CHECK(orthogonality_ratio(type, q[0]) < ratio_limit);
    CHECK(block_of(q[0], rows, std::min(rows, cols)) == download(qr.q())[0]);
    for (const Op op : all_ops) {
      for (const auto side : {myriad::Side::left, myriad::Side::right}) {
        const bool left = side == myriad::Side::left;
        CAPTURE(q[0].rows(), op, left);
        const int others = rows > 100 ? 65 : 9;
        const Matrices c = random_matrices(type, 2, left ? rows : others, left ? others : rows, engine);
        GuardedMatrices<T> stored(c, engine);
        qr.apply_q(stored.view(), op, side);
        const Matrices found = stored.read();
        for (std::size_t i = 0; i < c.size(); ++i) {
          const Dense turned = apply(op, q[i % q.size()]);
          CHECK((found[i] - (left ? turned * c[i] : c[i] * turned)).norm() <
                ratio_limit * rows * type.eps * c[i].norm());
        }
      }
    }
  }
}

TEST_EACH_TYPE("thin QR passes LAPACK's ratios on its kinds of matrix", "[qr][accuracy]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(43);
  std::vector<Shape> shapes{{2, 2}, {4, 3}, {8, 8}, {16, 16}, {17, 24}, {33, 33}};
  if (!is_slow()) shapes.insert(shapes.end(), {{32, 32}, {48, 48}, {64, 64}, {65, 65}, {128, 128}, {200, 45}});
  if (is_real_gpu()) shapes.emplace_back(300, 290);
  for (const auto& [rows, cols] : shapes) {
    Matrices a;
    for (const Specimen& specimen : specimens(type, std::max(rows, cols), engine)) {
      const bool is_ordinary = !specimen.extreme_scale && specimen.info == 0;
      if (is_ordinary || !has_cublas_faults()) a.push_back(block_of(specimen.matrix, rows, cols));
    }
    const auto found = myriad::qr(upload<T>(a), backend());
    const Matrices q = download(found.q);
    const Matrices r = download(found.r);
    for (std::size_t i = 0; i < a.size(); ++i) {
      CAPTURE(a[i].rows(), a[i].cols(), i);
      check_decomposition(type, a[i], q[i], r[i]);
    }
  }
}

TEST_EACH_TYPE("column norms neither overflow nor underflow", "[qr][special]") {
  using R = RealOf<TestType>;
  if (has_cublas_faults()) return;
  for (const int rows : {2, 40, 1030, too_tall<TestType>}) {
    Matrices columns;
    Matrices norms;
    constexpr int least = std::numeric_limits<R>::min_exponent - std::numeric_limits<R>::digits;
    for (int exponent = least; exponent < std::numeric_limits<R>::max_exponent - 3; exponent += -least / 23) {
      const double unit = std::ldexp(1, exponent);
      columns.push_back(Dense::of(rows, 1, [&](int i, int) {
        return i == 0 ? 3 * unit : i == rows - 1 ? 4 * unit : 0;
      }));
      norms.emplace_back(1, 1, -5 * unit);
    }
    const auto found = myriad::qr(upload<TestType>(columns), backend());
    const Matrices q = download(found.q);
    const Matrices r = download(found.r);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      CAPTURE(rows, i);
      CHECK(is_close<TestType>(r[i], norms[i]));
      CHECK(is_close<TestType>(Dense{{q[i](0, 0), q[i](rows - 1, 0)}}, Dense{{-0.6, -0.8}}));
    }
  }
}

TEST_EACH_TYPE("least squares leaves an orthogonal residual, or the shortest solution", "[qr][routes]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(44);
  for (const auto& [rows, cols] : {Shape{1, 1}, {6, 6}, {30, 3}, {3, 30}, {90, 40}, {35, 70}}) {
    for (const int matrices : {1, 3}) {
      const Matrices a = random_matrices(type, matrices, rows, cols, engine);
      const Matrices b = random_matrices(type, 3, rows, matrices == 1 ? 1 : 5, engine);
      CAPTURE(a[0].rows(), a[0].cols(), matrices);
      GuardedMatrices<T> stored(a, engine);
      GuardedMatrices<T> right_sides(b, engine);
      GuardedMatrices<T> x(Matrices(3, Dense(cols, b[0].cols())), engine);
      GuardedArray<int> info(3);
      myriad::least_squares(context(), stored.view(), right_sides.view(), x.view(), info.view(), backend());
      CHECK(info.read() == std::vector<int>(3));
      const myriad::Qr qr(context(), stored.view(), backend());
      for (const Matrices& found : {x.read(), download(qr.solve(right_sides.view()))}) {
        for (std::size_t i = 0; i < b.size(); ++i)
          CHECK(least_squares_ratio(type, a[i % a.size()], found[i], b[i]) < ratio_limit);
      }
    }
  }
}

TEST_EACH_TYPE("least squares in one kernel takes any storage, and reports a loss of rank", "[qr][kernels][barriers]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  if (has_cublas_faults()) return;
  Engine engine(47);
  for (const auto& row : Tuning<T>::householder) {
    if (!myriad::detail::gpu::serves_fits(row)) continue;
    for (const int nrhs : {1, 2}) {
      const int rows = row.capacity + 1 - nrhs;
      const int cols = row.panel_width - nrhs;
      if (cols == 0) continue;
      const int batch = rows <= 16 ? 19 : 3;
      CAPTURE(rows, cols, nrhs);
      Matrices a = random_matrices(type, batch, rows, cols, engine);
      for (int i = 0; i < rows; ++i) a[0](i, cols / 2) = 0;
      const Matrices b = random_matrices(type, batch, rows, nrhs, engine);
      GuardedMatrices<T> stored(a, engine);
      GuardedMatrices<T> right_sides(b, engine);
      GuardedMatrices<T> x(Matrices(a.size(), Dense(cols, nrhs)), engine);
      GuardedArray<int> info(batch);
      myriad::least_squares(context(), stored.view(), right_sides.view(), x.view(), info.view(), backend());
      std::vector<int> expected(a.size());
      expected[0] = cols / 2 + 1;
      CHECK(info.read() == expected);
      const Matrices found = x.read();
      CHECK(found[0].all_nan());
      for (std::size_t i = 1; i < a.size(); ++i) CHECK(least_squares_ratio(type, a[i], found[i], b[i]) < ratio_limit);
    }
  }
}

TEST_EACH_TYPE("a loss of rank or a NaN shows in its own matrix alone", "[qr][special]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  if (has_cublas_faults()) return;
  Engine engine(45);
  for (const auto& [rows, cols] : {Shape{4, 3}, {15, 15}, {80, 40}}) {
    const int k = cols / 2;
    Matrices a(4, random_matrix(type, rows, cols, engine));
    for (int i = 0; i < rows; ++i) a[1](i, k) = 0;
    a[2](rows - 1, k) = NAN;
    CAPTURE(k);
    const auto stored = upload<T>(a);
    const auto [x, info] = myriad::least_squares(stored, upload<T>({Dense(rows, 1, 1)}), backend());
    const Matrices found = download(x);
    CHECK(info.to_host() == std::vector<int>{0, k + 1, 0, 0});
    CHECK((found[1].all_nan() && found[2].all_nan() && found[0] == found[3]));

    Matrices wide = a;
    for (Dense& matrix : wide) matrix = matrix.adjoint();
    const auto shortest = myriad::least_squares(upload<T>(wide), upload<T>({Dense(cols, 1, 1)}), backend());
    if (rows > cols) CHECK(shortest.info.to_host() == info.to_host());
    if (rows > cols) CHECK(download(shortest.x)[1].all_nan());

    const myriad::Qr qr(stored, backend());
    check_decomposition(type, a[1], download(qr.q())[1], download(qr.r())[1]);
    CHECK(download(qr.r())[2].any_nan());
    if (!is_vendor()) CHECK(download(myriad::qr(stored.slice(3, 1)).q)[0] == download(qr.q())[0]);
  }
}

TEST_EACH_TYPE("Q can take the place of its matrix", "[qr][routes]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(46);
  const Matrices a = random_matrices(type, 3, 70, 37, engine);
  auto q = upload<T>(a);
  BatchedMatrix<T> r(context(), 3, 37, 37);
  Array<int> info(context(), 3);
  myriad::qr(context(), q, q, r.view(), info, backend());
  check_decomposition(type, a[2], download(q)[2], download(r)[2]);

  auto in_steps = upload<T>(a);
  Array<T> tau(context(), Index{3} * 37);
  myriad::geqrf(context(), in_steps, tau, info, backend());
  myriad::orgqr(context(), in_steps, tau, in_steps);
  check_decomposition(type, a[2], download(in_steps)[2], download(r)[2]);
}

TEST_CASE("QR takes empty matrices and refuses misuse", "[qr][misuse]") {
  using Owner = BatchedMatrix<double>;
  const auto shortest = myriad::least_squares(Owner(context(), 2, 0, 3), Owner(context(), 2, 0, 1), backend());
  CHECK(shortest.x.to_host() == std::vector<double>(6));
  CHECK(shortest.info.to_host() == std::vector<int>(2));
  CHECK(myriad::least_squares(Owner(context(), 2, 3, 0), Owner(context(), 2, 3, 1), backend()).x.size() == 0);
  CHECK(download(myriad::Qr(Owner(context(), 1, 3, 0), backend()).full_q())[0] == Dense::identity(3));
  CHECK(myriad::qr(Owner(context(), 0, 5, 3), backend()).q.size() == 0);

  Owner a(context(), 2, 4, 3);
  Owner wide(context(), 2, 4, 5);
  Array<double> tau(context(), 6);
  Array<int> info(context(), 2);
  CHECK_REFUSED(myriad::geqrf(context(), wide, tau, info), "geqrf: tau has 6 elements, expected 8");
  CHECK_REFUSED(myriad::orgqr(context(), a, tau, wide), "orgqr: q has 5 columns, expected at most 4");
  CHECK_REFUSED(myriad::ormqr(context(), myriad::Side::right, Op::none, a, tau, wide),
                "ormqr: c is 4 x 5, expected 4 x 4");
  CHECK_REFUSED(myriad::ormqr(context(), myriad::Side::left, Op::none, a, tau, a), "ormqr: c overlaps qr");
  CHECK_REFUSED(myriad::least_squares(a, Owner(context(), 2, 3, 1)), "least_squares: b is 3 x 1, expected 4 x 1");
}

}  // namespace
}  // namespace test
