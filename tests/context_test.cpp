// Allocators, workspace, threads, devices and lifetimes.
#include <atomic>
#include <future>
#include <map>
#include <optional>

#include "support/every_call.hpp"
#include "support/every_decomposition.hpp"
#include "support/staircases.hpp"

namespace test {
namespace {

/// An application's allocator: it counts, can run out, and hands out memory full of 0xFF.
struct Ledger {
  std::map<void*, std::size_t> live;
  int allocations = 0;
  int allowed = std::numeric_limits<int>::max();

  myriad::Allocator allocator() {
    return {[this](std::size_t bytes, cudaStream_t) -> void* {
              if (allocations >= allowed) throw std::bad_alloc();
              ++allocations;
              void* const memory = context().state().memory.allocate(bytes);
              myriad::detail::set_bytes(context(), memory, 0xFF, bytes);
              live[memory] = bytes;
              return memory;
            },
            [this](void* memory, std::size_t bytes, cudaStream_t) {
              CHECK(live.extract(memory).mapped() == bytes);
              context().state().memory.deallocate(memory, bytes);
            }};
  }
};

TEST_EACH_TYPE("reserved workspace is all that the forms with outputs need, however dirty", "[context]") {
  for (const int n : {3, 31, 130, 256, 300}) {
    if (is_emulated() && n > 130) continue;
    CAPTURE(n);
    Ledger ledger;
    {
      const myriad::Context ctx = new_context(ledger.allocator());
      EveryCall<TestType> calls(ctx, n);
      ctx.reserve_workspace(myriad::lu_workspace_bytes<TestType>(ctx, calls.batch, n, calls.nrhs, backend()));
      ctx.reserve_workspace(myriad::gemm_workspace_bytes(ctx, calls.batch));
      ledger.allowed = ledger.allocations;
      calls.run();
      ledger.allowed = std::numeric_limits<int>::max();
      calls.check();

      EveryCall<TestType> clean(context(), n);
      clean.run();
      CHECK(same_bits(calls.results(), clean.results()));
    }
    CHECK(ledger.live.empty());
  }
}

TEST_EACH_TYPE("reserved workspace is all that Cholesky and QR need", "[context][cholesky][qr]") {
  for (const int n : {3, 41, is_slow() ? 65 : 130}) {
    CAPTURE(n);
    Ledger ledger;
    const myriad::Context ctx = new_context(ledger.allocator());
    EveryDecomposition<TestType> calls(ctx, n);
    ctx.reserve_workspace(myriad::cholesky_workspace_bytes<TestType>(ctx, calls.batch, n, calls.nrhs));
    ctx.reserve_workspace(myriad::qr_workspace_bytes<TestType>(calls.batch, n, n, calls.nrhs));
    ledger.allowed = ledger.allocations;
    calls.run();
    ledger.allowed = std::numeric_limits<int>::max();
    calls.check();
  }
}

TEST_CASE("running out of memory at any point leaves inputs and context intact", "[context]") {
  Ledger ledger;
  const myriad::Context ctx = new_context(ledger.allocator());
  const Matrices matrices{staircase(130, 1)};
  const auto a = upload<double>(ctx, matrices);
  std::optional<myriad::InverseAndDet<double>> result;
  int failures = 0;
  while (!result) {
    ledger.allowed = ledger.allocations + failures;
    try {
      result = myriad::inverse_and_det(a, backend());
    } catch (const myriad::OutOfMemory& error) {
      CHECK(contains(error.what(), "bytes requested"));
      CHECK(ledger.live.size() == 1);
      ++failures;
    }
  }
  CHECK(failures == 4);  // three results and the workspace
  CHECK(download(a) == matrices);
  CHECK(inverse_ratio(precision<double>, matrices[0], download(result->inverse)[0]) < ratio_limit);
}

TEST_CASE("workspace stops growing with the batch", "[context]") {
  for (const Index n : {8, 128, 200, 512, 2000}) {
    const auto bytes = [&](Index batch) {
      return myriad::lu_workspace_bytes<cdouble>(context(), batch, n, 1, backend());
    };
    CHECK(bytes(10000000) == bytes(1000000));
    CHECK(bytes(10000000) <= std::size_t{n <= 128 && !is_vendor() ? 257U : 1025U} << 20U);
  }
}

TEST_CASE("threads, with their own contexts or sharing one, make their first call together", "[context]") {
  for (const std::string sharing : {"nothing", "a context", "the per-thread stream"}) {
    CAPTURE(sharing);
    const bool gpu = context().is_gpu();
    const myriad::Context shared = gpu && sharing != "a context" ? myriad::Context(cudaStreamPerThread) : new_context();
    std::promise<void> go;
    const auto work = [&, start = go.get_future().share()](int thread) {
      const auto stream = gpu ? myriad::detail::make_stream() : nullptr;
      const myriad::Context ctx = sharing != "nothing" ? shared : gpu ? myriad::Context(stream.get()) : new_context();
      start.wait();
      double worst = 0;
      for (const int n : {130 + thread, 5 + thread}) {
        const Dense matrix = staircase(n, thread);
        const auto a = upload<double>(ctx, {matrix, matrix});
        const auto inverted = myriad::inverse(a, backend());
        const auto product = myriad::matmul(a, inverted.inverse.slice(1, 1), backend());
        worst = worse(worst, inverse_ratio(precision<double>, matrix, download(inverted.inverse)[1]));
        worst = worse(worst, (download(product)[0] - Dense::identity(n)).norm() / (2.0 * n * n * n * eps<double>));
      }
      return worst;
    };
    std::vector<std::future<double>> ratios(8);
    for (std::size_t i = 0; i < ratios.size(); ++i)
      ratios[i] = std::async(std::launch::async, work, static_cast<int>(i));
    go.set_value();
    for (auto& ratio : ratios) CHECK(ratio.get() < ratio_limit);
  }
}

TEST_CASE("owners outlive their context, static ones included", "[context]") {
  static std::optional<myriad::Lu<double>> destroyed_at_exit;
  std::optional<myriad::Context> ctx = new_context();
  const auto a = upload<double>(*ctx, {small_matrix()});
  destroyed_at_exit.emplace(a, backend());
  ctx.reset();
  CHECK(is_close<double>(download(myriad::matmul(a, destroyed_at_exit->inverse(backend()), backend()))[0],
                         Dense::identity(3)));
}

TEST_CASE("the caller's current device is left as it was", "[context]") {
  int devices = 0;
  if (!context().is_gpu() || cudaGetDeviceCount(&devices) != cudaSuccess) return;
  const int last = devices - 1;
  const myriad::detail::DeviceScope scope(last);
  {
    EveryCall<double> calls(context(), 130);
    calls.run();
    calls.check();
    // Through a raw pointer, so that it is the runtime that says where the memory is.
    const auto a = upload<double>({small_matrix()});
    CHECK(myriad::det(context(), BatchedView(a.data(), 1, 3, 3), backend()).to_host()[0] == -6);
    if (last != context().device()) {
      CHECK(contains(thrown_by([&] { static_cast<void>(myriad::det(myriad::Context(), a)); }), "memory of GPU 0"));
    }
  }
  int current = -1;
  cudaGetDevice(&current);
  CHECK(current == last);
}

}  // namespace
}  // namespace test
