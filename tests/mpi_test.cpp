// Every rank runs every test.
#include <cstdint>
#include <cstdlib>
#include <myriad/mpi.cuh>
#include <numeric>
#include <stdexcept>

#include "support/checks.hpp"

namespace test {
namespace {

using myriad::mpi::RankFailed;
using myriad::mpi::Split;

struct World {
  World() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &ranks);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() { MPI_Finalize(); }

  [[nodiscard]] int last() const { return ranks - 1; }
  [[nodiscard]] Split split(Index batch) const { return {communicator, context(), batch}; }

  /// What a rank hears of a failure on the last.
  [[nodiscard]] std::string heard(const std::string& message) const {
    return rank == last() ? message : "myriad: rank " + std::to_string(last()) + " failed: " + message;
  }

  MPI_Comm communicator = MPI_COMM_WORLD;
  int rank = 0, ranks = 0;
};

const World& world() {
  static const World only;
  return only;
}

TEST_CASE("a rank takes a GPU if its machine has one") {
  CHECK(myriad::mpi::context_for_rank(world().communicator).is_gpu() == myriad::Context::automatic().is_gpu());
}

TEST_CASE("shares are consecutive and as even as they can be, and failures have global indices") {
  const Index batch = GENERATE(as<Index>(), 0, 1, 2, 7, (Index{1} << 33U) + 1);
  const Split split = world().split(batch);
  CHECK((split.first(0) == 0 && split.first(world().last()) + split.count(world().last()) == batch));
  CHECK((split.count(0) - split.count() == 0 || split.count(0) - split.count() == 1));

  const myriad::Failures none = split.failures(myriad::Failures{0, -1});
  CHECK((none.count == 0 && none.first == -1));
  const myriad::Failures all = split.failures(myriad::Failures{split.count(), 0});
  CHECK((all.count == batch && all.first == (batch > 0 ? 0 : -1)));
  if (batch == 0) return;
  const bool has_the_end = split.count() > 0 && split.first() + split.count() == batch;
  const myriad::Failures end = split.failures(myriad::Failures{has_the_end ? 1 : 0, split.count() - 1});
  CHECK((end.count == 1 && end.first == batch - 1));
}

TEST_EACH_TYPE("scattered matrices are inverted and gathered, at any root and with idle ranks", "") {
  const int batch = GENERATE(1, 2, 11);
  const int root = GENERATE_COPY(0, world().last());
  Engine engine(1);
  Matrices matrices = tame_matrices(precision<TestType>, batch, 4, engine);
  matrices.back() = Dense(4, 4);
  const Split split = world().split(batch);
  BatchedMatrix<TestType> share(context(), split.count(), 4, 4);
  std::vector<TestType> all = world().rank == root ? flatten<TestType>(matrices) : std::vector<TestType>();
  std::vector<int> all_info(all.size() / 16, -1);

  split.scatter(all, share, root, Layout::row_major);
  if (split.count() > 0) CHECK(download(share)[0] == matrices[static_cast<std::size_t>(split.first())].transposed());
  const auto [inverse, info] = myriad::inverse(share);
  split.gather(inverse, all, root, Layout::row_major);
  split.gather(info, all_info, root);
  const myriad::Failures failures = split.failures(info);
  CHECK((failures.count == 1 && failures.first == batch - 1));
  if (world().rank != root) return;
  const Matrices inverses = download(myriad::Context::host(), BatchedView(all.data(), batch, 4, 4));
  for (std::size_t k = 0; k + 1 < matrices.size(); ++k) {
    CHECK((all_info[k] == 0 && inverse_ratio(precision<TestType>, matrices[k], inverses[k]) < ratio_limit));
  }
  CHECK((all_info.back() == 1 && inverses.back().all_nan()));
}

TEST_CASE("an error on one rank is thrown on all, and they can go on") {
  const bool guilty = world().rank == world().last();
  const auto on_all = [](auto action) { return thrown_by<std::exception>(action); };
  const auto body = [&] { return guilty ? throw std::runtime_error("out of luck") : 0; };
  CHECK(on_all([&] { myriad::mpi::together(world().communicator, body); }) == world().heard("out of luck"));
  if (guilty) CHECK_THROWS_AS(myriad::mpi::together(world().communicator, body), std::runtime_error);
  if (!guilty) CHECK_THROWS_AS(myriad::mpi::together(world().communicator, body), RankFailed);

  const Split split = world().split(6);
  const std::string own = std::to_string(split.count());
  std::vector<double> all(6 * 4, 5);
  BatchedMatrix<double> share(context(), split.count(), 2, 2);
  CHECK(on_all([&] { split.scatter(all, share.slice(0, guilty ? 1 : split.count())); }) ==
        world().heard("myriad: scatter: the share has a batch of 1, expected " + own));
  CHECK(on_all([&] { split.gather(share, std::vector<double>(3), world().last()); }) ==
        world().heard("myriad: gather: values has 3 elements, expected 24"));
  const myriad::Info info(context(), guilty ? 1 : split.count());
  CHECK(on_all([&] { return split.failures(info); }) ==
        world().heard("myriad: failures: info has 1 elements, expected " + own));
  CHECK(contains(on_all([&] { split.scatter(all, share, world().ranks); }), "scatter: the root is"));
  CHECK_REFUSED(world().split(-1), "Split: the batch is -1, expected at least 0");
  if (world().ranks > 1) {
    CHECK_REFUSED(world().split(guilty ? 5 : 6), "Split: the batch is 5 on one rank and 6 on another");
    CHECK_REFUSED(split.scatter(all, share.block(0, 0, 2, guilty ? 1 : 2)),
                  "scatter: the number of elements to a matrix is 2 on one rank and 4 on another");
  }
  split.scatter(all, share);
  CHECK(share.to_host() == std::vector<double>(static_cast<std::size_t>(share.size()), 5));
}

TEST_CASE("more than 2^31 items are scattered and gathered", "[large]") {
  constexpr Index batch = (Index{1} << 31U) + 1001;
  const auto item = [](Index k) { return static_cast<std::uint8_t>(k % 251); };
  const bool is_root = world().rank == 0;
  const Split split = world().split(batch);
  std::vector<std::uint8_t> all(is_root ? batch : 0);
  for (std::size_t k = 0; k < all.size(); ++k) all[k] = item(static_cast<Index>(k));
  Array<std::uint8_t> share(context(), split.count());

  split.scatter(all, share);
  CHECK(share.to_host().back() == item(split.first() + split.count() - 1));
  std::ranges::fill(all, 0);
  split.gather(share, all);
  Index k = 0;
  CHECK(std::ranges::all_of(all, [&](std::uint8_t value) { return value == item(k++); }));
}

}  // namespace
}  // namespace test
