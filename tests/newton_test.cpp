// Shifted factors, and solves under a mask.
#include "support/guarded.hpp"

namespace test {
namespace {

template <class T>
void check_newton(const myriad::Context& on, int n, Engine& engine) {
  constexpr Precision type = precision<T>;
  CAPTURE(n);
  const int batch = n <= 8 ? 70 : n <= 32 ? 11 : 3;
  const std::vector<int> accepted = ragged_mask(batch);
  const Array<int> mask = upload_array(accepted);
  const Matrices a = random_matrices(type, batch, n, n, engine);
  const std::vector<T> alphas = flatten<T>(random_matrices(type, 1, batch, 1, engine));
  const Array<T> alpha = upload_array(alphas);
  const auto system = [&](std::size_t i) { return Value(alphas[i]) * a[i] + 0.0625 * Dense::identity(n); };
  const Matrices untouched(a.size(), Dense(n, n, 7));
  GuardedMatrices<T> saved(a, engine);
  GuardedMatrices<T> lu(untouched, engine);
  GuardedArray<int> pivots(Index{batch} * n);
  GuardedArray<int> info(batch);
  myriad::getrf_shifted(on, alpha, saved.view(), 0.0625, lu.view(), pivots.view(), info.view(), mask);

  CHECK(saved.read() == a);
  const Matrices factors = lu.read();
  const std::vector<int> lists = pivots.read();
  const std::vector<int> infos = info.read();
  for (std::size_t i = 0; i < a.size(); ++i) {
    const int* const list = &lists[i * static_cast<std::size_t>(n)];
    if (accepted[i] == 0) {
      REQUIRE((factors[i] == untouched[i] && infos[i] < 0 && *std::max_element(list, list + n) < 0));
    } else {
      REQUIRE((infos[i] == 0 && factor_ratio(type, system(i), factors[i], list) < ratio_limit));
    }
  }

  for (const int nrhs : {1, 5, 40}) {
    if (nrhs == 40 && n > 17) break;
    const Op op = all_ops[draw(engine, 0, 2)];
    const Matrices b = random_matrices(type, batch, n, nrhs, engine);
    GuardedMatrices<T> right(b, engine);
    GuardedMatrices<T> x(Matrices(b.size(), Dense(n, nrhs, 7)), engine);
    myriad::getrs(on, op, lu.view(), pivots.view(), right.view(), x.view(), mask);
    CHECK(right.read() == b);
    const Matrices found = x.read();
    for (std::size_t i = 0; i < a.size(); ++i) {
      REQUIRE((accepted[i] == 0 ? found[i] == Dense(n, nrhs, 7)
                                : solve_ratio(type, apply(op, system(i)), found[i], b[i]) < ratio_limit));
    }
  }
}

TEST_EACH_TYPE("shifted factors and solves leave rejected matrices alone", "[newton][kernels][barriers]") {
  Engine engine(41);
  for (const int n : first_sizes<TestType>()) {
    check_newton<TestType>(card_of(n <= 32 ? 0 : 1), n, engine);
    if (n > 6 && n <= 32) check_newton<TestType>(card_of(64), n, engine);
  }
  check_newton<TestType>(card_of(64), 211, engine);
}

TEST_EACH_TYPE("a shift with no mask is getrf of the shifted matrix", "[newton]") {
  Engine engine(42);
  for (const int n : {3, 13, 70, 260}) {
    CAPTURE(n);
    // Whole numbers, so that the shift is exact.
    const Dense a = staircase(n, 2);
    const Array<TestType> betas = upload_array<TestType>({3, 0});
    const Array<TestType> alpha = upload_array<TestType>({-2});
    const myriad::Lu expected(upload<TestType>({-2.0 * a + 3.0 * Dense::identity(n), -2.0 * a}),
                              myriad::Backend::native);
    auto lu = upload<TestType>({a, a});
    Array<int> pivots(context(), 2 * n);
    Array<int> info(context(), 2);
    myriad::getrf_shifted(context(), alpha, lu, betas, lu, pivots, info);
    CHECK(download(lu) == download(expected.factors()));
    lu.fill(0);
    myriad::getrf_shifted(context(), -2, upload<TestType>({a}), betas, lu, pivots, info, backend());
    CHECK(download(lu) == download(expected.factors()));
    CHECK(pivots.to_host() == expected.pivots().to_host());

    const auto b = upload<TestType>({random_matrix(precision<TestType>, n, 1, engine)});
    BatchedMatrix<TestType> x(context(), 2, n, 1);
    myriad::getrs(context(), Op::none, lu, pivots, b, x.view(), backend());
    CHECK(solve_ratio(precision<TestType>, a, -2.0 * download(x)[1], download(b)[0]) < ratio_limit);
  }
}

TEST_CASE("a singular shift, a mask of zeros, and wrong arguments", "[newton]") {
  const myriad::Context& ctx = context();
  const auto a = upload<double>({{{2, 1}, {0, 3}}, {{1, 0}, {0, 1}}});
  BatchedMatrix<double> lu(ctx, 2, 2, 2);
  BatchedMatrix<double> b(ctx, 2, 2, 1);
  BatchedMatrix<double> none(ctx, 2, 0, 0);
  Array<int> pivots(ctx, 4);
  Array<int> info(ctx, 2);
  Array<int> nobody(ctx, 2);
  Array<int> empty(ctx, 0);
  const Array<int> everybody = upload_array<int>({1, 1});
  myriad::getrf_shifted(ctx, 1, a, -3, lu, pivots, info, nobody);
  CHECK(lu.to_host() == std::vector<double>(8));
  myriad::getrf_shifted(ctx, 1, a, -3, lu, pivots, info);
  CHECK(info.to_host() == std::vector{2, 0});
  b.fill(4);
  myriad::getrs(ctx, Op::none, lu, pivots, b, b, nobody);
  CHECK(b.to_host() == std::vector<double>(4, 4));
  myriad::getrs(ctx, Op::none, lu, pivots, b, b, everybody);
  CHECK((download(b)[0].all_nan() && download(b)[1] == Dense(2, 1, -2)));
  myriad::getrf_shifted(ctx, 1, none, 1, none.view(), empty, info, everybody);
  CHECK(info.to_host() == std::vector{0, 0});

  CHECK_REFUSED(myriad::getrs(ctx, Op::none, lu, pivots, b, b, empty), "getrs: mask has 0 elements, expected 2");
  CHECK_REFUSED(myriad::getrf_shifted(ctx, 1, a, 1, lu, pivots, info, info), "getrf_shifted: mask overlaps info");
  CHECK_REFUSED(myriad::getrf_shifted(ctx, 1, a, 1, b, pivots, info), "getrf_shifted: lu is 2 x 1, expected 2 x 2");
}

}  // namespace
}  // namespace test
