// What only a file compiled by nvcc can test: sizes fixed at compile time, and the toolkit's complex types.
#include <thrust/complex.h>

#include <cuda/std/complex>

#include "support/checks.hpp"

namespace test {
namespace {

template <int N>
void check_fixed_size() {
  Engine engine(N);
  const auto a = upload<double>(random_matrices(precision<double>, 5, N, N, engine));
  const auto b = upload<double>(random_matrices(precision<double>, 5, N, 1, engine));
  const Dense last = download(a).back();
  const myriad::Lu<double> lu(a, myriad::size<N>, backend());
  const auto inverted = myriad::inverse(a, backend(), myriad::size<N>);
  const auto solved = myriad::solve(a, b, myriad::size<N>, backend());
  for (const Matrices& x : {download(inverted.inverse), download(lu.inverse(myriad::size<N>))}) {
    CHECK(inverse_ratio(precision<double>, last, x.back()) < ratio_limit);
  }
  for (const Matrices& x : {download(solved.x), download(lu.solve(b, myriad::size<N>))}) {
    CHECK(solve_ratio(precision<double>, last, x.back(), download(b).back()) < ratio_limit);
  }
  const Dense definite = positive_definite(precision<double>, N, 9, engine);
  const myriad::Cholesky<double> cholesky(upload<double>({definite}), myriad::size<N>, backend());
  CHECK(inverse_ratio(precision<double>, definite, download(cholesky.inverse(myriad::size<N>))[0]) < ratio_limit);
}

TEST_CASE("a size given at compile time", "[header-only]") {
  check_fixed_size<1>();
  check_fixed_size<19>();
  const auto a = upload<double>({small_matrix()});
  CHECK(thrown_by([&] { static_cast<void>(myriad::inverse(a, myriad::size<19>)); }) ==
        "myriad: inverse: a is 3 x 3, but size<19> was given");
}

TEMPLATE_TEST_CASE("other complex types are viewed in place", "[header-only]", cuda::std::complex<double>,
                   thrust::complex<double>, cuDoubleComplex) {
  auto owner = upload<cdouble>({{{Value(0, 2), 0}, {0, 4}}});
  auto* const foreign = reinterpret_cast<TestType*>(owner.data());
  Array<TestType> det(context(), 1);
  Array<int> info(context(), 1);
  myriad::inverse_and_det(context(), BatchedView<const cdouble>(foreign, 1, 2, 2), BatchedView(foreign, 1, 2, 2), info,
                          det, myriad::size<2>, backend());
  CHECK(download(owner)[0] == Dense{{Value(0, -0.5), 0}, {0, 0.25}});
  std::vector<cdouble> back(1);
  det.copy_to(back);
  CHECK(back[0] == cdouble(0, 8));
}

/// The inverse of diag(1, 2, ...) times i, in a block of two dimensions.
template <class T>
__global__ void invert_diagonal(T* inverse) {
  using Lu = myriad::TeamLu<T, 20, 64>;
  __shared__ typename Lu::Storage storage;
  const Lu lu(storage, [](int row, int col) { return T{0, row == col ? row + 1.0 : 0.0}; });
  lu.invert([&](int row, int col, T value) { inverse[row + col * 20] = value; });
}

/// Solves [4 -2i; 2i 10] x = (4, 2i).
template <class T>
__global__ void solve_hermitian(T* x) {
  const myriad::TeamCholesky<T, 2> cholesky(
      [](int row, int col) { return row == col ? T{4.0 + 6 * row, 0} : T{0, 2}; });
  cholesky.solve([](int row) { return row == 0 ? T{4, 0} : T{0, 2}; }, [&](int row, T value) { x[row] = value; });
}

TEMPLATE_TEST_CASE("a kernel may use its own complex type and shape of block", "[header-only][gpu]",
                   cuda::std::complex<double>, cuDoubleComplex) {
  BatchedMatrix<cdouble> inverse(context(), 1, 20, 20);
  invert_diagonal<<<1, dim3(8, 8)>>>(reinterpret_cast<TestType*>(inverse.data()));
  CHECK(is_close<cdouble>(download(inverse)[0],
                          Dense::of(20, 20, [](int i, int j) { return Value(0, i == j ? -1.0 / (i + 1) : 0); })));
  BatchedMatrix<cdouble> x(context(), 1, 2, 1);
  solve_hermitian<<<1, 1>>>(reinterpret_cast<TestType*>(x.data()));
  CHECK(x.to_host() == std::vector<cdouble>{1, 0});
}

}  // namespace
}  // namespace test
