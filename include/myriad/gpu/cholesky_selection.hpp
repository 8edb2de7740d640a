// Chooses the kernel for a job on positive definite matrices, if one will do.
#pragma once

#include <cstddef>

#include "../core/cholesky_jobs.hpp"
#include "../core/context.hpp"
#include "cholesky_kernel.hpp"
#include "selection.hpp"
#include "team_kernels.hpp"
#include "tuning.hpp"

namespace myriad::detail::gpu {

template <class S>
void enqueue(const Context& context, const RootsJob<S>& job) {
  job.n <= warp_size ? launch_teams<4, NoExchange>(context, job, job.batch)
                     : launch_teams<warp_size, NoExchange>(context, job, job.batch);
}

/// Enqueues the kernel of the first row from `Row` on that holds the job, if there is one.
template <template <class, class, int, int> class Kernel, const auto& Table, int N, std::size_t Row = 0, class Job>
[[nodiscard]] bool try_row(const Context& context, const Job& job) {
  return select_row<Kernel, Table, N, Row>(context, job, [&]([[maybe_unused]] const auto& kernel) {
    if constexpr (!is_stepwise<decltype(kernel)>) launch(context, kernel, kernel.blocks(job.batch));
    return !is_stepwise<decltype(kernel)>;
  });
}

/// It saves shared memory, and so gains only where matrices compete for that.
template <int N, class S>
[[nodiscard]] bool try_streaming(const Context& context, const PotrsJob<S>& job) {
  constexpr std::size_t first = row_holding(Tuning<S>::streaming, largest_cholesky_tile<S> + 1);
  if (!job.factored || job.nrhs != 1 || is_too_few_to_stream(context, job.batch)) return false;
  if (!try_row<StreamingPotrsKernel, Tuning<S>::streaming, N, first>(context, job)) return false;
  if (job.info != nullptr) enqueue(context, RootsJob<S>{job});
  return true;
}

template <int N, class S>
[[nodiscard]] bool try_panels(const Context& context, const PotrsJob<S>& job) {
  return (job.factored || job.n <= Tuning<S>::largest_fused_solve) && job.nrhs <= most_sides_for_panels &&
         try_row<StagedPotrsKernel, Tuning<S>::cholesky_panels, N>(context, job);
}

/// Whether a promised size has kernels that fit on every card, so that no others need be compiled.
template <int N, class S>
inline constexpr bool is_tile = N != any_size && N <= largest_cholesky_tile<S>;

// Each `try_directly` enqueues the job, if there are kernels that do it without steps or workspace.

template <int N, class S>
[[nodiscard]] bool try_directly(const Context& context, const PotrfJob<S>& job) {
  return !job.factored && try_row<TriangleKernel, Tuning<S>::potrf, N>(context, job);
}

template <int N, class S>
[[nodiscard]] bool try_directly(const Context& context, PotriJob<S> job) {
  if (!job.factored && job.n > largest_fused_inverse<S>) {
    if (!try_directly<N>(context, PotrfJob<S>{{job.batch, job.n, job.a, false}, job.inverse})) return false;
    job.a = job.inverse.as_const();
    job.factored = true;
  }
  return try_row<TriangleKernel, Tuning<S>::potrf, N>(context, job);
}

template <int N, class S>
[[nodiscard]] bool try_directly(const Context& context, const PotrsJob<S>& job) {
  if constexpr (!is_tile<N, S>) {
    if (job.n > largest_cholesky_tile<S>) return try_streaming<N>(context, job) || try_panels<N>(context, job);
  }
  return job.nrhs <= most_sides_for_tiles && try_row<StagedPotrsKernel, Tuning<S>::cholesky, N>(context, job);
}

}  // namespace myriad::detail::gpu
