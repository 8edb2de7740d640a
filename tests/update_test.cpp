// Determinant ratios and updates of an inverse.
#include "support/guarded.hpp"

namespace test {
namespace {

/// `change` turns each of `a` into that of `changed`.
template <class T, class Change>
void check_change(const Matrices& a, const Matrices& changed, const Change& change, Engine& engine) {
  constexpr Precision type = precision<T>;
  const int n = a.front().rows();
  const auto batch = static_cast<int>(a.size());
  const auto on_host = myriad::inverse(upload<T>(myriad::Context::host(), a), myriad::Backend::native);
  const Matrices before = download(on_host.inverse);
  GuardedMatrices<T> inverse(before, engine);
  GuardedArray<int> info(batch);
  const std::vector<T> ratios = myriad::det_ratio(context(), inverse.view(), change, backend()).to_host();
  const std::vector<int> accepted = ragged_mask(batch);
  const Array<int> mask = upload_array(accepted);
  myriad::update_inverse(context(), inverse.view(), change, info.view(), mask, backend());

  const Matrices after = inverse.read();
  const std::vector<int> infos = info.read();
  for (std::size_t i = 0; i < a.size(); ++i) {
    CAPTURE(i);
    const Elimination old = eliminate(a[i]);
    const Elimination now = eliminate(changed[i]);
    const Value ratio = now.sign / old.sign * std::exp(now.log_abs - old.log_abs);
    REQUIRE(std::abs(Value(ratios[i]) / ratio - 1.0) < ratio_limit * n * type.eps);
    if (accepted[i] == 0) {
      REQUIRE((after[i] == before[i] && infos[i] < -1));
    } else {
      REQUIRE((infos[i] == 0 && inverse_ratio(type, changed[i], after[i]) < ratio_limit));
    }
  }
}

int batch_for(int n) { return n <= 8 ? 70 : n <= 32 ? 6 : 2; }

TEST_EACH_TYPE("replacing a row or a column", "[update][kernels][barriers]") {
  constexpr Precision type = precision<TestType>;
  Engine engine(61);
  for (const int n : {1, 3, 8, 9, 32, 33, 65, 256, 257}) {
    for (const Op turn : {Op::none, Op::transpose}) {
      if (is_slow() && n >= 256 && (turn == Op::none) == (n == 256)) continue;
      CAPTURE(n, turn);
      const Matrices a = tame_matrices(type, batch_for(n), n, engine);
      Matrices values;
      Matrices changed;
      std::vector<int> indices;
      for (const Dense& matrix : a) {
        const int index = indices.emplace_back(draw(engine, 0, n - 1));
        const Dense old = apply(turn, matrix);
        const Dense line = type.round(-2.0 * old.column(index) + (0.5 / n) * random_matrix(type, n, 1, engine));
        values.push_back(line);
        changed.push_back(
            apply(turn, Dense::of(n, n, [&](int i, int j) { return j == index ? line(i, 0) : old(i, j); })));
      }
      GuardedMatrices<TestType> lines(values, engine);
      const Array<int> index = upload_array(indices);
      check_change<TestType>(
          a, changed,
          turn == Op::none ? myriad::column_change(index, lines.view()) : myriad::row_change(index, lines.view()),
          engine);
    }
  }
}

TEST_EACH_TYPE("changes of low rank", "[update][kernels][barriers]") {
  constexpr Precision type = precision<TestType>;
  Engine engine(62);
  for (const auto& [n, k] :
       {std::pair{1, 1}, {2, 3}, {7, 4}, {20, 1}, {20, 2}, {20, 5}, {50, 3}, {50, 19}, {70, 1}, {70, 4}, {257, 2}}) {
    CAPTURE(n, k);
    const Matrices a = tame_matrices(type, batch_for(n), n, engine);
    const Matrices u = random_matrices(type, batch_for(n), n, k, engine);
    const Dense v = type.round((1 / std::sqrt(n * k)) * random_matrix(type, n, k, engine));
    Matrices changed;
    for (std::size_t i = 0; i < a.size(); ++i) changed.push_back(a[i] + u[i] * v.transposed());
    GuardedMatrices<TestType> left(u, engine);
    GuardedMatrices<TestType> right({v}, engine);
    check_change<TestType>(a, changed, myriad::low_rank_change(left.view(), right.view()), engine);
  }
}

TEST_EACH_TYPE("singular updates, rejected NaN, and rows that do not exist", "[update]") {
  for (const int n : {6, 257}) {
    CAPTURE(n);
    const Dense identity = Dense::identity(n);
    const Array<int> mask = upload_array<int>({1, 0, 1});
    const Array<int> rows = upload_array<int>({2, 2, n});
    Array<int> info(context(), 3);
    auto inverse = upload<TestType>(Matrices(3, identity));
    const auto values = upload<TestType>({identity.column(1), Dense(n, 1, NAN), identity.column(1)});
    const std::vector<TestType> ratios = myriad::det_ratio(inverse, myriad::row_change(rows, values)).to_host();
    CHECK((ratios[0] == TestType(0) && is_nan(ratios[1]) && is_nan(ratios[2])));
    myriad::update_inverse(context(), inverse, myriad::row_change(rows, values), info, mask, backend());
    CHECK(info.to_host() == std::vector{1, 0, -1});
    Matrices after = download(inverse);
    CHECK((after[0].all_nan() && after[1] == identity && after[2] == identity));

    for (const int k : {2, 5}) {
      inverse.set_identity();
      const Dense some = Dense::of(n, k, [&](int i, int j) { return identity(i, j); });
      const auto u = upload<TestType>({-1.0 * some, Dense(n, k, NAN), Dense(n, k)});
      const auto v = upload<TestType>({some});
      CHECK(myriad::det_ratio(inverse, myriad::low_rank_change(u, v), backend()).to_host()[0] == TestType(0));
      myriad::update_inverse(context(), inverse, myriad::low_rank_change(u, v), info, mask, backend());
      CHECK(info.to_host() == std::vector{1, 0, 0});
      after = download(inverse);
      CHECK((after[0].all_nan() && after[1] == identity && after[2] == identity));
    }
  }
}

TEST_CASE("empty changes succeed, and wrong ones are refused", "[update]") {
  const myriad::Context& ctx = context();
  auto inverse = upload<double>({small_matrix(), small_matrix()});
  BatchedMatrix<double> none(ctx, 2, 3, 0);
  BatchedMatrix<double> line(ctx, 2, 3, 1);
  BatchedMatrix<double> pair(ctx, 2, 3, 2);
  Array<int> info = upload_array<int>({5, 5});
  Array<int> nobody(ctx, 2);
  Array<int> empty(ctx, 0);
  myriad::update_inverse(ctx, inverse, myriad::row_change(0, line), info, nobody);
  CHECK(info.to_host() == std::vector{5, 5});
  myriad::update_inverse(ctx, inverse, myriad::low_rank_change(none, none), info);
  CHECK(info.to_host() == std::vector{0, 0});
  CHECK(download(inverse)[1] == small_matrix());
  CHECK(myriad::det_ratio(inverse, myriad::low_rank_change(none, none)).to_host() == std::vector{1.0, 1.0});

  CHECK_REFUSED(myriad::det_ratio(inverse, myriad::row_change(3, line)),
                "det_ratio: index is 3, but the matrices are 3 x 3");
  CHECK_REFUSED(myriad::det_ratio(inverse, myriad::row_change(Index{1} << 32U, line)),
                "det_ratio: index is 2147483647, but the matrices are 3 x 3");
  CHECK_REFUSED(myriad::det_ratio(inverse, myriad::column_change(0, pair)),
                "det_ratio: values is 3 x 2, expected 3 x 1");
  CHECK_REFUSED(myriad::det_ratio(inverse, myriad::low_rank_change(line, pair)),
                "det_ratio: v is 3 x 2, expected 3 x 1");
  CHECK_REFUSED(myriad::update_inverse(ctx, inverse, myriad::row_change(0, line), info, empty),
                "update_inverse: mask has 0 elements, expected 2");
  CHECK_REFUSED(myriad::update_inverse(ctx, inverse, myriad::row_change(0, inverse.block(0, 0, 3, 1)), info),
                "update_inverse: values overlaps inverse");
}

}  // namespace
}  // namespace test
