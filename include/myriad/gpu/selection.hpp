// Chooses the kernel for a job.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "column_tile_kernels.hpp"
#include "elimination_kernels.hpp"
#include "stepwise.hpp"
#include "substitution_kernels.hpp"
#include "thread_kernel.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

/// A kernel that streams the factors gives a matrix one warp at most.
inline bool is_too_few_to_stream(const Context& context, Index batch) {
  return batch < Index{4} * context.state().multiprocessors;
}

/// Whether steps that spread over the card beat a kernel that gives each matrix one block or one warp.
template <class Job>
bool is_few_and_large(const Context& context, const Job& job) {
  if (job.n <= largest_small) return false;
  if constexpr (is_job<GetrsJob, Job>) {
    return is_too_few_to_stream(context, job.batch);
  } else {
    // The pivots come no faster in steps, so only the updates of the larger matrices gain.
    return job.batch < Index{context.state().multiprocessors} * (job.n - 192) / 512;
  }
}

/// A large solve is quicker as getrf and getrs.
template <const auto& Table, std::size_t Row, class Job>
constexpr bool has_row() {
  return Row < std::size(Table) && !(is_job<SolveJob, Job> && Table[Row].capacity > largest_small);
}

/// Calls `action` with the kernel of the first row of `Table` that holds the job, or else with `Stepwise`.
template <template <class, class, int, int> class Kernel, const auto& Table, int N, std::size_t Row = 0, class Job,
          class Action>
auto select_row(const Context& context, const Job& job, Action action) {
  if constexpr (!has_row<Table, Row, Job>()) {
    return action(Stepwise{});
  } else if constexpr (N > Table[Row].capacity) {
    return select_row<Kernel, Table, N, Row + 1>(context, job, action);
  } else {
    constexpr LaunchShape row = Table[Row];
    using Shape = std::conditional_t<
        row.panel_width == 0, TileShape<row.capacity, row.lanes, row.groups>,
        PanelShape<row.capacity, row.groups, row.panel_width, row.slab != 0 ? row.slab : row.capacity>>;
    using Chosen = Kernel<Job, Shape, N, row.min_blocks>;
    constexpr std::size_t shared_bytes = sizeof(typename Chosen::Shared);
    Chosen kernel{};
    kernel.job = job;
    if constexpr (N != any_size && N <= largest_small && shared_bytes <= portable_shared_bytes) {
      return action(kernel);
    } else {
      const bool fits = job.n <= row.capacity && shared_bytes <= context.state().shared_memory_limit;
      if (fits && !is_few_and_large(context, job)) return action(kernel);
      if (N != any_size || job.n <= row.capacity) return action(Stepwise{});
      return select_row<Kernel, Table, N, N == any_size ? Row + 1 : std::size(Table)>(context, job, action);
    }
  }
}

/// A batch that leaves the card nearly empty gets a whole warp for each matrix. All tile shapes give the same bits.
template <const auto& Table, int N, class Job, class Action>
auto select_elimination(const Context& context, const Job& job, Action action) {
  if constexpr (N == any_size) {
    constexpr Index warps_on_multiprocessor = 8;
    constexpr const auto& sparse = Tuning<typename Job::Scalar>::sparse;
    if (job.n <= largest_in<sparse> && job.batch <= warps_on_multiprocessor * context.state().multiprocessors) {
      return select_row<EliminationKernel, sparse, N>(context, job, action);
    }
  }
  return select_row<EliminationKernel, Table, N>(context, job, action);
}

template <int N, class Job, class Action>
auto select_team_kernel(const Context& context, const Job& job, Action action) {
  using Tables = Tuning<typename Job::Scalar>;
  if constexpr (is_job<FactorJob, Job>) {
    return select_elimination<Tables::factor, N>(context, job, action);
  } else if constexpr (is_job<SolveJob, Job>) {
    const bool broadcast = job.a.stride == 0 && job.batch > 1 && job.nrhs > 0;
    if (job.nrhs > few_right_sides || broadcast) return action(Stepwise{});
    return select_elimination<Tables::factor, N>(context, job, action);
  } else if constexpr (is_job<InverseJob, Job>) {
    return select_elimination<Tables::invert, N>(context, job, action);
  } else {
    if constexpr (is_job<GetrsJob, Job>) {
      if (job.nrhs == 1) return select_row<OneColumnKernel, Tables::streaming, N>(context, job, action);
      // A tile costs much the same however few of its columns are in use.
      if (job.nrhs <= few_right_sides + job.n / 8) {
        return select_row<FewColumnsKernel, Tables::streaming, N>(context, job, action);
      }
    }
    if constexpr (is_masked<Job>) {
      // So many right-hand sides are too rare with a mask to be worth compiling again.
      return action(Stepwise{});
    } else {
      return select_row<StagedSubstitutionKernel, Tables::staged, N>(context, job, action);
    }
  }
}

/// Calls `action` with the kernel for a job of the LU family.
template <int N, class Job, class Action>
auto select_kernel(const Context& context, const Job& job, Action action) {
  constexpr const auto& alone = Tuning<typename Job::Scalar>::alone;
  if constexpr (N == any_size) {
    if (job.n <= largest_in<alone>) return select_row<ThreadKernel, alone, N>(context, job, action);
  }
  if constexpr (N != any_size && N <= largest_in<alone>) {
    return select_row<ThreadKernel, alone, N>(context, job, action);
  } else {
    return select_team_kernel<N>(context, job, action);
  }
}

}  // namespace myriad::detail::gpu
