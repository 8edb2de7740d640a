// Stream order and CUDA graphs. These need a real GPU.
#include <chrono>
#include <future>
#include <optional>

#include "support/every_call.hpp"
#include "support/every_decomposition.hpp"

namespace test {
namespace {

struct OwnStream {
  myriad::detail::Owned<cudaStream_t> stream = myriad::detail::make_stream();
  myriad::Context ctx{stream.get()};
};

/// Holds up a stream until it is opened. If the test is itself waiting for the stream, the gate gives way in the end.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) : stream_(stream) {
    const auto wait = [](void* gate) {
      auto& self = *static_cast<Gate*>(gate);
      self.forced_ = self.opened_.wait_for(std::chrono::seconds(30)) != std::future_status::ready;
    };
    REQUIRE(cudaLaunchHostFunc(stream, wait, this) == cudaSuccess);
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() {
    open_.set_value();
    cudaStreamSynchronize(stream_);
  }

  [[nodiscard]] bool is_closed() const { return !forced_; }

 private:
  cudaStream_t stream_;
  std::promise<void> open_;
  std::future<void> opened_ = open_.get_future();
  std::atomic<bool> forced_ = false;
};

class Graph {
 public:
  template <class Work>
  Graph(cudaStream_t stream, Work work) : stream_(stream) {
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK_NOTHROW(work());
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&executable_, graph, 0) == cudaSuccess);
    cudaGraphDestroy(graph);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { cudaGraphExecDestroy(executable_); }

  void replay() const { REQUIRE(cudaGraphLaunch(executable_, stream_) == cudaSuccess); }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t executable_ = nullptr;
};

TEST_EACH_TYPE("every form with outputs can be captured, with no call before it", "[gpu][graph]") {
  for (const int n : {3, 70, std::is_same_v<TestType, double> ? 640 : 130}) {
    CAPTURE(n);
    const OwnStream own;
    EveryCall<TestType> calls(own.ctx, n);
    const Graph graph(own.ctx.stream(), [&] { calls.run(); });
    graph.replay();
    const std::vector<TestType> first = calls.results();

    // Other work moves the context's workspace, which the graph must not depend on.
    EveryCall<TestType>(own.ctx, n + 131).run();
    calls.refill(1);
    graph.replay();
    calls.check();
    calls.refill(0);
    graph.replay();
    CHECK(same_bits(calls.results(), first));
  }
}

TEST_CASE_METHOD(OwnStream, "Cholesky and QR can be captured", "[gpu][graph][cholesky][qr]") {
  for (const int n : {5, 70, 140, 300}) {
    CAPTURE(n);
    EveryDecomposition<cfloat> calls(ctx, n);
    Graph(ctx.stream(), [&] { calls.run(); }).replay();
    calls.check();
  }
}

TEST_CASE_METHOD(OwnStream, "the routines around LU can be captured, temporaries and all", "[gpu][graph]") {
  Engine engine(9);
  for (const int n : {5, 270}) {
    CAPTURE(n);
    const auto a = upload<float>(ctx, tame_matrices(precision<float>, 2, n, engine));
    const auto b = upload<float>(ctx, random_matrices(precision<float>, 2, n, 1, engine));
    const myriad::MixedSizes sizes(ctx, {n - 1, n});
    const myriad::MixedView mixed(sizes, a.data());
    const auto results = [&](auto run) {
      BatchedMatrix<float> lu(ctx, 2, n, n);
      BatchedMatrix<float> inverse(ctx, 2, n, n);
      BatchedMatrix<float> x(ctx, 2, n, 1);
      Array<int> pivots(ctx, 2 * n);
      Array<int> info(ctx, 2);
      Array<int> mask(ctx, 2);
      Array<float> numbers(ctx, 12);
      mask.copy_from({1, 1});
      run([&] {
        myriad::getrf_shifted(ctx, 1, a, 0, lu.view(), pivots, info, mask);
        myriad::getrs(ctx, Op::none, lu, pivots, b, x, mask);
        myriad::refine(ctx, Op::none, a, lu, pivots, b, x, numbers.slice(0, 2));
        myriad::rcond_from_lu(ctx, lu, numbers.slice(2, 2), backend());
        myriad::inverse(ctx, a, inverse.view(), info, myriad::in_double);
        myriad::det_ratio(ctx, inverse, myriad::low_rank_change(b, x), numbers.slice(4, 2), backend());
        myriad::update_inverse(ctx, inverse, myriad::column_change(1, b), info, mask, backend());
        myriad::trsm(ctx, myriad::Side::left, myriad::Triangle::upper, Op::none, myriad::Diagonal::stored, 2, lu,
                     inverse);
        myriad::norm(ctx, inverse, myriad::Norm::frobenius, numbers.slice(6, 2));
        myriad::slogdet(ctx, mixed, numbers.slice(8, 2), numbers.slice(10, 2));
      });
      return numbers.to_host();
    };
    const std::vector<float> replayed = results([&](auto work) { Graph(ctx.stream(), work).replay(); });
    const std::vector<float> direct = results([](auto work) { work(); });
    for (std::size_t i = 0; i < direct.size(); ++i)
      CHECK(std::abs(replayed[i] - direct[i]) < 1e-3 * std::abs(direct[i]));
  }
}

