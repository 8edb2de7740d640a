// TeamLu, with each kind of team.
#include "support/checks.hpp"
#include "support/team_lu_kernel.hpp"

MYRIAD_TEAMS_ARE_COMPILED_ELSEWHERE(TeamLuJob)

namespace test {
namespace {

template <class T>
struct Everything {
  Matrices lu, x, inverse, summary;

  Everything(const Matrices& matrices, const Dense& right_sides, int shape) {
    using S = myriad::detail::Scalar<T>;
    const int n = right_sides.rows();
    auto a = upload<T>(matrices);
    auto b = upload<T>(Matrices(matrices.size(), right_sides));
    BatchedMatrix<T> inverses(context(), a.batch(), n, n);
    BatchedMatrix<T> summaries(context(), a.batch(), 4 + n, 1);
    run_in_teams(context(), TeamLuJob<S>{a.batch(), operand(a), operand(b), operand(inverses), operand(summaries)},
                 shape);
    lu = download(a);
    x = download(b);
    inverse = download(inverses);
    summary = download(summaries);
  }
};

TEST_EACH_TYPE("a team factors, solves and inverts inside a kernel", "[team][kernels][barriers]") {
  constexpr Precision type = precision<TestType>;
  Engine engine(21);
  for (int shape = 0; shape < int{std::size(team_shapes)}; ++shape) {
    const int n = team_shapes[shape].first;
    if (!context().is_gpu() && n != n_on_host) continue;
    CAPTURE(n, team_shapes[shape].second);
    Matrices a = random_matrices(type, n > 32 ? 1 : 6, n, n, engine);
    a.push_back(staircase(n, 3));
    const std::size_t regular = a.size();
    a.push_back(Dense::of(n, n, [&](int i, int j) { return j == n / 2 ? 0 : a[0](i, j); }));
    a.push_back(Dense::of(n, n, [&](int i, int j) { return i == n - 1 && j == 0 ? NAN : a[0](i, j); }));
    const Dense b = random_matrix(type, n, 3, engine);
    const Everything<TestType> found(a, b, shape);

    for (std::size_t i = 0; i <= regular; ++i) {
      std::vector<int> pivots;
      pivots.reserve(static_cast<std::size_t>(n));
      for (int k = 0; k < n; ++k) pivots.push_back(static_cast<int>(found.summary[i](4 + k, 0).real()));
      CHECK(factor_ratio(type, a[i], found.lu[i], pivots.data()) < ratio_limit);
      if (i == regular) break;
      CHECK(solve_ratio(type, a[i], found.x[i], b) < ratio_limit);
      CHECK(inverse_ratio(type, a[i], found.inverse[i]) < ratio_limit);
      const Elimination exact = eliminate(a[i]);
      const Dense& summary = found.summary[i];
      const double allowed = ratio_limit * type.eps * (a[i].norm() * found.inverse[i].norm() + std::abs(exact.log_abs));
      CHECK(summary(0, 0) == 0.0);
      CHECK(std::abs(summary(1, 0) / (exact.sign * std::exp(exact.log_abs)) - 1.0) < allowed);
      CHECK(std::abs(summary(2, 0) - exact.sign) + std::abs(summary(3, 0) - exact.log_abs) < allowed);
    }
    const Dense& singular = found.summary[regular];
    CHECK(Dense{{singular(0, 0), singular(1, 0), singular(2, 0), singular(3, 0)}} ==
          Dense{{std::floor(n / 2.0) + 1, 0, 0, -INFINITY}});
    CHECK(is_nan(found.summary.back()(1, 0)));
    for (const std::size_t i : {regular, regular + 1}) CHECK((found.x[i].all_nan() && found.inverse[i].all_nan()));
  }
}

}  // namespace
}  // namespace test
