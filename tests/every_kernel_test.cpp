// Each kernel of the LU family, on as little work as will run all of it: racecheck is too slow for more.
#include "support/checks.hpp"

namespace test {
namespace {

template <class T>
void check_family(const myriad::Context& on, int n, Engine& engine) {
  constexpr Precision type = precision<T>;
  CAPTURE(n);
  // Ties send a panel down its careful path. Only small matrices have a second path that skips it altogether.
  Matrices matrices{staircase(n, 0)};
  if (n <= 128) matrices.push_back(random_matrix(type, n, n, engine));
  const auto a = upload<T>(on, matrices);
  const auto check_each = [&](const BatchedMatrix<T>& results, auto ratio) {
    const Matrices x = download(results);
    for (std::size_t i = 0; i < x.size(); ++i) CHECK(ratio(matrices[i], x[i]) < ratio_limit);
  };

  const myriad::Lu<T> lu(a, backend());
  const auto inverted = myriad::inverse_and_det(a, backend());
  const auto inverse = [&](const Dense& matrix, const Dense& x) { return inverse_ratio(type, matrix, x); };
  check_each(inverted.inverse, inverse);
  check_each(lu.inverse(backend()), inverse);
  CHECK(std::abs(Value(lu.det().to_host().front()) - staircase_det(n, 0)) <= ratio_limit * n * n * type.eps);

  for (const int nrhs : {1, 3, 5 + n / 8}) {
    const Dense b = random_matrix(type, n, nrhs, engine);
    const auto solution = [&](const Dense& matrix, const Dense& x) { return solve_ratio(type, matrix, x, b); };
    check_each(lu.solve(upload<T>(on, {b}), backend()), solution);
    if (n > 128) {
      // So few matrices take getrs's single kernels only on a card with no multiprocessors.
      auto x = upload<T>(on, {b});
      myriad::getrs(card_of(0), Op::none, lu.factors(), lu.pivots(), x, backend());
      check_each(x, solution);
    }
    if (nrhs == 3) check_each(myriad::solve(a, upload<T>(on, {b}), backend()).x, solution);
  }
}

TEST_EACH_TYPE("the first size of every kernel", "[kernels][barriers]") {
  Engine engine(4);
  for (const int n : first_sizes<TestType>()) {
    check_family<TestType>(card_of(1), n, engine);
    // Any batch fills a card with no multiprocessors.
    if (n > 6 && n <= 32) check_family<TestType>(card_of(0), n, engine);
  }
  check_family<TestType>(card_of(64), 129, engine);
}

template <class T>
void check_spreading(int n) {
  constexpr Precision type = precision<T>;
  if (!context().is_gpu() || is_vendor()) return;
  Engine engine(8);
  const Dense matrix = random_matrix(type, n, n, engine);
  const Dense b = random_matrix(type, n, 70, engine);
  const auto results = [&](int multiprocessors) {
    const myriad::Context on = card_of(multiprocessors);
    const auto a = upload<T>(on, {matrix});
    const myriad::Lu lu(a, backend());
    return Matrices{download(lu.inverse(backend())).front(),
                    download(lu.solve(upload<T>(on, {b}), Op::adjoint, backend())).front(),
                    download(lu.factors()).front(), Dense(1, 1, myriad::slogdet(a, backend()).log_abs.to_host()[0])};
  };
  // Whole wide strips and swaps by columns; then look-ahead with wide products, and with narrow ones.
  const Matrices full = results(0);
  CHECK(inverse_ratio(type, matrix, full[0]) < ratio_limit);
  CHECK(solve_ratio(type, apply(Op::adjoint, matrix), full[1], b) < ratio_limit);
  for (const int multiprocessors : {4, 64}) CHECK(results(multiprocessors) == full);
}

TEST_EACH_TYPE("the recursion gives the same values however its steps are spread", "[kernels][barriers]") {
  check_spreading<TestType>(261);
}

TEST_EACH_TYPE("a deeper recursion does so too", "[kernels]") {
  if (!is_emulated()) check_spreading<TestType>(709);
}

TEST_EACH_TYPE("a card short of shared memory works in steps", "[kernels][barriers]") {
  Engine engine(5);
  const myriad::Context cramped = new_context();
  cramped.state().shared_memory_limit = std::size_t{64} << 10U;
  check_family<TestType>(cramped, 100, engine);
}

}  // namespace
}  // namespace test
