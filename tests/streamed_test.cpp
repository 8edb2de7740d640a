// Batches on the host that pass through contexts in chunks.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <myriad/streamed.cuh>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "support/checks.hpp"

namespace test {
namespace {

using myriad::Context;
using myriad::write_only;

constexpr std::size_t tight_budget = 40000;

myriad::Streaming in_small_chunks(const Context& on = context()) {
  myriad::Streaming how(on);
  how.memory_budget = tight_budget;
  return how;
}

const auto invert = [](const Context& on, auto a, auto inverse, auto info) {
  myriad::inverse(on, a, inverse, info, backend());
};

/// Many chunks on any path, and work that marks each matrix by copying its first element.
struct Marked {
  static constexpr Index batch = 1500;
  static constexpr Index n = 64;

  Marked() {
    for (Index k = 0; k < batch; ++k) values[static_cast<std::size_t>(k * n * n)] = static_cast<float>(k + 1);
  }

  template <class Also>
  Index run(const myriad::Streaming& how, Also also) {
    const auto work = [&](const Context& on, auto a, auto mark) {
      also(on);
      myriad::copy(on, a.block(0, 0, 1, 1), BatchedView(mark.data(), mark.size(), 1, 1));
    };
    return myriad::stream_through(how, work, BatchedView<const float>(values.data(), batch, n, n), marks);
  }

  [[nodiscard]] bool has_only_first(Index done) const {
    std::vector<float> expected(batch, 0);
    std::iota(expected.begin(), expected.begin() + done, 1.0F);
    return marks == expected;
  }

