// Chooses the kernel for a job. Plain C++: whoever includes this defines `launch`.
#pragma once

#include <algorithm>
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

/// Calls `action` with the kernel of the first row of `Table` that suits the job, or else with the general kernel.
template <template <class, class, int, int> class Kernel, const auto& Table, int N, std::size_t Row = 0, class Job,
          class Action>
auto select(const Context& context, const Job& job, Action action) {
  if constexpr (Row == std::size(Table)) {
    return action(GeneralKernel<Job>{job});
  } else if constexpr (N > Table[Row].capacity) {
    return select<Kernel, Table, N, Row + 1>(context, job, action);
  } else {
    constexpr LaunchShape row = Table[Row];
    constexpr int smallest = Row == 0 ? 1 : Table[Row == 0 ? 0 : Row - 1].capacity + 1;
    using Shape = std::conditional_t<row.panel_width == 0, TileShape<row.capacity, row.lanes, row.groups>,
                                     PanelShape<row.capacity, row.groups, row.panel_width, row.home == workspace>>;
    using Chosen = Kernel<Job, Shape, smallest == row.capacity ? smallest : N, row.min_blocks>;
    constexpr std::size_t shared_bytes = sizeof(typename Chosen::Shared);
    Chosen kernel{};
    kernel.job = job;
    if constexpr (N != any_size && shared_bytes <= portable_shared_bytes) {
      return action(kernel);
    } else {
      if (job.n >= smallest && job.n <= row.capacity && shared_bytes <= context.state().shared_memory_limit) {
        return action(kernel);
      }
      return select<Kernel, Table, N, N == any_size ? Row + 1 : std::size(Table)>(context, job, action);
    }
  }
}

template <int N, class S, class Action>
auto select_for(const Context& context, const FactorJob<S>& job, Action action) {
  return select<EliminationKernel, Tuning<S>::factor, N>(context, job, action);
}

template <int N, class S, class Action>
auto select_for(const Context& context, const SolveJob<S>& job, Action action) {
  return select<EliminationKernel, Tuning<S>::factor, N>(context, job, action);
}

template <int N, class S, class Action>
auto select_for(const Context& context, const InverseJob<S>& job, Action action) {
  return select<EliminationKernel, Tuning<S>::invert, N>(context, job, action);
}

template <int N, class S, class Action>
auto select_for(const Context& context, const GetriJob<S>& job, Action action) {
  return select<StagedSubstitutionKernel, Tuning<S>::staged, N>(context, job, action);
}

template <int N, class S, class Action>
auto select_for(const Context& context, const GetrsJob<S>& job, Action action) {
  // A tile costs the same however few of its columns are in use.
  if (job.nrhs > 1 + job.n / 8) return select<StagedSubstitutionKernel, Tuning<S>::staged, N>(context, job, action);
  return select<StreamingGetrsKernel, Tuning<S>::streaming, N>(context, job, action);
}

template <int N, class S, class Action>
auto select_for(const Context&, const GemmJob<S>& job, Action action) {
  return action(GeneralKernel<GemmJob<S>>{job});
}

/// For a kernel that takes workspace: enough blocks to fill the card, as far as the workspace limit allows.
template <class Kernel>
Index blocks_in_turns(const Context& context, const Kernel& kernel) {
  if (kernel.workspace_each() == 0) return kernel.items();
  const Index resident = Index{Kernel::min_blocks} * context.state().multiprocessors;
  return items_in_workspace(smaller(kernel.items(), resident), kernel.workspace_each());
}

template <class Kernel>
std::size_t workspace_bytes([[maybe_unused]] const Context& context, [[maybe_unused]] const Kernel& kernel) {
  if constexpr (Kernel::takes_workspace) {
    return static_cast<std::size_t>(blocks_in_turns(context, kernel)) * kernel.workspace_each();
  } else {
    return 0;
  }
}

template <class Kernel>
void launch_for_items(const Context& context, const Kernel& kernel) {
  if constexpr (Kernel::takes_workspace) {
    const Index blocks = blocks_in_turns(context, kernel);
    const Workspace workspace(context, workspace_bytes(context, kernel));
    launch(context, InTurns<Kernel>{kernel, blocks, workspace.data(), kernel.workspace_each()}, blocks);
  } else {
    launch(context, kernel, kernel.blocks(kernel.items()));
  }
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
    select_for<N>(context, job, [&](const auto& kernel) { launch_for_items(context, kernel); });
  }
}

template <class S>
std::size_t lu_workspace_bytes(const Context& context, Index batch, int n, int nrhs) {
  const auto bytes = [&](auto job) {
    job.batch = batch;
    job.n = n;
    return select_for<any_size>(context, job, [&](const auto& kernel) { return workspace_bytes(context, kernel); });
  };
  GetrsJob<S> getrs{};
  getrs.nrhs = nrhs;
  return std::max({bytes(FactorJob<S>{}), bytes(InverseJob<S>{}), bytes(GetriJob<S>{}), bytes(getrs)});
}

}  // namespace myriad::detail::gpu
