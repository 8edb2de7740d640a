// Empty, tiny and very long batches, and results that do not depend on a matrix's company.
#include "support/staircases.hpp"

namespace test {
namespace {

TEST_EACH_TYPE("empty batches, matrices and right-hand sides succeed", "[sizes]") {
  for (const auto& [batch, n, nrhs] : {std::tuple{0, 3, 2}, {2, 0, 2}, {2, 3, 0}, {2, 130, 0}, {0, 0, 0}}) {
    CAPTURE(batch, n, nrhs);
    BatchedMatrix<TestType> a(context(), batch, n, n);
    a.set_identity();
    const BatchedMatrix<TestType> b(context(), batch, n, nrhs);
    const std::vector<TestType> ones(static_cast<std::size_t>(batch), 1);
    const std::vector<int> zeros(ones.size(), 0);

    const auto inverted = myriad::inverse_and_det(a, backend());
    const auto solved = myriad::solve_and_det(a, b, backend());
    const myriad::Lu lu(a, backend());
    CHECK(inverted.inverse.to_host() == a.to_host());
    CHECK(lu.inverse(backend()).to_host() == a.to_host());
    CHECK(lu.solve(b, backend()).cols() == nrhs);
    CHECK(myriad::matmul(a, b, backend()).to_host() == b.to_host());
    for (const auto* info : {&inverted.info, &solved.info, &lu.info()}) CHECK(info->to_host() == zeros);
    for (const auto& det : {inverted.det.to_host(), solved.det.to_host(), lu.det().to_host()}) CHECK(det == ones);
    CHECK(myriad::det(a, backend()).to_host() == ones);
    CHECK(myriad::slogdet(a, backend()).log_abs.to_host() == std::vector<RealOf<TestType>>(ones.size(), 0));
    CHECK_NOTHROW(solved.info.check());
  }
}

TEST_EACH_TYPE("a matrix gives the same bits at any position, in any batch, beside any neighbours", "[sizes]") {
  if (is_vendor()) return;
  Engine engine(3);
  for (const int n : affordable_sizes<TestType>()) {
    if (is_slow() && n > 129) break;
    const Dense a = random_matrix(precision<TestType>, n, n, engine);
    const auto b = upload<TestType>({random_matrix(precision<TestType>, n, 1, engine)});
    const auto results = [&](const Matrices& matrices) {
      const auto batch = upload<TestType>(matrices);
      const myriad::Lu lu(batch, backend());
      const auto inverted = myriad::inverse_and_det(batch, backend());
      return Matrices{download(lu.factors()).back(), download(lu.solve(b, backend())).back(),
                      download(inverted.inverse).back(), download(myriad::solve(batch, b, backend()).x).back(),
                      Dense(1, 1, Value(inverted.det.to_host().back()))};
    };
    const Matrices alone = results({a});
    // Up to n = 32, a batch that fills the card takes other kernels.
    const std::size_t many = n > 32 ? 4 : is_real_gpu() ? 2000 : n <= 16 ? 66 : 8;
    for (const std::size_t before : {std::size_t{2}, many}) {
      CAPTURE(n, before);
      Matrices matrices(before, Dense(n, n, 1));
      matrices[1] = Dense(n, n, NAN);
      matrices.push_back(a);
      CHECK(results(matrices) == alone);
    }
  }
}

TEST_CASE("a million copies of a matrix give the same bits in every run", "[sizes]") {
  BatchedMatrix<float> a(context(), is_real_gpu() ? 1000000 : 1000, 6, 6);
  myriad::copy(context(), upload<float>({staircase(6, 0)}), a);
  const std::vector<float> first = myriad::inverse(a, backend()).inverse.to_host();
  CHECK(std::equal(first.begin() + 36, first.end(), first.begin()));
  std::vector<float> again(first.size());
  for (int run = 1; run < 20; ++run) {
    myriad::inverse(a, backend()).inverse.copy_to(again);
    CHECK(same_bits(again, first));
  }
}

TEST_EACH_TYPE("batches beyond the limits of a grid", "[sizes]") {
  for (const Index batch : {65535, 65537, 131073}) {
    CAPTURE(batch);
    check_staircases<TestType>(is_slow() ? batch / 256 : batch, 12);
  }
}

TEST_EACH_TYPE("thousands of right-hand sides", "[sizes]") {
  const auto a = upload<TestType>({small_matrix(), small_matrix()});
  for (const int nrhs : {1025, 4096, is_emulated() ? 4097 : 600000}) {
    CAPTURE(nrhs);
    const Dense x = Dense::of(3, nrhs, [](int i, int j) { return 1.0 + i + j % 5; });
    const auto b = upload<TestType>({small_matrix() * x});
    CHECK(is_close<TestType>(download(myriad::solve(a, b, backend()).x)[1], x));
    CHECK(is_close<TestType>(download(myriad::Lu(a, backend()).solve(b, backend()))[1], x));
  }
}

}  // namespace
}  // namespace test
