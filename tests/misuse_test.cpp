// Every misuse throws before anything is written, and names its cause.
#include <set>

#include "support/guarded.hpp"

namespace test {
namespace {

/// Valid arguments, which must come through each test unchanged and usable.
struct Operands {
  const myriad::Context& ctx = context();
  BatchedMatrix<double> a = upload<double>({small_matrix(), small_matrix()});
  BatchedMatrix<double> b{ctx, 2, 3, 1};
  Array<int> pivots{ctx, 6};
  Array<int> info{ctx, 2};

  void check_intact() const {
    CHECK(download(a) == Matrices(2, small_matrix()));
    CHECK(download(b) == Matrices(2, Dense(3, 1)));
    CHECK(pivots.to_host() == std::vector<int>(6, 0));
    CHECK(myriad::det(a, backend()).to_host() == std::vector{-6.0, -6.0});
  }
};

TEST_CASE_METHOD(Operands, "wrong shapes", "[misuse]") {
  BatchedMatrix<double> wide(ctx, 2, 3, 4);
  BatchedMatrix<double> longer(ctx, 5, 3, 1);
  Array<double> values(ctx, 3);
  CHECK_REFUSED(myriad::inverse(wide, backend()), "inverse: a is 3 x 4, expected a square matrix");
  CHECK_REFUSED(myriad::inverse(ctx, a, wide, info, backend()), "inverse: inverse is 3 x 4, expected 3 x 3");
  CHECK_REFUSED(myriad::solve(a, b.block(0, 0, 2, 1), backend()), "solve: b is 2 x 1, expected 3 x 1");
  CHECK_REFUSED(myriad::solve(a, longer, backend()), "solve: b has a batch of 5, expected 2 (or 1, to broadcast)");
  CHECK_REFUSED(myriad::getrf(ctx, a, info, pivots, backend()), "getrf: info has 6 elements, expected 2");
  CHECK_REFUSED(myriad::getrf(ctx, a, pivots.slice(0, 5), info), "getrf: pivots has 5 elements, expected 6");
  CHECK_REFUSED(myriad::getrf(ctx, b, pivots, info, backend()), "getrf: pivots has 6 elements, expected 2");
  CHECK_REFUSED(myriad::getrs(ctx, Op::none, wide, pivots, b), "getrs: lu is 3 x 4, expected a square matrix");
  CHECK_REFUSED(myriad::getrs(ctx, Op::none, a, pivots, b.slice(0, 1)), "getrs: b has a batch of 1, expected 2");
  CHECK_REFUSED(myriad::det(ctx, a, values, backend()), "det: det has 3 elements, expected 2");
  CHECK_REFUSED(myriad::gemm(ctx, Op::transpose, Op::none, 1, wide, a, 0, b), "gemm: c is 3 x 1, expected 4 x 3");
  CHECK_REFUSED(myriad::gemv(ctx, Op::none, 1, a, wide, 0, b), "gemv: x is 3 x 4, expected 3 x 1");
  CHECK_REFUSED(a.copy_from(std::vector<double>(17)), "copy_from: values has 17 elements, expected 18");
  CHECK_REFUSED(info.copy_from({1, 2, 3}), "copy_from: values has 3 elements, expected 2");
  CHECK_REFUSED(a.slice(1, 2), "slice: 2 matrices from index 1 do not lie within the 2 there are");
  CHECK_REFUSED(a.block(0, -1, 1, 1), "block: 1 columns from index -1 do not lie within the 3 there are");
  const auto take_over = [](BatchedMatrix<double>& owner) { return myriad::Lu<double>(std::move(owner)); };
  CHECK_REFUSED(take_over(wide), "Lu: a is 3 x 4, expected a square matrix");
  CHECK(wide.batch() == 2);
  check_intact();
}

TEST_CASE_METHOD(Operands, "impossible views", "[misuse]") {
  double* const null = nullptr;
  CHECK_REFUSED(BatchedView(null, 2, 3, 3), "BatchedView: the pointer to the matrices is null, for a batch of 2");
  CHECK_REFUSED(BatchedView(a.data(), 2, 3, 3, 2, 9),
                "BatchedView: the leading dimension of the matrices is 2, expected at least 3");
  CHECK_REFUSED(BatchedView(a.data(), 2, 3, 3, 3, -9),
                "BatchedView: the batch stride of the matrices is -9, expected at least 0");
  CHECK_REFUSED(BatchedView(a.data(), 2, -3, 3), "BatchedView: 2 x -3 x 3 elements of 8 bytes is a negative size");
}

TEST_CASE_METHOD(Operands, "overlapping arguments", "[misuse]") {
  const BatchedView transposed(a.data(), 2, 3, 3, Layout::row_major);
  CHECK_REFUSED(myriad::inverse(ctx, a, transposed, info, backend()),
                "inverse: inverse overlaps a; to work in place, pass the same view for both");
  CHECK_REFUSED(myriad::solve(ctx, a, b, a.block(0, 2, 3, 1), info, backend()), "solve: x overlaps a");
  CHECK_REFUSED(myriad::getrs(ctx, Op::none, a, pivots, a, backend()), "getrs: b overlaps lu");
  CHECK_REFUSED(myriad::getrf(ctx, a, pivots, pivots.slice(4, 2), backend()), "getrf: pivots overlaps info");
  CHECK_REFUSED(myriad::gemm(ctx, Op::none, Op::none, 1, a, a, 0, a), "gemm: c overlaps a");
  CHECK_REFUSED(myriad::getrf(ctx, BatchedView(a.data(), 2, 3, 3, 3, 8), pivots, info, backend()),
                "getrf: the matrices of a overlap each other (batch stride 8, leading dimension 3, 3 x 3)");
  const BatchedView indirect(a.pointers(), 2, 3, 3);
  CHECK_REFUSED(myriad::gemm(ctx, Op::none, Op::none, 1, indirect, indirect, 0, indirect), "gemm: c overlaps a");
  check_intact();
}

TEST_CASE("the overlap test is exact", "[misuse]") {
  using myriad::detail::Region;
  Engine engine(4);
  const auto random_region = [&] {
    return Region{static_cast<std::uintptr_t>(draw(engine, 100, 160)),
                  draw(engine, 1, 4),
                  {draw(engine, 0, 12), draw(engine, 1, 4)},
                  {draw(engine, 0, 30), draw(engine, 1, 4)}};
  };
  const auto bytes_of = [](const Region& r) {
    std::set<Index> bytes;
    for (Index i = 0; i < r.run_bytes * r.lines.count * r.matrices.count; ++i) {
      const Index line = i / r.run_bytes;
      bytes.insert(static_cast<Index>(r.start) + i % r.run_bytes + line % r.lines.count * r.lines.step +
                   line / r.lines.count * r.matrices.step);
    }
    return bytes;
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const Region a = random_region();
    const Region b = random_region();
    std::set<Index> first = bytes_of(a);
    std::set<Index> second = bytes_of(b);
    first.merge(second);  // leaves in `second` what both have
    REQUIRE(myriad::detail::overlap(a, b) == !second.empty());
  }
}

TEST_CASE_METHOD(Operands, "memory that the context cannot use", "[misuse]") {
  Array<double> raw(ctx, 20);
  const BatchedView misaligned(reinterpret_cast<cdouble*>(raw.data() + 1), 1, 3, 3);
  CHECK_REFUSED(myriad::det(ctx, misaligned, backend()),
                "det: a must be aligned to 16 bytes, but its address is 8 past a multiple");
  if (!ctx.is_gpu()) return;

  const auto host = myriad::Context::host();
  std::vector<int> on_host(2);
  CHECK_REFUSED(myriad::getrf(ctx, a, pivots, myriad::ArrayView(on_host.data(), 2), backend()),
                "getrf: info is in the memory of the host, but the context runs on GPU 0");
  CHECK_REFUSED(myriad::solve(a, BatchedMatrix<double>(host, 2, 3, 1), backend()),
                "solve: b is in the memory of the host, but the context runs on GPU 0");
  CHECK_REFUSED(myriad::det(host, BatchedView(a.data(), 2, 3, 3)),
                "det: a is in the memory of GPU 0, but the context runs on the host");
  CHECK_REFUSED(BatchedMatrix<double>(host, 2, 3, 3).copy_from(a),
                "copy_from: values is in the memory of GPU 0, expected a range on the host");
  CHECK_REFUSED(Array<int>(host, 2).copy_to(info),
                "copy_to: values is in the memory of GPU 0, expected a range on the host");
  std::vector<double*> pointers_on_host{a.data(), a.data() + 9};
  CHECK_REFUSED(myriad::det(ctx, BatchedView(pointers_on_host.data(), 2, 3, 3), backend()),
                "det: a is in the memory of the host, but the context runs on GPU 0");

  const auto stream = myriad::detail::make_stream();
  CHECK(contains(thrown_by([&] { myriad::getrf(myriad::Context(stream.get()), a.slice(0, 2), pivots, info); }),
                 "getrf: a belongs to a context on another stream"));
  const auto per_thread = upload<double>(myriad::Context(cudaStreamPerThread), {small_matrix()});
  CHECK(contains(thrown_by([&] { static_cast<void>(myriad::det(myriad::Context(cudaStreamPerThread), per_thread)); }),
                 "det: a belongs to a context on another stream"));
  CHECK(myriad::det(new_context(), a, backend()).to_host()[0] == -6);
  check_intact();
}

TEST_CASE_METHOD(Operands, "sizes that cannot be allocated", "[misuse]") {
  constexpr Index huge = Index{1} << 40U;
  CHECK_REFUSED(BatchedMatrix<double>(ctx, huge, 4096, 4096),
                "BatchedMatrix: 1099511627776 x 4096 x 4096 elements of 8 bytes overflow a 64-bit byte count");
  CHECK_REFUSED(BatchedMatrix<double>(ctx, 0, huge, 1),
                "BatchedMatrix: a matrix of 1099511627776 x 1 exceeds the limit of 2147483647 a side");
  CHECK_REFUSED(Array<int>(ctx, -1), "Array: -1 elements of 4 bytes is a negative size");
  CHECK(contains(thrown_by<myriad::OutOfMemory>([&] { a.resize(huge, 32, 32); }), "9007199254740992 bytes requested"));
  CHECK_THROWS_AS(ctx.reserve_workspace(std::size_t{1} << 53U), myriad::OutOfMemory);
  check_intact();
}

TEST_CASE("without a GPU, a GPU context says so and the automatic one is the host", "[misuse]") {
  if (myriad::Context::automatic().is_gpu()) {
    CHECK(myriad::Context().is_gpu());
  } else {
    CHECK(contains(thrown_by<myriad::NoDevice>([] { myriad::Context(); }), "no usable GPU"));
  }
}

}  // namespace
}  // namespace test
