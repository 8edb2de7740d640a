// Batches past 32-bit offsets. These need a GPU with 40 GB of free memory.
#include "support/staircases.hpp"

namespace test {
namespace {

TEST_CASE("more than 2^32 bytes, and more than 2^31 elements", "[large]") {
  check_staircases<float>(2700000, 20);
  check_staircases<float>(2097160, 32);
  check_staircases<float>(128000, 130);
  check_staircases<float>(8200, 513);
}

TEST_CASE("Cholesky and QR reach the end of a batch of more than 2^31 elements, in bounded workspace", "[large]") {
  for (const auto& [n, batch] : {std::pair{32, 2097160}, {130, 128000}}) {
    CAPTURE(n);
    if (is_vendor() && n > 32) continue;
    Engine engine(5);
    const myriad::Context ctx = new_context();
    const Dense definite = positive_definite(precision<float>, n, 4, engine);
    const Dense b = random_matrix(precision<float>, n, 1, engine);
    const auto right_side = upload<float>(ctx, {b});
    BatchedMatrix<float> a(ctx, batch, n, n);
    myriad::copy(ctx, upload<float>(ctx, {definite}), a);
    const auto check_last = [&](const BatchedMatrix<float>& x) {
      CHECK(solve_ratio(precision<float>, download(a.slice(0, 1))[0], download(x.slice(x.batch() - 1, 1))[0], b) <
            ratio_limit);
    };
    check_last(myriad::solve_positive_definite(a, right_side, backend()).x);
    check_last(myriad::least_squares(a, right_side, backend()).x);
    check_last(myriad::Cholesky(a, backend()).solve(right_side));
    check_last(myriad::Qr(a, backend()).solve(right_side));
    CHECK(ctx.workspace_capacity() <= std::size_t{n > 128 ? 1025U : 257U} << 20U);
  }
}

TEST_CASE("copies reach the end of a batch of more than 2^31 elements", "[large]") {
  constexpr Index batch = 2097160;
  auto a = staircases<float>(batch, 32);
  check_staircase_dets(myriad::det(a.clone(), backend()), 32);
  BatchedMatrix<float> transposes(context(), batch, 32, 32);
  myriad::copy(context(), a, BatchedView(transposes.data(), batch, 32, 32, Layout::row_major));
  check_staircase_dets(myriad::det(transposes, backend()), 32);
  a.fill(3);
  CHECK(download(a.slice(batch - 1, 1))[0] == Dense(32, 32, 3));
}

TEST_CASE("workspace is bounded at ten times the usual batch", "[large]") {
  for (const auto& [n, batch] : {std::pair{32, 655360}, {256, 10240}}) {
    CAPTURE(n);
    const myriad::Context ctx = new_context();
    auto a = staircases<double>(batch, n);
    Array<int> info(ctx, batch);
    Array<double> det(ctx, batch);
    myriad::inverse_and_det(ctx, a, a, info, det, backend());
    CHECK(ctx.workspace_capacity() <= std::size_t{257} << 20U);
    check_staircase_dets(det, n);
    check_staircase_dets(myriad::det(ctx, a, backend()), n, -1);
    CHECK(ctx.workspace_capacity() <= std::size_t{is_vendor() ? 1025U : 257U} << 20U);
  }
}

TEST_CASE("an inverse in place takes no second copy of a batch of large matrices", "[large]") {
  constexpr int n = 1024;
  constexpr Index batch = 301;
  const myriad::Context ctx = new_context();
  auto a = staircases<double>(batch, n);
  Array<int> info(ctx, batch);
  myriad::inverse(ctx, a, a, info, backend());
  CHECK(ctx.workspace_capacity() <= std::size_t{257} << 20U);
  check_staircase_dets(myriad::det(a, backend()), n, -1);
  if (!is_vendor()) CHECK(download(a.slice(batch - staircase_period, 1)) == download(a.slice(0, 1)));
}

}  // namespace
}  // namespace test
