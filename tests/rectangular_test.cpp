// getrf on matrices that are not square. Tall ones also reach the panel kernels of the largest square matrices.
#include "support/guarded.hpp"

namespace test {
namespace {

struct Factored {
  Matrices factors;
  std::vector<int> pivots, info;
};

Dense corner(const Dense& a, int rows, int cols) {
  return Dense::of(rows, cols, [&](int i, int j) { return a(i, j); });
}

/// In random storage, with the residuals checked.
template <class T>
Factored factor(const myriad::Context& on, const Matrices& a, Engine& engine) {
  const auto steps = static_cast<std::size_t>(std::min(a.front().rows(), a.front().cols()));
  GuardedMatrices<T> lu(a, engine);
  GuardedArray<int> pivots(static_cast<Index>(a.size() * steps));
  GuardedArray<int> info(static_cast<Index>(a.size()));
  myriad::getrf(on, lu.view(), pivots.view(), info.view(), backend());
  const Factored result{lu.read(), pivots.read(), info.read()};
  for (std::size_t i = 0; i < a.size(); ++i) {
    CHECK(factor_ratio(precision<T>, a[i], result.factors[i], &result.pivots[i * steps]) < ratio_limit);
  }
  return result;
}

TEST_EACH_TYPE("tall and wide matrices are factored like the square ones that they are part of", "[rectangular]") {
  Engine engine(6);
  for (const auto& [rows, cols] : {std::pair{1, 2}, {2, 1}, {3, 70}, {70, 3}, {40, 33}, {65, 140}, {140, 65}}) {
    CAPTURE(rows, cols);
    const int steps = std::min(rows, cols);
    const Dense whole = random_matrix(precision<TestType>, rows, std::max(rows, cols), engine);
    const Dense a = corner(whole, rows, cols);
    const Dense singular = Dense::of(rows, cols, [&](int i, int j) { return j == steps / 2 ? 0 : whole(i, j); });
    const Factored result = factor<TestType>(context(), {a, singular, Dense(rows, cols, 0)}, engine);
    CHECK(result.info == std::vector{0, steps / 2 + 1, 1});

    const myriad::Lu square(upload<TestType>({corner(whole, rows, rows)}), myriad::Backend::native);
    const Dense expected = download(square.factors()).front();
    CHECK(std::equal(result.pivots.begin(), result.pivots.begin() + steps, square.pivots().to_host().begin()));
    CHECK(corner(result.factors.front(), steps, steps) == corner(expected, steps, steps));
  }
}

TEST_EACH_TYPE("a matrix with no rows or no columns has no pivots", "[rectangular]") {
  for (const auto& [rows, cols] : {std::pair{0, 3}, {3, 0}}) {
    BatchedMatrix<TestType> a(context(), 2, rows, cols);
    Array<int> pivots(context(), 0);
    Array<int> info(context(), 2);
    info.copy_from({7, 7});
    myriad::getrf(context(), a, pivots, info, backend());
    CHECK(info.to_host() == std::vector{0, 0});
  }
}

TEST_EACH_TYPE("panels of every height choose the same pivots, in one block or in a cluster", "[kernels][barriers]") {
  using Tuning = myriad::detail::gpu::Tuning<myriad::detail::Scalar<TestType>>;
  std::set<int> heights{257, 513, 6145};
  const auto add = [&](const auto& table) {
    for (const auto& row : table) {
      heights.insert(row.capacity + 1);
      if (!is_slow()) heights.insert(row.capacity);
    }
  };
  add(Tuning::tall);
  add(Tuning::clustered);
  Engine engine(7);
  constexpr int cols = 19;
  for (const int rows : heights) {
    CAPTURE(rows);
    // The first column has a tie between distant rows, and one other is zero.
    const Dense random = random_matrix(precision<TestType>, rows, cols, engine);
    const Dense a = Dense::of(rows, cols, [&](int i, int j) {
      return j == 0 && (i == rows / 3 || i == rows - 1) ? 2 : j == cols - 2 ? 0 : random(i, j);
    });
    const Factored alone = factor<TestType>(card_of(1), {a}, engine);
    const Factored clustered = factor<TestType>(card_of(64), {a}, engine);
    CHECK(alone.pivots.front() == rows / 3 + 1);
    CHECK(alone.info.front() == cols - 1);
    CHECK(clustered.pivots == alone.pivots);
    CHECK(clustered.info == alone.info);
    CHECK(clustered.factors == alone.factors);

    const Dense& lu = alone.factors.front();
    const Dense too_large =
        Dense::of(rows, cols, [&](int i, int j) { return i > j && std::abs(lu(i, j)) > 1.42 ? 1.0 : 0.0; });
    CHECK(too_large.norm() == 0);
  }
}

}  // namespace
}  // namespace test
