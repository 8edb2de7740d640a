// Chooses the kernel for a job. Plain C++: whoever includes this defines `launch`.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "../core/workspace.hpp"
#include "elimination_kernels.hpp"
#include "memory_kernels.hpp"
#include "run.hpp"
#include "substitution_kernels.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

/// Runs `kernel(threads, block, shared)` in `blocks` blocks, on the context's stream.
template <class Kernel>
void launch(const Context& context, const Kernel& kernel, Index blocks);

/// What a block can have on every supported card.
inline constexpr std::size_t portable_shared_bytes = std::size_t{64} << 10U;

/// Calls `tiled` with the kernel of the first row of `Table` that suits the job, or else `otherwise`.
template <template <class, class, int, int> class Kernel, const auto& Table, int N, std::size_t Row = 0, class Job,
          class Tiled, class Otherwise>
auto select(const Context& context, const Job& job, Tiled tiled, Otherwise otherwise) {
  if constexpr (Row == std::size(Table)) {
    return otherwise();
  } else if constexpr (N > Table[Row].capacity) {
    return select<Kernel, Table, N, Row + 1>(context, job, tiled, otherwise);
  } else {
    constexpr LaunchShape row = Table[Row];
    constexpr int smallest = Row == 0 ? 1 : Table[Row == 0 ? 0 : Row - 1].capacity + 1;
    using Shape = std::conditional_t<row.panel_width == 0, TileShape<row.capacity, row.lanes, row.groups>,
                                     PanelShape<row.capacity, row.groups, row.panel_width>>;
    using Chosen = Kernel<Job, Shape, smallest == row.capacity ? smallest : N, row.min_blocks>;
    constexpr std::size_t shared_bytes = sizeof(typename Chosen::Shared);
    if constexpr (N != any_size && shared_bytes <= portable_shared_bytes) {
      return tiled(Chosen{{}, job});
    } else {
      if (job.n >= smallest && job.n <= row.capacity && shared_bytes <= context.state().shared_memory_limit) {
        return tiled(Chosen{{}, job});
      }
      if constexpr (N != any_size) {
        return otherwise();
      } else {
        return select<Kernel, Table, N, Row + 1>(context, job, tiled, otherwise);
      }
    }
  }
}

template <int N, class S, class... Actions>
auto select_for(const Context& context, const FactorJob<S>& job, Actions... actions) {
  return select<EliminationKernel, Tuning<S>::factor, N>(context, job, actions...);
}

template <int N, class S, class... Actions>
auto select_for(const Context& context, const SolveJob<S>& job, Actions... actions) {
  return select<EliminationKernel, Tuning<S>::factor, N>(context, job, actions...);
}

template <int N, class S, class... Actions>
auto select_for(const Context& context, const InverseJob<S>& job, Actions... actions) {
  return select<EliminationKernel, Tuning<S>::invert, N>(context, job, actions...);
}

template <int N, class S, class... Actions>
auto select_for(const Context& context, const GetriJob<S>& job, Actions... actions) {
  return select<StagedSubstitutionKernel, Tuning<S>::staged, N>(context, job, actions...);
}

template <int N, class S, class... Actions>
auto select_for(const Context& context, const GetrsJob<S>& job, Actions... actions) {
  // A tile costs the same however few of its columns are in use.
  if (job.nrhs > 1 + job.n / 8) return select<StagedSubstitutionKernel, Tuning<S>::staged, N>(context, job, actions...);
  return select<StreamingGetrsKernel, Tuning<S>::streaming, N>(context, job, actions...);
}

template <int N, class S, class Tiled, class Otherwise>
auto select_for(const Context&, const GemmJob<S>&, Tiled, Otherwise otherwise) {
  return otherwise();
}

/// Enough blocks to fill the card, as far as the workspace limit allows.
inline Index general_blocks(const Context& context, Index batch, std::size_t scratch_each) {
  constexpr Index blocks_per_multiprocessor = 4;
  if (scratch_each == 0) return batch;
  return items_in_workspace(smaller(batch, blocks_per_multiprocessor * context.state().multiprocessors), scratch_each);
}

template <class Job>
inline constexpr bool is_diagonal_job = false;
template <class S>
inline constexpr bool is_diagonal_job<DiagonalJob<S>> = true;

template <int Lanes, class S>
void launch_diagonal(const Context& context, const DiagonalJob<S>& job) {
  launch(context, DiagonalKernel<S, Lanes>{{}, job}, Packing<Lanes>::blocks(job.batch));
}

template <int N, class Job>
void run(const Context& context, const Job& job) {
  if constexpr (is_elementwise<Job>) {
    launch(context, ElementwiseKernel<Job>{{}, job}, FlatKernel::blocks(element_order(job).size()));
  } else if constexpr (std::is_same_v<Job, CountFailuresJob>) {
    launch(context, CountFailuresKernel{{}, job}, FlatKernel::blocks(job.batch));
  } else if constexpr (is_diagonal_job<Job>) {
    job.n <= warp_size ? launch_diagonal<4>(context, job) : launch_diagonal<warp_size>(context, job);
  } else {
    // The second lambda is generic so that the general kernel is compiled only if it can be reached.
    select_for<N>(
        context, job, [&](const auto& kernel) { launch(context, kernel, kernel.blocks(kernel.items())); },
        [&](auto... none) {
          const std::size_t scratch_each = scratch_bytes(job, none...);
          const Index blocks = general_blocks(context, job.batch, scratch_each);
          const Workspace workspace(context, static_cast<std::size_t>(blocks) * scratch_each);
          launch(context, GeneralKernel<Job>{job, blocks, workspace.data(), scratch_each}, blocks, none...);
        });
  }
}

template <class S>
std::size_t lu_workspace_bytes(const Context& context, Index batch, int n) {
  const auto is_tiled = [&](auto job) {
    job.n = n;
    return select_for<any_size>(context, job, [](const auto&) { return true; }, [] { return false; });
  };
  if (is_tiled(FactorJob<S>{}) && is_tiled(InverseJob<S>{}) && is_tiled(GetriJob<S>{})) return 0;
  const std::size_t scratch_each = factor_scratch_bytes<S>(n);
  return static_cast<std::size_t>(general_blocks(context, batch, scratch_each)) * scratch_each;
}

}  // namespace myriad::detail::gpu