  std::vector<float> values = std::vector<float>(batch * n * n);
  std::vector<float> marks = std::vector<float>(batch);
};

TEST_EACH_TYPE("a streamed inverse is right in every chunk, and reports a singular matrix in its place", "[streamed]") {
  constexpr int batch = 101;
  constexpr int n = 5;
  Engine engine(1);
  Matrices matrices = tame_matrices(precision<TestType>, batch, n, engine);
  if (!has_cublas_faults()) matrices[77] = Dense(n, n);
  const Context pinned = Context::host(context().is_gpu() ? myriad::pinned_allocator() : myriad::Allocator{});
  const auto a = upload<TestType>(pinned, matrices);
  BatchedMatrix<TestType> inverse(pinned, batch, n, n);
  std::vector<int> info(batch, -1);

  CHECK(myriad::stream_through(in_small_chunks(), invert, a, write_only(inverse), write_only(info)) == batch);
  CHECK(download(a) == matrices);
  const Matrices inverses = download(inverse);
  for (std::size_t k = 0; k < batch; ++k) {
    const bool singular = matrices[k] == Dense(n, n);
    CHECK(info[k] == (singular ? 1 : 0));
    CHECK((singular ? inverses[k].all_nan()
                    : inverse_ratio(precision<TestType>, matrices[k], inverses[k]) < ratio_limit));
  }
}

TEST_CASE("streaming keeps the gaps of padded, row-major and pointed-to matrices", "[streamed]") {
  constexpr int batch = 300;
  std::vector<double> memory(batch * 16);
  std::vector<double*> reversed;
  for (int k = batch - 1; k >= 0; --k) reversed.push_back(memory.data() + k * 16);
  for (const auto& view : {BatchedView<double>(memory.data(), batch, 3, 2, 4, 16),
                           BatchedView<double>(memory.data(), batch, 2, 3, 4, 16, Layout::row_major),
                           BatchedView<double>(reversed.data(), batch, 3, 2, 4)}) {
    std::iota(memory.begin(), memory.end(), 1);
    std::vector<double> expected = memory;
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] *= i % 4 < 3 && i % 16 < 8 ? 3 : 1;
    const auto triple = [](const Context& on, auto a) { myriad::geam(on, Op::none, Op::none, 2, a, 1, a, a); };
    myriad::Streaming how(context());
    how.memory_budget = 8000;
    myriad::stream_through(how, triple, view);
    CHECK(memory == expected);
  }
}

TEST_CASE("one set of factors serves every streamed right-hand side", "[streamed]") {
  constexpr int batch = 2000;
  const myriad::Lu lu(upload<double>(Context::host(), {small_matrix()}));
  Matrices sides;
  for (int k = 1; k <= batch; ++k) sides.push_back(k * 1.0 * Dense{{7}, {3}, {8}});
  auto b = upload<double>(Context::host(), sides);
  const auto solve = [](const Context& on, auto factors, auto pivots, auto x) {
    myriad::getrs(on, Op::none, factors, pivots, x, backend());
  };
  myriad::stream_through(in_small_chunks(), solve, lu.factors(), myriad::whole(lu.pivots()), b);
  const Matrices x = download(b);
  for (int k = 1; k <= batch; ++k)
    CHECK(is_close<double>(x[static_cast<std::size_t>(k - 1)], k * 1.0 * Dense{{1}, {2}, {3}}));
}

TEST_CASE("streaming stays within its memory budget, workspace included", "[streamed]") {
  if (!context().is_gpu()) return;
  constexpr int n = 130;
  constexpr int batch = 9;
  constexpr std::size_t budget = 4 * 2 * 2 * (n * n + 200) * sizeof(float);
  const Context pool = new_context();
  std::atomic<std::size_t> held = 0;
  std::atomic<std::size_t> most = 0;
  myriad::Streaming how(new_context({[&](std::size_t bytes, cudaStream_t) {
                                       most = std::max<std::size_t>(most, held += bytes);
                                       return pool.state().memory.allocate(bytes);
                                     },
                                     [&](void* memory, std::size_t bytes, cudaStream_t) {
                                       held -= bytes;
                                       pool.state().memory.deallocate(memory, bytes);
                                     }}));
  how.memory_budget = budget;
  BatchedMatrix<float> a(Context::host(), batch, n, n);
  a.set_identity();
  std::vector<float> det(batch);
  const auto work = [](const Context& on, auto matrices, auto values) { myriad::det(on, matrices, values, backend()); };
  myriad::stream_through(how, work, std::as_const(a), write_only(det));
  CHECK(det == std::vector<float>(batch, 1));
  CHECK(most > budget / 4);
  CHECK(most <= budget);

  how.memory_budget = 1000;
  CHECK_REFUSED(myriad::stream_through(how, work, a, det),
                "stream_through: the memory budget is 1000 bytes, expected at least 136192 for one matrix and its "
                "workspace");
}

TEST_CASE("chunks of large matrices grow to fill the card, but stay many enough to overlap", "[streamed]") {
  if (!context().is_gpu()) return;
  const BatchedMatrix<float> a(Context::host(), 64, 512, 512);
  const auto largest_chunk = [&](int multiprocessors) {
    Index largest = 0;
    const auto note = [&](const Context&, auto chunk) { largest = std::max(largest, chunk.batch()); };
    myriad::stream_through(card_of(multiprocessors), note, a);
    return largest;
  };
  CHECK(largest_chunk(1) == 4);
  CHECK(largest_chunk(6) == 6);
  CHECK(largest_chunk(132) == 8);
}

TEST_CASE("progress rises to the whole batch, and cancelling leaves the later matrices untouched", "[streamed]") {
  Marked marked;
  myriad::Streaming how(context());
  std::vector<Index> reports;
  const bool cancels = GENERATE(false, true);
  how.progress = [&](Index done) {
    reports.push_back(done);
    return !cancels;
  };
  const Index done = marked.run(how, [](const Context&) {});
  CHECK(marked.has_only_first(done));
  if (cancels) {
    REQUIRE(reports.size() == 1);
    CHECK((reports[0] <= done && done < Marked::batch));
  } else {
    REQUIRE(reports.size() > 4);
    CHECK(std::ranges::adjacent_find(reports, std::greater_equal()) == reports.end());
    CHECK((reports.back() == Marked::batch && done == Marked::batch));
  }
}

TEST_CASE("several contexts share the chunks", "[streamed]") {
  const Context other = is_emulated() ? Context::gpu(1) : new_context();
  const myriad::Streaming how({new_context(), other, Context::host()});
  Marked marked;
  std::mutex mutex;
  std::condition_variable arrived;
  std::set<const void*> seen;
  // Each waits for another context's work, so that no quick one can take every chunk.
  CHECK(marked.run(how, [&](const Context& on) {
    std::unique_lock lock(mutex);
    seen.insert(&on.state());
    arrived.notify_all();
    arrived.wait(lock, [&] { return seen.size() > 1; });
  }) == Marked::batch);
  CHECK(marked.has_only_first(Marked::batch));
}

TEST_CASE("what streamed work or its progress throws reaches the caller", "[streamed]") {
  Marked marked;
  myriad::Streaming how(context());
  const auto give_up = [](const auto&) -> bool { throw std::runtime_error("given up"); };
  CHECK(thrown_by<std::runtime_error>([&] { marked.run(how, give_up); }) == "given up");
  CHECK(marked.has_only_first(0));
  how.progress = give_up;
  CHECK(thrown_by<std::runtime_error>([&] { marked.run(how, [](const Context&) {}); }) == "given up");
}

TEST_CASE("streaming refuses operands that do not fit together, and has nothing to do for none", "[streamed]") {
  BatchedMatrix<double> a(Context::host(), 4, 2, 2);
  BatchedMatrix<double> b(Context::host(), 3, 2, 2);
  std::vector<int> info(5);
  const auto never = [](const auto&...) { throw std::logic_error("called"); };
  CHECK(contains(thrown_by([&] { myriad::stream_through(context(), never, a, b); }), "has a batch of"));
  CHECK_REFUSED(myriad::stream_through(context(), never, a, info),
                "stream_through: operand 2 has 5 elements, expected the same number for each of 4 matrices; or mark "
                "it whole()");
  CHECK_REFUSED(myriad::stream_through(context(), never, a, a), "stream_through: operand 2 overlaps operand 1");
  CHECK_REFUSED(myriad::stream_through(std::vector<Context>(), never, a),
                "stream_through: there are no contexts, expected at least 1");
  CHECK(myriad::stream_through(context(), never, a.slice(0, 0)) == 0);
  if (!context().is_gpu()) return;
  BatchedMatrix<double> on_gpu(context(), 4, 2, 2);
  CHECK(contains(thrown_by([&] { myriad::stream_through(context(), never, on_gpu); }),
                 "operand 1 is in the memory of GPU"));
}

}  // namespace
}  // namespace test