TEMPLATE_TEST_CASE("updates by cuBLAS keep the contract, in a graph too", "[gpu][graph]", double, cfloat) {
  constexpr Precision type = precision<TestType>;
  constexpr int n = 1100;
  constexpr int nrhs = 260;
  const OwnStream own;
  own.ctx.state().multiprocessors = 1;  // no room to look ahead, which has no large updates
  Engine engine(10);
  Matrices matrices(4, random_matrix(type, n, n, engine));
  for (int i = 0; i < n; ++i) matrices[1](i, 700) = 0;
  matrices[2](3, 900) = NAN;
  const Dense b = random_matrix(type, n, nrhs, engine);
  for (const Op op : all_ops) {
    CAPTURE(op);
    auto a = upload<TestType>(own.ctx, matrices);
    auto x = upload<TestType>(own.ctx, Matrices(4, b));
    BatchedMatrix<TestType> room(own.ctx, 4, n, n);
    const BatchedView<TestType> lu(room.pointers(), 4, n, n,
                                   op == Op::transpose ? Layout::row_major : Layout::column_major);
    Array<int> pivots(own.ctx, 4 * n);
    Array<int> info(own.ctx, 4);
    Graph(own.ctx.stream(), [&] {
      myriad::copy(own.ctx, a, lu);
      myriad::getrf(own.ctx, lu, pivots, info);
      myriad::getrs(own.ctx, op, lu, pivots, x);
    }).replay();
    const Matrices found = download(x);
    CHECK(solve_ratio(type, apply(op, matrices[0]), found[0], b) < ratio_limit);
    CHECK((info.to_host()[1] == 701 && found[1].all_nan() && found[2].all_nan() && found[3] == found[0]));
  }
}

TEST_CASE_METHOD(OwnStream, "what cannot be captured throws, and the capture goes on", "[gpu][graph]") {
  auto a = upload<double>(ctx, {small_matrix()});
  myriad::Info info(ctx, 1);
  std::optional<Array<int>> doomed(std::in_place, ctx, 5);
  const OwnStream other;
  const myriad::PendingFailures pending = info.failures();
  ctx.synchronize();
  const Graph graph(ctx.stream(), [&] {
    const auto refuses = [](auto action) { return contains(thrown_by(action), "cannot be captured"); };
    CHECK(refuses([&] { static_cast<void>(myriad::inverse(a, backend())); }));
    CHECK(refuses([&] { static_cast<void>(a.to_host()); }));
    CHECK(refuses([&] { static_cast<void>(a.pointers()); }));
    CHECK(refuses([&] { a.copy_from(std::vector<double>(9)); }));
    CHECK(refuses([&] { info.check(); }));
    std::vector<double> on_host(9);
    CHECK(contains(thrown_by([&] { myriad::copy(ctx, a, BatchedView(on_host.data(), 1, 3, 3)); }), "of the host"));
    doomed.reset();
    CHECK(pending.ready());
    CHECK(pending.get().count == 0);
    CHECK(Array<int>(other.ctx, 1).to_host() == std::vector{0});

    // A context made inside the capture, on memory that the graph owns.
    const myriad::Context inner(ctx.stream());
    void* memory = nullptr;
    REQUIRE(cudaMallocAsync(&memory, 9 * sizeof(double), inner.stream()) == cudaSuccess);
    const BatchedView temporary(static_cast<double*>(memory), 1, 3, 3);
    myriad::inverse(inner, a, temporary, info, backend());
    myriad::copy(inner, temporary, a);
    REQUIRE(cudaFreeAsync(memory, inner.stream()) == cudaSuccess);
  });
  CHECK(download(a)[0] == small_matrix());
  graph.replay();
  CHECK(is_close<double>(6.0 * download(a)[0], {{-2, 4, 1}, {2, 2, -1}, {2, -4, 2}}));
}

