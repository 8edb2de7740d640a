// Batches of matrices of different sizes.
#include "support/guarded.hpp"

namespace test {
namespace {

using myriad::MixedBatch;
using myriad::MixedSizes;

template <class T>
MixedBatch<T> upload_mixed(const MixedSizes& sizes, const Matrices& matrices, std::optional<Index> cols = {}) {
  MixedBatch<T> made(sizes, cols);
  made.copy_from(flatten<T>(matrices));
  return made;
}

template <class T>
Matrices download_mixed(const MixedBatch<T>& batch) {
  Matrices matrices;
  for (Index i = 0; i < batch.batch(); ++i) matrices.push_back(download(batch.context(), batch.matrix(i)).front());
  return matrices;
}

/// Every fifth matrix is singular.
template <class T>
void check_mixed(const myriad::Context& on, std::vector<int> ns, int nrhs, Engine& engine) {
  constexpr Precision type = precision<T>;
  std::ranges::shuffle(ns, engine);
  const MixedSizes sizes(on, ns);
  Matrices a;
  Matrices b;
  for (const int n : ns) {
    a.push_back(tame_matrices(type, 1, n, engine).front());
    for (int i = 0; a.size() % 5 == 0 && i < n; ++i) a.back()(i, n / 2) = 0;
    b.push_back(random_matrix(type, n, nrhs, engine));
  }
  const MixedBatch<T> matrices = upload_mixed<T>(sizes, a);
  const MixedBatch<T> right_sides = upload_mixed<T>(sizes, b, nrhs);
  const auto inverted = myriad::inverse(matrices);
  const auto solved = myriad::solve(matrices, right_sides);
  const auto determinants = myriad::slogdet(matrices);
  MixedBatch<T> lu = matrices.clone();
  MixedBatch<T> adjoint_x = right_sides.clone();
  GuardedArray<int> pivots(sizes.total_rows());
  GuardedArray<int> info(sizes.batch());
  myriad::getrf(on, myriad::MixedView(sizes, lu.data()), pivots.view(), info.view());
  myriad::getrs(on, Op::adjoint, lu, pivots.view(), adjoint_x);

  const Matrices inverses = download_mixed(inverted.inverse);
  const Matrices x = download_mixed(solved.x);
  const Matrices factors = download_mixed(lu);
  const Matrices y = download_mixed(adjoint_x);
  const std::vector<int> lists = pivots.read();
  const std::vector<int> infos = info.read();
  const auto signs = determinants.sign.to_host();
  const auto logs = determinants.log_abs.to_host();
  CHECK((inverted.info.to_host() == infos && solved.info.to_host() == infos));
  for (std::size_t i = 0; i < a.size(); ++i) {
    const int n = ns[i];
    CAPTURE(i, n, nrhs);
    if (n == 0) {
      REQUIRE((infos[i] == 0 && signs[i] == T(1) && logs[i] == 0));
      continue;
    }
    if (n > 1)
      REQUIRE(factor_ratio(type, a[i], factors[i], lists.data() + sizes.place(static_cast<Index>(i)).first_row) <
              ratio_limit);
    if (i % 5 == 4) {
      REQUIRE((infos[i] == n / 2 + 1 && signs[i] == T(0) && logs[i] == -INFINITY));
      REQUIRE((inverses[i].all_nan() && x[i].all_nan() && y[i].all_nan()));
      continue;
    }
    const Elimination exact = eliminate(a[i]);
    REQUIRE(infos[i] == 0);
    REQUIRE(std::abs(Value(signs[i]) - exact.sign) + std::abs(logs[i] - exact.log_abs) < ratio_limit * n * type.eps);
    REQUIRE(inverse_ratio(type, a[i], inverses[i]) < ratio_limit);
    REQUIRE(solve_ratio(type, a[i], x[i], b[i]) < ratio_limit);
    REQUIRE(solve_ratio(type, a[i].adjoint(), y[i], b[i]) < ratio_limit);
  }
}

TEST_EACH_TYPE("one batch with sizes for every kernel", "[mixed][kernels][barriers]") {
  Engine engine(51);
  std::vector<int> sizes{0, 0, 0, 0, 0, 0};
  for (const int n : first_sizes<TestType>()) {
    sizes.insert(sizes.end(), n <= 8 ? 40 : n <= 32 ? 5 : 1, n);
    if (n <= 64) sizes.push_back(n + 1);
  }
  check_mixed<TestType>(card_of(1), sizes, 1, engine);
}

TEST_EACH_TYPE("mixed batches that are padded: many right-hand sides, and a few large matrices", "[mixed][kernels]") {
  Engine engine(52);
  for (const int nrhs : {3, 11}) {
    check_mixed<TestType>(context(), {0, 1, 2, 2, 2, 5, 7, 9, 10, 10, 11, 13, 14, 15, 16, 20, 31, 37, 40}, nrhs,
                          engine);
  }
  check_mixed<TestType>(card_of(64), {3, 201, 205, 205, 211}, 1, engine);
}

TEST_CASE("more sizes than one launch takes", "[mixed]") {
  if (is_slow()) return;
  Engine engine(53);
  std::vector<int> sizes(70);
  std::iota(sizes.begin(), sizes.end(), 125);
  check_mixed<float>(card_of(1), sizes, 1, engine);
}

TEST_CASE("an infinity in a padded matrix leaves its pivots in range", "[mixed]") {
  const MixedSizes sizes(card_of(64), {203});
  auto a = upload_mixed<float>(sizes, {Dense(203, 203, INFINITY)});
  Array<int> pivots(context(), 203);
  Array<int> info(context(), 1);
  myriad::getrf(sizes.context(), a, pivots, info);
  int step = 0;
  for (const int pivot : pivots.to_host()) REQUIRE((step++ < pivot && pivot <= 203));
}

TEST_CASE("empty mixed batches succeed, and wrong ones are refused", "[mixed]") {
  const myriad::Context& ctx = context();
  const MixedSizes nothing(ctx, std::vector<int>{});
  const MixedSizes sizes(ctx, {2, 3});
  const MixedSizes alike(ctx, {2, 3});
  const MixedSizes other(ctx, {2, 4});
  CHECK(myriad::inverse(MixedBatch<double>(nothing)).info.size() == 0);
  MixedBatch<double> a(sizes);
  MixedBatch<double> b(alike, 1);
  MixedBatch<double> wrong(other, 1);
  CHECK(myriad::solve(a, MixedBatch<double>(sizes, 0)).info.to_host() == std::vector{1, 1});
  Array<int> pivots(ctx, 6);
  Array<int> info(ctx, 2);
  CHECK_NOTHROW(myriad::solve(ctx, a, b, b, info));
  CHECK(sizes.place(1).first_element == 4);
  CHECK_REFUSED(MixedSizes(ctx, {2, -1}), "MixedSizes: size 1 is -1, expected 0 to 268435456");
  CHECK_REFUSED(a.matrix(2), "place: 1 matrices from index 2 do not lie within the 2 there are");
  CHECK_REFUSED(myriad::getrf(ctx, a, pivots, info), "getrf: pivots has 6 elements, expected 5");
  CHECK_REFUSED(myriad::solve(a, wrong), "solve: matrix 1 of b has 4 rows, but that of a has 3");
  CHECK_REFUSED(myriad::solve(a, a), "solve: b holds square matrices, expected a fixed number of columns");
  CHECK_REFUSED(myriad::inverse(b), "inverse: the matrices of a are n x 1, expected n x n");
  CHECK_REFUSED(myriad::solve(ctx, a, b, myriad::MixedView(sizes, a.data(), 1), info), "solve: x overlaps a");
}

}  // namespace
}  // namespace test
