// Seeded property tests: how matrices are stored never changes a result, and nothing around them is touched.
#include "support/guarded.hpp"

namespace test {
namespace {

struct Trial {
  Engine engine;
  int n, batch, nrhs;
  /// The batch of the read-only operand: 1 to broadcast it.
  int input_batch;

  Trial(unsigned seed, int size, bool many_right_sides)
      : engine(seed),
        n(size),
        batch(draw(engine, 1,
                   n < 10   ? 70
                   : n < 40 ? 9
                            : 2)),
        nrhs(many_right_sides ? draw(engine, 2 + n / 2, n + 3) : draw(engine, 1, 1 + n / 16)),
        input_batch(draw(engine, 0, 4) == 0 ? 1 : batch) {}

  template <class T>
  Matrices random(int count, int rows, int cols) {
    return random_matrices(precision<T>, count, rows, cols, engine);
  }

  bool coin() { return draw(engine, 0, 1) == 0; }

  /// Checks `ratio(input, index)` for each matrix of the result.
  template <class Ratio>
  void check_each(const Matrices& inputs, Ratio ratio) const {
    for (std::size_t i = 0; std::cmp_less(i, batch); ++i) CHECK(ratio(inputs[i % inputs.size()], i) < ratio_limit);
  }
};

/// A random size from early in the range of each kernel, with few right-hand sides and with many: so every kernel runs.
template <class T>
std::vector<Trial> trials(unsigned first_seed) {
  std::vector<Trial> made;
  Engine engine(first_seed);
  int smallest = 1;
  for (const int largest : threshold_sizes<T>()) {
    for (const bool many : {false, true}) {
      if (largest == smallest && largest > 8) continue;  // the next range has the same kernels
      made.emplace_back(first_seed + static_cast<unsigned>(made.size()),
                        draw(engine, smallest, std::min(largest, smallest + 40)), many);
    }
    smallest = largest + 1;
  }
  return made;
}

/// myriad's own code gives the same bits for any storage; a vendor's need not.
void check_same(const Matrices& actual, const Matrices& packed) {
  if (is_vendor()) return;
  for (std::size_t i = 0; i < actual.size(); ++i) CHECK(actual[i] == packed[i % packed.size()]);
}

TEST_EACH_TYPE("getrf, getrs and getri in any storage", "[storage][kernels]") {
  constexpr Precision type = precision<TestType>;
  for (Trial& t : trials<TestType>(0)) {
    CAPTURE(t.n, t.batch, t.nrhs, t.input_batch);
    const Matrices a = t.random<TestType>(t.input_batch, t.n, t.n);
    const myriad::Lu packed(upload<TestType>(a), backend());

    GuardedMatrices<TestType> lu(a, t.engine);
    GuardedArray<int> pivots(Index{t.input_batch} * t.n);
    GuardedArray<int> info(t.input_batch);
    myriad::getrf(context(), lu.view(), pivots.view(), info.view(), backend());
    const Matrices factors = lu.read();
    const std::vector<int> swaps = pivots.read();
    CHECK(info.read() == std::vector<int>(a.size(), 0));
    for (std::size_t i = 0; i < a.size(); ++i) {
      CHECK(factor_ratio(type, a[i], factors[i], &swaps[i * static_cast<std::size_t>(t.n)]) < ratio_limit);
    }
    check_same(factors, download(packed.factors()));

    const Op op = all_ops[draw(t.engine, 0, 2)];
    const Matrices b = t.random<TestType>(t.batch, t.n, t.nrhs);
    GuardedMatrices<TestType> x(b, t.engine);
    myriad::getrs(context(), op, lu.view(), pivots.view(), x.view(), backend());
    const Matrices solutions = x.read();
    t.check_each(a, [&](const Dense& m, std::size_t i) { return solve_ratio(type, apply(op, m), solutions[i], b[i]); });
    check_same(solutions, download(packed.solve(upload<TestType>(b), op, backend())));

    GuardedArray<TestType> det(t.input_batch);
    myriad::det_from_lu(context(), lu.view(), pivots.view(), det.view());
    if (!is_vendor()) CHECK(det.read() == packed.det().to_host());
    CHECK(lu.read() == factors);

    GuardedMatrices<TestType> separate(t.random<TestType>(t.batch, t.n, t.n), t.engine);
    GuardedMatrices<TestType>& inverse = t.input_batch == t.batch && t.coin() ? lu : separate;
    GuardedArray<int> getri_info(t.batch);
    myriad::getri(context(), lu.view(), pivots.view(), inverse.view(), getri_info.view(), backend());
    const Matrices inverses = inverse.read();
    CHECK(getri_info.read() == std::vector<int>(inverses.size(), 0));
    t.check_each(a, [&](const Dense& m, std::size_t i) { return inverse_ratio(type, m, inverses[i]); });
    check_same(inverses, download(packed.inverse(backend())));
  }
}

TEST_EACH_TYPE("inverse, solve and slogdet in any storage", "[storage][kernels]") {
  constexpr Precision type = precision<TestType>;
  for (Trial& t : trials<TestType>(1000)) {
    CAPTURE(t.n, t.batch, t.nrhs, t.input_batch);
    const Matrices a = t.random<TestType>(t.input_batch, t.n, t.n);
    const auto packed = upload<TestType>(a);
    GuardedMatrices<TestType> input(a, t.engine);
    GuardedArray<int> info(t.batch);

    GuardedArray<TestType> sign(t.input_batch);
    GuardedArray<RealOf<TestType>> log_abs(t.input_batch);
    myriad::slogdet(context(), input.view(), sign.view(), log_abs.view(), backend());
    const auto expected = myriad::slogdet(packed, backend());
    CHECK(sign.read() == expected.sign.to_host());
    CHECK(log_abs.read() == expected.log_abs.to_host());

    const Matrices b = t.random<TestType>(t.batch, t.n, t.nrhs);
    GuardedMatrices<TestType> right_side(b, t.engine);
    GuardedMatrices<TestType> separate_x(b, t.engine);
    GuardedMatrices<TestType>& x = t.coin() ? right_side : separate_x;
    myriad::solve(context(), input.view(), right_side.view(), x.view(), info.view(), backend());
    const Matrices solutions = x.read();
    t.check_each(a, [&](const Dense& m, std::size_t i) { return solve_ratio(type, m, solutions[i], b[i]); });
    check_same(solutions, download(myriad::solve(packed, upload<TestType>(b), backend()).x));
    if (&x != &right_side) CHECK(right_side.read() == b);
    CHECK(input.read() == a);

    GuardedMatrices<TestType> separate(t.random<TestType>(t.batch, t.n, t.n), t.engine);
    GuardedMatrices<TestType>& inverse = t.input_batch == t.batch && t.coin() ? input : separate;
    GuardedArray<TestType> det(t.batch);
    myriad::inverse_and_det(context(), input.view(), inverse.view(), info.view(), det.view(), backend());
    const Matrices inverses = inverse.read();
    t.check_each(a, [&](const Dense& m, std::size_t i) { return inverse_ratio(type, m, inverses[i]); });
    const auto plain = myriad::inverse_and_det(packed, backend());
    check_same(inverses, download(plain.inverse));
    const TestType last_det = det.read().back();
    if (!is_vendor()) CHECK(last_det == plain.det.to_host().back());
    CHECK(info.read() == std::vector<int>(inverses.size(), 0));
    if (&inverse != &input) CHECK(input.read() == a);
  }
}

TEST_EACH_TYPE("gemm and gemv in any storage", "[storage][kernels]") {
  constexpr Precision type = precision<TestType>;
  for (unsigned seed = 0; seed < 160; ++seed) {
    Trial t(seed, static_cast<int>(1 + seed * seed % (seed % 4 == 0 ? 139 : 19)), false);
    const bool vector = seed % 3 == 1;
    const int m = t.n;
    const int n = vector ? 1 : draw(t.engine, 1, 12);
    const int k = draw(t.engine, 0, 20);
    const Op op_a = all_ops[draw(t.engine, 0, 2)];
    const Op op_b = vector ? Op::none : all_ops[draw(t.engine, 0, 2)];
    const auto alpha = rounded<TestType>({0.5, -1.5});
    const auto beta = rounded<TestType>(t.coin() ? Value(2, 0.25) : Value(0));
    CAPTURE(seed, m, n, k, op_a, op_b, t.batch, beta);

    const Matrices a =
        op_a == Op::none ? t.random<TestType>(t.input_batch, m, k) : t.random<TestType>(t.input_batch, k, m);
    const Matrices b = op_b == Op::none ? t.random<TestType>(t.batch, k, n) : t.random<TestType>(t.batch, n, k);
    const Matrices c = t.random<TestType>(t.batch, m, n);
    GuardedMatrices<TestType> left(a, t.engine);
    GuardedMatrices<TestType> right(b, t.engine);
    // With a beta of zero, what the result held must not matter.
    GuardedMatrices<TestType> out(beta == TestType(0) ? Matrices(c.size(), Dense(m, n, NAN)) : c, t.engine);
    if (vector) {
      myriad::gemv(context(), op_a, alpha, left.view(), right.view(), beta, out.view(), backend());
    } else {
      myriad::gemm(context(), op_a, op_b, alpha, left.view(), right.view(), beta, out.view(), backend());
    }
    const Matrices products = out.read();
    t.check_each(a, [&](const Dense& matrix, std::size_t i) {
      const Dense x = apply(op_a, matrix);
      const Dense y = apply(op_b, b[i]);
      const double error = (products[i] - Value(alpha) * (x * y) - Value(beta) * c[i]).norm();
      return error / (type.eps * (x.norm() * y.norm() + c[i].norm()));
    });
  }
}

TEST_EACH_TYPE("copies and fills in any storage", "[storage][kernels]") {
  for (Trial& t : trials<TestType>(0)) {
    CAPTURE(t.n, t.nrhs, t.batch);
    const Matrices a = t.random<TestType>(t.batch, t.n, t.nrhs);
    Matrices transposes;
    for (const Dense& matrix : a) transposes.push_back(matrix.transposed());
    GuardedMatrices<TestType> from(a, t.engine);
    GuardedMatrices<TestType> to(a, t.engine);

    myriad::fill(context(), to.view(), 7);
    CHECK(to.read() == Matrices(a.size(), Dense(t.n, t.nrhs, 7)));
    myriad::copy(context(), from.view(), to.view());
    CHECK(to.read() == a);
    CHECK(myriad::to_host(context(), to.view()) == flatten<TestType>(a));
    CHECK(myriad::to_host(context(), to.view(), Layout::row_major) == flatten<TestType>(transposes));
    myriad::copy(context(), from.view().slice(t.batch - 1, 1), to.view());
    CHECK(to.read() == Matrices(a.size(), a.back()));
    myriad::set_identity(context(), to.view());
    CHECK(to.read().back() == Dense::of(t.n, t.nrhs, [](int i, int j) { return i == j ? 1.0 : 0.0; }));
    myriad::copy_from_host(context(), to.view(), flatten<TestType>(transposes), Layout::row_major);
    CHECK(to.read() == a);
  }
}

TEST_EACH_TYPE("row-major memory holds the same matrices", "[storage]") {
  Array<TestType> a(context(), 9);
  Array<TestType> b(context(), 3);
  Array<int> info(context(), 1);
  a.copy_from({0, 2, 1, 1, 1, 0, 2, 0, 2});
  b.copy_from({7, 3, 8});
  const BatchedView<TestType> x(b.data(), 1, 3, 1, Layout::row_major);
  myriad::solve(context(), BatchedView(a.data(), 1, 3, 3, Layout::row_major), x, x, info, backend());
  CHECK(is_close<TestType>(download(context(), x)[0], {{1}, {2}, {3}}));
}

TEST_EACH_TYPE("blocks of one batch can be the input and the output of a call", "[storage]") {
  const Dense augmented{{4, 2, 10, 16}, {2, 5, 17, 24}};
  auto both = upload<TestType>({augmented, 2.0 * augmented});
  Array<int> info(context(), 2);
  myriad::solve(context(), both.block(0, 0, 2, 2), both.block(0, 2, 2, 2), both.block(0, 2, 2, 2), info, backend());
  CHECK(download(both)[0] == Dense{{4, 2, 1, 2}, {2, 5, 3, 4}});
  CHECK(download(both)[1] == Dense{{8, 4, 1, 2}, {4, 10, 3, 4}});
}

}  // namespace
}  // namespace test