TEST_CASE_METHOD(OwnStream, "calls return while earlier work still runs, and see what it wrote", "[gpu][gate]") {
  for (const int n : {3, 70, 130}) {
    CAPTURE(n);
    const auto late = upload<double>(ctx, {staircase(n, 4)});
    BatchedMatrix<double> a(ctx, 1, n, n);
    EveryCall<double> calls(ctx, n);
    const auto enqueue = [&] {
      myriad::copy(ctx, late, a);
      calls.run();
      return myriad::inverse(a, backend());
    };
    // CUDA may wait for the device when it first loads a kernel.
    auto result = enqueue();
    a.fill(0);
    calls.refill(1);
    const myriad::PendingFailures earlier = myriad::inverse(a, backend()).info.failures();
    {
      const Gate gate(ctx.stream());
      result = enqueue();
      CHECK(!result.info.failures().ready());
      CHECK(earlier.get().count == 1);
      CHECK(gate.is_closed());
    }
    CHECK(inverse_ratio(precision<double>, staircase(n, 4), download(result.inverse)[0]) < ratio_limit);
    calls.check();
  }
}

TEST_CASE_METHOD(OwnStream, "a context may end before its work has begun, and then holds no memory", "[gpu][gate]") {
  const auto a = upload<double>(ctx, {staircase(300, 1)});
  // CUDA may wait for the device when it first loads a kernel.
  auto inverse = myriad::inverse(a, myriad::Backend::native);
  for (int round = 0; round < 20; ++round) {
    inverse.inverse.fill(0);
    {
      const Gate gate(ctx.stream());
      myriad::inverse(myriad::Context(ctx.stream()), a, inverse.inverse, inverse.info, myriad::Backend::native);
      CHECK(gate.is_closed());
    }
    CHECK(myriad::det(inverse.inverse, backend()).to_host()[0] * staircase_det(300, 1) > 0.999);
  }
  using myriad::detail::Pool;
  const auto last_used = myriad::detail::Spares<Pool>::borrow(ctx.device(), [](const Pool&) {});
  std::uint64_t held = 1;
  REQUIRE(cudaMemPoolGetAttribute(last_used->handle, cudaMemPoolAttrReservedMemCurrent, &held) == cudaSuccess);
  CHECK(held == 0);
}

TEST_CASE("the pointer array is what cuBLAS takes", "[gpu]") {
  auto a = upload<cdouble>({small_matrix(), small_matrix()});
  Array<int> pivots(context(), 6);
  Array<int> info(context(), 2);
  static_assert(std::is_same_v<decltype(a.pointers()), cuDoubleComplex**>);
  REQUIRE(cublasZgetrfBatched(myriad::detail::vendor::Session(context()).blas(), 3, a.pointers(), 3, pivots.data(),
                              info.data(), 2) == CUBLAS_STATUS_SUCCESS);
  Array<cdouble> det(context(), 2);
  myriad::det_from_lu(context(), a, pivots, det);
  CHECK(is_close(det.to_host()[1], -6));
}

}  // namespace
}  // namespace test
