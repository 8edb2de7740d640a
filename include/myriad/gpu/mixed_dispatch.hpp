// Matrices of different sizes: one launch for all the sizes that share a kernel.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "../core/context.hpp"
#include "../core/partial_jobs.hpp"
#include "assignment.hpp"
#include "launch_items.hpp"
#include "padded_dispatch.hpp"
#include "selection.hpp"

namespace myriad::detail::gpu {

/// The matrices of a block have one size. Each team runs `Kernel` on a job that points at its own.
template <class Kernel>
struct MixedKernel {
  static constexpr int block_size = Kernel::block_size;
  static constexpr int min_blocks = Kernel::min_blocks;
  static constexpr bool takes_workspace = Kernel::takes_workspace;
  static constexpr int most_groups = 32;
  using Shared = typename Kernel::Shared;

  Kernel kernel;
  const MixedPlace* places;
  int group_count = 0;
  SizeGroup groups[most_groups]{};
  Index first_block[most_groups + 1]{};

  /// Blocks start in order, so the slowest should be added first.
  void add(SizeGroup group) {
    groups[group_count] = group;
    first_block[group_count + 1] = first_block[group_count] + Kernel::blocks(group.count * kernel.tiles());
    ++group_count;
  }

  [[nodiscard]] MYRIAD_INLINE Index items() const { return first_block[group_count]; }
  static Index blocks(Index items) { return items; }
  static std::size_t workspace_each() { return Kernel::workspace_each(); }

  template <class Threads, class... Workspace>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared, Workspace... workspace) const {
    int found = 0;
    MYRIAD_UNROLL
    for (int step = most_groups / 2; step > 0; step /= 2) {
      if (found + step < group_count && first_block[found + step] <= block) found += step;
    }
    const SizeGroup group = groups[found];
    block -= first_block[found];
    const typename Kernel::Work work(threads.index(), block, group.count * kernel.tiles());
    const Index number = matrix_of(work.index, kernel.tiles());
    Kernel own = kernel;
    own.job = job_at(kernel.job, places[group.first + number], group.n, number);
    own.job.batch = group.count;
    own(threads, block, shared, workspace...);
  }
};

/// Many right-hand sides are too rare in a mixed batch to be worth compiling again.
template <class Kernel, class = void>
inline constexpr bool takes_column_tiles = false;
template <class Kernel>
inline constexpr bool takes_column_tiles<Kernel, std::void_t<typename Kernel::Columns>> = true;

template <class Job>
void enqueue(const Context& context, const MixedJob<Job>& mixed) {
  const std::vector<SizeGroup>& groups = *mixed.groups;
  // The choice of kernel looks at the batch, and small matrices do little to fill the card for large ones.
  Index large = 0;
  for (const SizeGroup& group : groups) large += group.n > largest_small ? group.count : 0;
  const auto select = [&](std::size_t group, auto action) {
    Job job = mixed.job;
    job.n = groups[group].n;
    job.batch = job.n > largest_small ? large : mixed.batch;
    job.a.stride = 1;
    return select_kernel<any_size>(context, job, action);
  };
  for (std::size_t left = groups.size(); left > 0;) {
    select(left - 1, [&]([[maybe_unused]] const auto& kernel) {
      using Kernel = std::decay_t<decltype(kernel)>;
      const auto next_is_alike = [&] {
        return left > 0 &&
               select(left - 1, [](const auto& next) { return std::is_same_v<decltype(next), const Kernel&>; });
      };
      if constexpr (is_stepwise<Kernel> || takes_column_tiles<Kernel>) {
        const SizeGroup last = groups[--left];
        const int n = padded_size(last.n);
        while (next_is_alike() && padded_size(groups[left - 1].n) == n) --left;
        run_padded(context, mixed.job, n, mixed.places + groups[left].first,
                   last.first + last.count - groups[left].first);
      } else {
        MixedKernel<Kernel> together{kernel, mixed.places};
        while (together.group_count < together.most_groups && next_is_alike()) together.add(groups[--left]);
        launch_for_items(context, together);
      }
    });
  }
}

}  // namespace myriad::detail::gpu
