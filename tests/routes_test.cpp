// Calls that the library reroutes for speed give what the plain route gives.
#include "support/checks.hpp"

namespace test {
namespace {

Dense with_zero_column(const Dense& matrix, int column) {
  return Dense::of(matrix.rows(), matrix.cols(), [&](int i, int j) { return j == column ? Value(0) : matrix(i, j); });
}

TEST_EACH_TYPE("one matrix solves a long batch as it solves each member", "[routes]") {
  Engine engine(6);
  for (const int n : {7, 13, 70}) {
    CAPTURE(n);
    const int batch = is_real_gpu() ? 2500 : 4 * n;
    const Dense matrix = random_matrix(precision<TestType>, n, n, engine);
    const Matrices right_sides = random_matrices(precision<TestType>, batch, n, 1, engine);
    const auto a = upload<TestType>({matrix});
    const auto b = upload<TestType>(right_sides);

    const auto all = myriad::solve_and_slogdet(a, b, backend());
    const auto last = myriad::solve_and_slogdet(a, b.slice(batch - 1, 1), backend());
    const Matrices x = download(all.x);
    for (const std::size_t i : {std::size_t{0}, x.size() / 2, x.size() - 1}) {
      CHECK(solve_ratio(precision<TestType>, matrix, x[i], right_sides[i]) < ratio_limit);
    }
    CHECK(all.info.to_host() == std::vector<int>(x.size(), 0));
    if (!is_vendor()) {
      CHECK(x.back() == download(last.x).front());
      CHECK(all.log_abs.to_host() == std::vector(x.size(), last.log_abs.to_host().front()));
    }

    const auto singular = myriad::solve(upload<TestType>({with_zero_column(matrix, 2)}), b.slice(0, 3), backend());
    CHECK(singular.info.to_host() == std::vector<int>(3, 3));
    for (const Dense& solution : download(singular.x)) CHECK(solution.all_nan());
  }
}

TEST_EACH_TYPE("a singular matrix spoils any number of right-hand sides, zeros too", "[routes]") {
  for (const int n : size_classes) {
    const Matrices matrices{with_zero_column(staircase(n, 0), n - 1), staircase(n, 1)};
    const auto a = upload<TestType>(matrices);
    const myriad::Lu lu(a, backend());
    for (const int nrhs : {1, 3, 5 + n / 8}) {
      CAPTURE(n, nrhs);
      const auto b = upload<TestType>({Dense(n, nrhs, 0), Dense(n, nrhs, 1)});
      const auto solved = myriad::solve(a, b, backend());
      CHECK(solved.info.to_host() == std::vector<int>{n, 0});
      for (const Matrices& x : {download(solved.x), download(lu.solve(b, backend()))}) {
        CHECK(x[0].all_nan());
        CHECK(solve_ratio(precision<TestType>, matrices[1], x[1], Dense(n, nrhs, 1)) < ratio_limit);
      }
    }
  }
}

TEST_CASE("a solve whose factors outgrow the workspace goes in pieces", "[routes]") {
  if (!is_real_gpu()) return;
  constexpr int n = 128;
  constexpr Index batch = 1100;
  BatchedMatrix<cdouble> a(context(), batch, n, n);
  myriad::copy(context(), upload<cdouble>({staircase(n, 0)}), a);
  myriad::fill(context(), a.slice(batch - 2, 1), 0);
  const Dense b(n, 30, 1);
  const auto solved = myriad::solve(a, upload<cdouble>({b}), backend());
  std::vector<int> expected(batch, 0);
  expected[batch - 2] = 1;
  CHECK(solved.info.to_host() == expected);
  for (const Index i : {Index{0}, batch / 2, batch - 1}) {
    const Dense x = download(context(), solved.x.slice(i, 1)).front();
    CHECK(solve_ratio(precision<cdouble>, staircase(n, 0), x, b) < ratio_limit);
  }
}

#ifdef MYRIAD_HAS_LAPACK
TEST_CASE("a large matrix on the host goes to LAPACK, unless that could break the contract", "[routes]") {
  if (context().is_gpu() || is_vendor() || is_slow()) return;
  constexpr int n = 513;
  constexpr auto automatic = myriad::Backend::automatic;
  Engine engine(7);
  const Dense matrix = random_matrix(precision<double>, n, n, engine);
  const auto a = upload<double>({matrix});
  const Dense inverse = download(myriad::inverse(a, automatic).inverse).front();
  CHECK(inverse_ratio(precision<double>, matrix, inverse) < ratio_limit);
  CHECK(inverse == download(myriad::inverse(a, myriad::Backend::vendor).inverse).front());

  const auto scaled_column = [&](double scale) {
    return Dense::of(n, n, [&](int i, int j) { return j == 5 ? scale * matrix(i, j) : matrix(i, j); });
  };
  for (const double scale : {0.0, 1e-310}) {
    CAPTURE(scale);
    const auto unusual = upload<double>({scaled_column(scale)});
    const auto routed = myriad::inverse_and_slogdet(unusual, automatic);
    const auto own = myriad::inverse_and_slogdet(unusual, myriad::Backend::native);
    CHECK(routed.info.to_host() == own.info.to_host());
    CHECK(same_bits(routed.inverse.to_host(), own.inverse.to_host()));
    CHECK(same_bits(routed.log_abs.to_host(), own.log_abs.to_host()));
  }
  const auto spoilt = myriad::inverse_and_slogdet(upload<double>({scaled_column(NAN)}), automatic);
  CHECK(download(spoilt.inverse).front().all_nan());
  CHECK(std::isnan(spoilt.log_abs.to_host().front()));
}
#endif

}  // namespace
}  // namespace test
