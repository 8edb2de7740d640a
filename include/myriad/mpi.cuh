// One batch on the ranks of an MPI communicator. myriad.cuh does not include this header, and its user links MPI.
//
// Calls are collective unless they only give sizes, and an error on one rank is thrown on all. Data passes through the
// host, so MPI need not know about GPUs.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "copy.cuh"
#include "detail/host_operand.hpp"
#include "detail/ranks.hpp"
#include "info.cuh"

namespace myriad::mpi {

using detail::RankFailed;

/// Runs `body` on each rank. If it throws on any, it throws on all: what was thrown there, and `RankFailed` elsewhere.
/// The body must make no collective call.
template <class Body>
void together(MPI_Comm communicator, Body body) {
  detail::Ranks ranks(communicator);
  ranks.attempt(body);
  ranks.agree();
}

/// The ranks of each machine take its GPUs in turn, and make theirs the current device. A machine with none works on
/// the host.
[[nodiscard]] inline Context context_for_rank(MPI_Comm communicator) {
  const int neighbours_before = detail::Ranks(communicator).rank_on_machine();
  std::optional<Context> context;
  together(communicator, [&] {
    context = detail::has_gpu() ? Context::gpu(neighbours_before % detail::count_gpus()) : Context::host();
    if (context->is_gpu()) detail::check_cuda(cudaSetDevice(context->device()), "choosing the rank's GPU");
  });
  return *context;
}

/// Gives each rank consecutive matrices of a batch. The first ranks have one more than the others, who may have none.
class Split {
 public:
  /// The communicator must outlive it.
  Split(MPI_Comm communicator, const Context& context, Index batch)
      : communicator_(communicator), context_(context), batch_(batch) {
    const detail::Ranks ranks(communicator);
    rank_ = ranks.rank();
    ranks_ = ranks.size();
    ranks.require_same("Split", "batch", batch);
    if (batch < 0) detail::fail("Split: the batch is ", batch, ", expected at least 0");
  }

  [[nodiscard]] Index batch() const noexcept { return batch_; }
  /// This rank's share, or another's.
  [[nodiscard]] Index first() const noexcept { return first(rank_); }
  [[nodiscard]] Index count() const noexcept { return count(rank_); }
  [[nodiscard]] Index first(int rank) const noexcept {
    return batch_ / ranks_ * rank + detail::smaller<Index>(rank, batch_ % ranks_);
  }
  [[nodiscard]] Index count(int rank) const noexcept { return first(rank + 1) - first(rank); }

  /// From a contiguous host range on the root, to each rank's matrices or array. Other ranks' ranges are ignored.
  template <class Range, class Share>
  void scatter(const Range& all, Share&& share, int root = 0, Layout layout = Layout::column_major) const {
    const auto to = detail::as_streamed(std::forward<Share>(share));
    static_assert(decltype(to)::is_writable, "myriad: this call writes to an argument that is const");
    exchange("scatter", all, to.view, root, layout, std::true_type{});
  }

  /// The reverse.
  template <class Share, class Range>
  void gather(const Share& share, Range&& all, int root = 0, Layout layout = Layout::column_major) const {
    static_assert(!std::is_const_v<std::remove_pointer_t<decltype(std::data(all))>>,
                  "myriad: this call writes to a const range");
    exchange("gather", all, detail::as_streamed(share).view, root, layout, std::false_type{});
  }

  /// How many matrices of the whole batch failed, and the index in it of the first. Waits.
  [[nodiscard]] Failures failures(ArrayView<const int> info) const {
    Failures own{};
    together(communicator_, [&] {
      if (info.size() != count()) detail::fail("failures: info has ", info.size(), " elements, expected ", count());
      own = count_failures(context_, info).get();
    });
    return failures(own);
  }

  /// The same from each rank's own summary.
  [[nodiscard]] Failures failures(Failures own) const {
    const detail::Ranks ranks(communicator_);
    const Index failed = ranks.reduce(own.count, MPI_SUM);
    const Index earliest = ranks.reduce(own.count > 0 ? first() + own.first : batch_, MPI_MIN);
    return {failed, failed > 0 ? earliest : -1};
  }

