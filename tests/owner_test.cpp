// BatchedMatrix, Array, Info and Lu as values: moving, resizing, slicing, printing.
#include <array>
#include <iomanip>
#include <sstream>

#include "support/checks.hpp"

namespace test {
namespace {

/// Whether the pointer array of an owner or a slice lists its own matrices.
template <class Owner>
bool points_at_itself(Owner&& owner) {
  const auto count = static_cast<std::size_t>(owner.batch());
  std::vector<const void*> listed(count);
  myriad::detail::copy_bytes_and_wait(context(), "test", static_cast<void*>(listed.data()),
                                      static_cast<const void*>(owner.pointers()), count * sizeof(void*));
  std::vector<const void*> expected;
  expected.reserve(count);
  for (Index i = 0; i < owner.batch(); ++i) expected.push_back(owner.data() + i * owner.rows() * owner.cols());
  return listed == expected;
}

TEST_EACH_TYPE("the pointer array follows its owner", "[owner][kernels]") {
  BatchedMatrix<TestType> a(context(), 5, 3, 2);
  CHECK(points_at_itself(a));
  const auto slice = a.slice(1, 4).slice(1, 2);

  BatchedMatrix<TestType> moved(std::move(a));
  CHECK(points_at_itself(moved));
  CHECK(points_at_itself(slice));
  CHECK(slice.data() == moved.data() + 12);

  BatchedMatrix<TestType> other(context(), 7, 4, 4);
  swap(moved, other);
  CHECK(moved.batch() == 7);
  CHECK(points_at_itself(moved));
  CHECK(points_at_itself(std::as_const(other)));
  CHECK(points_at_itself(other.clone()));
  other.resize(9);
  CHECK(points_at_itself(other));

  std::vector<BatchedMatrix<TestType>> many;
  for (int n = 1; n < 20; ++n) CHECK(points_at_itself(many.emplace_back(context(), n, n, n)));
  for (auto& owner : many) CHECK(points_at_itself(owner));
}

TEST_CASE("pointer arrays have the types that cuBLAS takes", "[owner]") {
  STATIC_REQUIRE(std::is_same_v<decltype(std::declval<BatchedMatrix<double>&>().pointers()), double**>);
  STATIC_REQUIRE(std::is_same_v<decltype(std::declval<BatchedMatrix<cfloat>&>().pointers()), cuComplex**>);
  STATIC_REQUIRE(std::is_same_v<decltype(std::declval<BatchedMatrix<cdouble>&>().pointers()), cuDoubleComplex**>);
  STATIC_REQUIRE(std::is_nothrow_move_constructible_v<BatchedMatrix<double>>);
  STATIC_REQUIRE(std::is_nothrow_move_constructible_v<myriad::Lu<double>>);
}

TEST_EACH_TYPE("owners start as zeros, and clone and resize keep their values", "[owner]") {
  CHECK(download(BatchedMatrix<TestType>(context(), 2, 3, 4)) == Matrices(2, Dense(3, 4)));
  CHECK(Array<TestType>(context(), 3).to_host() == std::vector<TestType>(3));

  auto a = upload<TestType>({small_matrix(), 2.0 * small_matrix()});
  const auto copy = a.clone();
  a.resize(3, 2, 4);
  CHECK(download(a) == Matrices{{{0, 2, 1, 0}, {1, 1, 0, 0}}, {{0, 4, 2, 0}, {2, 2, 0, 0}}, Dense(2, 4)});
  a.resize(1);
  CHECK(download(a) == Matrices{{{0, 2, 1, 0}, {1, 1, 0, 0}}});
  CHECK(download(copy) == Matrices{small_matrix(), 2.0 * small_matrix()});
}

TEST_CASE("a moved-from owner is an empty batch that can be used again", "[owner]") {
  std::vector<BatchedMatrix<double>> owners;
  owners.push_back(upload<double>({small_matrix()}));
  const double* const storage = owners[0].data();
  const myriad::Lu<double> lu(std::move(owners[0]), backend());
  CHECK(lu.factors().data() == storage);
  CHECK(lu.pivots().to_host() == std::vector{3, 3, 3});
  CHECK(owners[0].to_host().empty());
  owners[0].resize(1, 1, 2);
  CHECK(owners[0].to_host() == std::vector{0.0, 0.0});
}

TEST_CASE("Lu factors new matrices into the storage it has", "[owner]") {
  myriad::Lu lu(upload<double>({Dense::identity(3)}), backend());
  const double* const storage = lu.factors().data();
  lu.refactor(upload<double>({small_matrix()}), backend());
  auto b = upload<double>({{{8}, {4}, {7}}});
  lu.solve_in_place(b, Op::transpose, backend());
  CHECK(is_close<double>(download(b)[0], {{1}, {2}, {3}}));
  CHECK(lu.factors().data() == storage);
}

TEST_CASE("any contiguous range can be copied from and to", "[owner]") {
  BatchedMatrix<float> a(context(), 2, 1, 2);
  const float plain[] = {1, 2, 3, 4};
  a.copy_from(plain);
  a.slice(1, 1).copy_from(std::array<float, 2>{5, 6});
  std::array<float, 4> back{};
  a.copy_to(back);
  CHECK(back == std::array<float, 4>{1, 2, 5, 6});
}

TEST_EACH_TYPE("any built-in number is a scalar", "[owner]") {
  const auto a = upload<TestType>({{{3}}});
  auto c = upload<TestType>({{{1}}});
  myriad::gemm(context(), Op::none, Op::none, 1, a, a, 2.0F, c, backend());
  myriad::gemv(context(), Op::none, 2.0, a, a, 1L, c, backend());
  CHECK(download(c)[0] == Dense{{29}});
}

TEST_CASE("printing shows rows as rows and abridges long batches", "[owner]") {
  std::ostringstream out;
  out << std::setprecision(2) << upload<double>({{{1, -2.5}, {1.0 / 3, 4}}});
  CHECK(out.str() == "batch of 1, each 2 x 2\n[0]\n     1  -2.5\n  0.33     4\n");

  out.str("");
  out << BatchedMatrix<cfloat>(context(), 1000, 1, 1) << Array<int>(context(), 2);
  CHECK(out.str() ==
        "batch of 1000, each 1 x 1\n[0]\n  (0,0)\n[1]\n  (0,0)\n... 996 more ...\n[998]\n  (0,0)\n[999]\n  (0,0)\n"
        "[0, 0]");
}

TEST_CASE("failures are counted, and the first is named", "[owner][kernels]") {
  std::vector<int> values(10000, 0);
  myriad::Info info(context(), 10000);
  CHECK(info.failures().get().count == 0);
  CHECK(info.failures().get().first == -1);
  CHECK_NOTHROW(info.check());

  for (const std::size_t index : {9999U, 4097U, 4100U, 4353U, 7000U}) values[index] = static_cast<int>(index % 10);
  info.copy_from(values);
  const myriad::PendingFailures pending = info.failures();
  CHECK(pending.get().count == 3);
  CHECK(pending.get().first == 4097);
  CHECK(pending.ready());
  CHECK(thrown_by<myriad::SingularMatrix>([&] { info.check(); }) ==
        "myriad: 3 of 10000 matrices are singular or not positive definite; the first has index 4097 and info 7");
}

}  // namespace
}  // namespace test
