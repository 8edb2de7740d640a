// Cholesky's factorisation, and all that is built on it.
#include "support/guarded.hpp"
#include "support/team_cholesky_kernel.hpp"

MYRIAD_TEAMS_ARE_COMPILED_ELSEWHERE(TeamCholeskyJob)

namespace test {
namespace {

using myriad::Triangle;

constexpr Triangle both_triangles[] = {Triangle::lower, Triangle::upper};
/// Any read of it spoils a result, and any write is noticed.
constexpr double untouched = 1e30;

bool is_in(Triangle triangle, int i, int j) { return triangle == Triangle::lower ? i >= j : i <= j; }

Dense only(Triangle triangle, const Dense& a, double elsewhere) {
  return Dense::of(a.rows(), a.cols(), [&](int i, int j) { return is_in(triangle, i, j) ? a(i, j) : elsewhere; });
}

Matrices only(Triangle triangle, Matrices all) {
  for (Dense& a : all) a = only(triangle, a, untouched);
  return all;
}

Dense mirrored(Triangle triangle, const Dense& a) {
  return Dense::of(a.rows(), a.cols(),
                   [&](int i, int j) { return is_in(triangle, i, j) ? a(i, j) : std::conj(a(j, i)); });
}

Dense lower_factor(Triangle triangle, const Dense& a) {
  return triangle == Triangle::lower ? only(triangle, a, 0) : only(triangle, a, 0).adjoint();
}

Matrices some_positive_definite(Precision type, int batch, int n, Engine& engine) {
  Matrices made;
  for (int i = 0; i < batch; ++i) made.push_back(positive_definite(type, n, 20, engine));
  return made;
}

/// Both sides of every size at which the choice of kernel changes, or only the far sides; and two recursions.
template <class T>
std::set<int> cholesky_sizes(bool both_sides) {
  using Tuning = myriad::detail::gpu::Tuning<myriad::detail::Scalar<T>>;
  std::set<int> sizes{1, 150};
  const auto add = [&](const auto& table) {
    for (const auto& row : table) sizes.insert({row.capacity + 1, row.capacity + (both_sides ? 0 : 1)});
  };
  add(Tuning::cholesky);
  add(Tuning::potrf);
  add(Tuning::cholesky_panels);
  if (both_sides && is_real_gpu()) sizes.insert({256, 331});
  return sizes;
}

template <class T>
void check_log_det(const Dense& a, double condition, RealOf<T> found) {
  const double exact = eliminate(a).log_abs;
  CHECK(std::abs(found - exact) < ratio_limit * eps<T> * (a.rows() * condition + std::abs(exact)));
}

TEST_EACH_TYPE("potrf, potrs and potri keep to their triangle in any storage", "[cholesky][kernels][barriers]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(31);
  for (const int n : cholesky_sizes<T>(false)) {
    const Triangle triangle = both_triangles[draw(engine, 0, 1)];
    const int batch = n < 10 ? 70 : n < 30 ? 9 : 2;
    CAPTURE(n, triangle);
    const Matrices a = some_positive_definite(type, batch, n, engine);
    GuardedMatrices<T> stored(only(triangle, a), engine);
    GuardedArray<int> info(batch);
    myriad::potrf(context(), triangle, stored.view(), info.view(), backend());
    const Matrices factors = stored.read();
    CHECK(info.read() == std::vector<int>(a.size()));

    for (const int nrhs : {1, 6, 67}) {
      CAPTURE(nrhs);
      const Matrices b = random_matrices(type, nrhs > 6 ? 2 : batch, n, nrhs, engine);
      GuardedMatrices<T> x(b, engine);
      myriad::potrs(context(), triangle, stored.view().slice(0, x.view().batch()), x.view(), backend());
      const Matrices solutions = x.read();
      for (std::size_t i = 0; i < b.size(); ++i) CHECK(solve_ratio(type, a[i], solutions[i], b[i]) < ratio_limit);
    }

    myriad::potri(context(), triangle, stored.view(), info.view(), backend());
    const Matrices inverses = stored.read();
    for (std::size_t i = 0; i < a.size(); ++i) {
      CHECK(cholesky_ratio(type, a[i], lower_factor(triangle, factors[i])) < ratio_limit);
      CHECK(inverse_ratio(type, a[i], mirrored(triangle, inverses[i])) < ratio_limit);
      CHECK(inverses[i] == type.round(only(triangle, inverses[i], untouched)));
    }
  }
}

TEST_EACH_TYPE("a solution for one vector has the same bits in every kernel", "[cholesky][kernels][barriers]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  if (!context().is_gpu() || is_vendor()) return;
  Engine engine(36);
  int n = myriad::detail::gpu::largest_cholesky_tile<myriad::detail::Scalar<T>> + 1;
  for (const auto& row : myriad::detail::gpu::Tuning<myriad::detail::Scalar<T>>::streaming) {
    if (row.capacity < n) continue;
    const Dense a = positive_definite(type, n, 20, engine);
    const Dense b = random_matrix(type, n, 1, engine);
    for (const Triangle triangle : both_triangles) {
      CAPTURE(n, triangle);
      const auto fused = myriad::solve_positive_definite(upload<T>({a}), upload<T>({b}), triangle);
      Matrices factors(3, download(myriad::Cholesky(upload<T>({a}), triangle).factor())[0]);
      factors[0](n - 1, n - 1) = INFINITY;
      factors[2](n / 2, n / 2) = 0;
      // Only a batch that fills the card is streamed at every size.
      const myriad::Context on = card_of(0);
      auto x = upload<T>(on, Matrices(3, b));
      myriad::potrs(on, triangle, upload<T>(on, only(triangle, factors)), x);
      const Matrices solutions = download(x);
      CHECK(solve_ratio(type, a, solutions[1], b) < ratio_limit);
      CHECK(solutions[1] == download(fused.x)[0]);
      CHECK((solutions[0].all_nan() && solutions[2].all_nan()));
    }
    n = row.capacity + 1;
  }
}

TEST_EACH_TYPE("a factor has the same values whether or not it looks ahead", "[cholesky][kernels][barriers]") {
  using T = TestType;
  if (!context().is_gpu() || is_vendor()) return;
  Engine engine(37);
  const int n = 2 * myriad::detail::gpu::largest_potrf_tile<myriad::detail::Scalar<T>> + 5;
  const Dense a = positive_definite(precision<T>, n, 20, engine);
  for (const Triangle triangle : both_triangles) {
    const auto factor = [&](int multiprocessors) {
      return download(
          myriad::Cholesky(upload<T>(card_of(multiprocessors), {only(triangle, a, untouched)}), triangle).factor())[0];
    };
    const Dense ahead = factor(64);
    CHECK(cholesky_ratio(precision<T>, a, lower_factor(triangle, ahead)) < ratio_limit);
    CHECK(ahead == factor(0));
  }
}

TEST_EACH_TYPE("positive definite matrices pass LAPACK's ratios", "[cholesky][accuracy]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(32);
  for (const int n : cholesky_sizes<T>(!is_slow())) {
    const double tiny = 0.25 * type.smallest_normal / type.eps;
    std::vector<std::pair<double, double>> kinds{{0.01 / type.eps, 1}, {2, tiny}};
    if (n < 40 || !is_slow()) kinds.insert(kinds.end(), {{2, 1}, {std::sqrt(0.1 / type.eps), 1}, {2, 1 / tiny}});
    for (auto& kind : kinds) kind.second = has_cublas_faults() ? 1 : kind.second;
    Matrices a;
    for (const auto& [condition, scale] : kinds)
      a.push_back(type.round(scale * positive_definite(type, n, condition, engine)));
    const Dense b = random_matrix(type, n, 2, engine);
    const Triangle triangle = both_triangles[draw(engine, 0, 1)];
    CAPTURE(n, triangle);
    const auto stored = upload<T>(only(triangle, a));
    const myriad::Cholesky cholesky(stored, triangle, backend());
    const auto fused = myriad::solve_positive_definite(stored, upload<T>({b}), triangle, backend());
    const auto inverted = myriad::inverse_positive_definite(stored, triangle, backend());
    const auto log_dets = myriad::logdet_positive_definite(stored, triangle, backend()).to_host();
    const Matrices factors = download(cholesky.factor());
    const Matrices x = download(fused.x);
    const Matrices inverses = download(inverted.inverse);
    for (const auto* info : {&cholesky.info(), &fused.info, &inverted.info}) CHECK_NOTHROW(info->check());
    for (std::size_t i = 0; i < a.size(); ++i) {
      CAPTURE(i);
      CHECK(factors[i] == only(triangle, factors[i], 0));
      CHECK(cholesky_ratio(type, a[i], lower_factor(triangle, factors[i])) < ratio_limit);
      CHECK(solve_ratio(type, a[i], x[i], b) < ratio_limit);
      CHECK(inverse_ratio(type, a[i], inverses[i]) < ratio_limit);
      CHECK(inverses[i] == inverses[i].adjoint());
      check_log_det<T>(a[i], kinds[i].first, log_dets[i]);
      check_log_det<T>(a[i], kinds[i].first, cholesky.logdet().to_host()[i]);
    }
    if (n > 40 && is_slow()) continue;
    CHECK(download(cholesky.solve(upload<T>({b}))) == x);
    CHECK(download(cholesky.inverse()) == inverses);
  }
}

TEST_EACH_TYPE("a matrix that is not positive definite gets LAPACK's info and NaN, alone", "[cholesky][special]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(33);
  for (const int n : {2, 7, 13, 31, 70, 131}) {
    CAPTURE(n);
    const Dense sound = positive_definite(type, n, 20, engine);
    const int k = n / 2;
    Matrices a(6, sound);
    a[1](k, k) = -1;
    // With ones everywhere in the last two rows and columns, the last pivot is exactly zero.
    a[2] = Dense::of(n, n, [&](int i, int j) { return i == j || std::min(i, j) >= n - 2 ? 49 : 0; });
    a[3](k, 0) = NAN;
    a[4] = Dense(n, n);
    const auto stored = upload<T>(a);
    const auto b = upload<T>({random_matrix(type, n, 1, engine)});
    const myriad::Cholesky cholesky(stored, backend());
    const auto fused = myriad::solve_positive_definite(stored, b, backend());
    const auto inverted = myriad::inverse_positive_definite(stored, backend());
    const auto log_dets = myriad::logdet_positive_definite(stored, backend()).to_host();
    for (const auto* info : {&cholesky.info(), &fused.info, &inverted.info}) {
      std::vector<int> found = info->to_host();
      // The vendors round the reciprocal of 7 their own way.
      if (is_vendor()) found[2] = n;
      CHECK(found == std::vector<int>{0, k + 1, n, k + 1, 1, 0});
    }
    for (const Matrices& results : {download(fused.x), download(cholesky.solve(b)), download(inverted.inverse)}) {
      for (const std::size_t i : {1U, 3U, 4U}) CHECK((results[i].all_nan() && std::isnan(log_dets[i])));
      CHECK((results[0] == results[5] && !results[0].any_nan()));
    }
    if (!is_vendor())
      CHECK(download(myriad::solve_positive_definite(stored.slice(0, 1), b).x)[0] == download(fused.x)[5]);
  }
}

TEST_EACH_TYPE("roots are exact for squares down to the subnormal numbers", "[cholesky][special]") {
  using R = RealOf<TestType>;
  if (has_cublas_faults()) return;
  Matrices squares;
  Matrices roots;
  for (const int exponent :
       {std::ilogb(std::numeric_limits<R>::denorm_min()) / 2, -40, 0, std::numeric_limits<R>::max_exponent / 2 - 8}) {
    for (int whole = 1; whole < 200; whole += 3) {
      const double root = std::ldexp(whole, exponent);
      roots.emplace_back(1, 1, root);
      squares.emplace_back(1, 1, root * root);
    }
  }
  CHECK(download(myriad::Cholesky(upload<TestType>(squares), backend()).factor()) == roots);
}

TEST_EACH_TYPE("one positive definite matrix serves a batch, and its storage can be reused", "[cholesky][routes]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(34);
  for (const int n : {5, 40, 130}) {
    CAPTURE(n);
    const Dense a = positive_definite(type, n, 20, engine);
    const Matrices b = random_matrices(type, 3, n, 1, engine);
    auto stored = upload<T>({a});
    const auto [x, info] = myriad::solve_positive_definite(stored, upload<T>(b), backend());
    CHECK(info.to_host() == std::vector<int>(3));

    const T* const storage = stored.data();
    myriad::Cholesky cholesky(std::move(stored), Triangle::upper, backend());
    CHECK(cholesky.factor().data() == storage);
    CHECK(cholesky_ratio(type, a, download(cholesky.factor())[0].adjoint()) < ratio_limit);
    cholesky.refactor(upload<T>({4.0 * a}), backend());
    auto y = upload<T>(b);
    cholesky.solve_in_place(y);
    for (std::size_t i = 0; i < b.size(); ++i) {
      CHECK(solve_ratio(type, a, download(x)[i], b[i]) < ratio_limit);
      CHECK(solve_ratio(type, 4.0 * a, download(y)[i], b[i]) < ratio_limit);
    }

    auto inverse = upload<T>({only(Triangle::lower, a, untouched)});
    Array<int> one(context(), 1);
    myriad::inverse_positive_definite(context(), inverse, inverse, one, backend());
    CHECK(inverse_ratio(type, a, download(inverse)[0]) < ratio_limit);
  }
}

TEST_CASE("Cholesky takes empty matrices and refuses misuse", "[cholesky][misuse]") {
  const BatchedMatrix<double> empty(context(), 2, 0, 0);
  const auto solved = myriad::solve_positive_definite(empty, BatchedMatrix<double>(context(), 2, 0, 99), backend());
  CHECK(solved.info.to_host() == std::vector<int>{0, 0});
  CHECK(myriad::logdet_positive_definite(empty, backend()).to_host() == std::vector<double>{0, 0});
  CHECK(myriad::Cholesky(empty, backend()).inverse().size() == 0);
  CHECK(myriad::Cholesky(BatchedMatrix<double>(context(), 0, 200, 200), backend()).logdet().size() == 0);

  BatchedMatrix<double> a(context(), 2, 3, 3);
  BatchedMatrix<double> tall(context(), 2, 4, 3);
  Array<int> info(context(), 2);
  CHECK_REFUSED(myriad::potrf(context(), Triangle::lower, tall, info), "potrf: a is 4 x 3, expected a square matrix");
  CHECK_REFUSED(myriad::potrs(context(), Triangle::lower, a, tall), "potrs: b is 4 x 3, expected 3 x 3");
  CHECK_REFUSED(myriad::potrs(context(), Triangle::lower, a, a), "potrs: b overlaps factor");
  CHECK_REFUSED(myriad::potri(context(), Triangle::upper, a, info.slice(0, 1)),
                "potri: info has 1 elements, expected 2");
}

TEST_EACH_TYPE("a team takes Cholesky factors inside a kernel", "[cholesky][team][kernels][barriers]") {
  using T = TestType;
  constexpr Precision type = precision<T>;
  Engine engine(35);
  for (int shape = 0; shape < int{std::size(team_shapes)}; ++shape) {
    const int n = team_shapes[shape].first;
    if (!context().is_gpu() && n != n_on_host) continue;
    CAPTURE(n, team_shapes[shape].second);
    Matrices a = some_positive_definite(type, n > 32 ? 2 : 7, n, engine);
    a[0](n / 2, n / 2) = 0;
    const Dense b = random_matrix(type, n, 3, engine);
    auto factors = upload<T>(only(Triangle::lower, a));
    auto x = upload<T>(Matrices(a.size(), b));
    BatchedMatrix<T> summaries(context(), x.batch(), 2, 1);
    run_in_teams(
        context(),
        TeamCholeskyJob<myriad::detail::Scalar<T>>{x.batch(), operand(factors), operand(x), operand(summaries)}, shape);
    const Matrices found = download(summaries);
    CHECK((found[0](0, 0) == Value(std::floor(n / 2.0) + 1) && is_nan(found[0](1, 0)) && download(x)[0].all_nan()));
    for (std::size_t i = 1; i < a.size(); ++i) {
      CHECK(found[i](0, 0) == 0.0);
      check_log_det<T>(a[i], 20, rounded<RealOf<T>>(found[i](1, 0)));
      CHECK(cholesky_ratio(type, a[i], download(factors)[i]) < ratio_limit);
      CHECK(solve_ratio(type, a[i], download(x)[i], b) < ratio_limit);
    }
  }
}

}  // namespace
}  // namespace test