 private:
  /// A rank holds this much of its share on the host at a time, or else one matrix.
  static constexpr std::size_t piece_bytes = std::size_t{64} << 20U;

  /// Checks a share, and returns the elements that it has for each matrix; 0 if it cannot tell.
  template <class View>
  Index checked_share(const char* call, const View& share) const {
    detail::ArgumentChecks checks(context_, call);
    if constexpr (!detail::Streamed<View>::is_array) {
      if (share.batch() != count())
        detail::fail(call, ": the share has a batch of ", share.batch(), ", expected ", count());
    }
    const detail::Geometry shape = detail::Streamed<View>{share}.checked(checks, "the share", count()).view;
    return count() > 0 ? shape.rows * shape.cols : 0;
  }

  /// Copies `matrices` of a share from `first` on, to or from the host.
  template <bool Scatters, class View, class Values>
  void copy_piece(const View& share, Index first, Index matrices, Values values, Layout layout) const {
    if constexpr (detail::Streamed<View>::is_array) {
      const std::size_t bytes = detail::to_size(values.size()) * sizeof(*share.data());
      auto* const part = share.data() + first * (values.size() / matrices);
      if constexpr (Scatters) {
        detail::copy_bytes_and_wait(context_, "scatter", part, values.data(), bytes);
      } else {
        detail::copy_bytes_and_wait(context_, "gather", values.data(), part, bytes);
      }
    } else if constexpr (Scatters) {
      copy_from_host(context_, share.slice(first, matrices), values, layout);
    } else {
      copy_to_host(context_, share.slice(first, matrices), values, layout);
    }
  }

  template <class Range, class View, bool Scatters>
  void exchange(const char* call, Range& all, const View& share, int root, Layout layout,
                std::bool_constant<Scatters>) const {
    using Value = std::remove_const_t<typename detail::Streamed<View>::Value>;
    detail::Ranks ranks(communicator_);
    ranks.require_same(call, "root", root);
    if (root < 0 || root >= ranks_) detail::fail(call, ": the root is ", root, ", but there are ", ranks_, " ranks");
    ranks.require_same(call, "size of element", Index{sizeof(Value)});
    Index each = 0;
    ranks.attempt([&] { each = checked_share(call, share); });
    ranks.agree();
    // Rank 0 has matrices if anyone does.
    each = ranks.require_same(call, "number of elements to a matrix", each, count() > 0);
    const Index piece = detail::items_in_workspace(count(0), detail::to_size(each) * sizeof(Value), piece_bytes);
    decltype(std::data(all)) values = nullptr;
    std::vector<Value> staging;
    ranks.attempt([&] {
      if (rank_ == root) values = detail::checked_host_data<Value>(call, all, batch_ * each);
      if (rank_ != root) staging.resize(detail::to_size(detail::smaller(piece, count()) * each));
    });
    ranks.agree();

    // After a failure the messages still go, so that nobody waits for them.
    for (Index done = 0; done < count(0); done += piece) {
      const auto matrices_of = [&](int rank) { return detail::smaller(piece, count(rank) - done); };
      const auto place_of = [&](int rank) {
        return ArrayView(values + (first(rank) + done) * each, matrices_of(rank) * each);
      };
      const auto copy_own = [&](auto on_host) {
        ranks.attempt([&] { copy_piece<Scatters>(share, done, matrices_of(rank_), on_host, layout); });
      };
      if (rank_ == root) {
        for (int rank = 0; rank < ranks_ && matrices_of(rank) > 0; ++rank) {
          if (rank != root) ranks.pass<Scatters>(place_of(rank), rank);
        }
        if (matrices_of(root) > 0) copy_own(place_of(root));
      } else if (matrices_of(rank_) > 0) {
        const ArrayView staged(staging.data(), matrices_of(rank_) * each);
        if (!Scatters) copy_own(staged);
        ranks.pass<!Scatters>(staged, root);
        if (Scatters) copy_own(staged);
      }
    }
    ranks.agree();
  }

  MPI_Comm communicator_;
  Context context_;
  Index batch_;
  int rank_, ranks_;
};

}  // namespace myriad::mpi
