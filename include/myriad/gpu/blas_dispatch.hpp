// Turns products, triangular solves and small condition numbers into launches.
#pragma once

#include "../core/context.hpp"
#include "../core/matrix_jobs.hpp"
#include "../core/workspace.hpp"
#include "elementwise_kernel.hpp"
#include "memory_kernels.hpp"
#include "small_kernels.hpp"
#include "sweeps.hpp"
#include "team_kernels.hpp"

namespace myriad::detail::gpu {

template <class S>
void enqueue(const Context& context, const GemmJob<S>& job) {
  if (job.longest_side() <= largest_staged) return launch_staged<SmallProductKernel>(context, job);
  launch(context, GemmKernel<GemmJob<S>>{job}, job.batch);
}

template <class S>
void enqueue(const Context& context, const TrsmJob<S>& job) {
  // With a thread to each column, a few long ones would leave a block idle, and very many would take many launches.
  const int largest = job.cols <= Sweeps<S>::few_columns ? largest_staged / 2 : largest_staged;
  if (job.n <= largest && job.cols <= 4 * largest_staged) {
    return for_each_piece(job.cols, largest_staged, [&](Index first, Index count) {
      TrsmJob<S> part = job;
      part.cols = static_cast<int>(count);
      part.x = job.x.from(0, first);
      launch_staged<SmallTriangleKernel>(context, part);
    });
  }
  if (job.scales) {
    const Batch<const S> x = job.x.as_const();
    launch_elementwise(context,
                       SumJob<S>{{job.batch, job.n, job.cols, job.x}, {{job.alpha}, x, false}, {{}, x, false}});
  }
  Sweeps<S>(context, job.batch)
      .solve_triangle({job.t, job.conjugate, job.upper, job.unit_diagonal, job.x, job.n, job.cols});
  if (!job.unit_diagonal) launch_teams<warp_size, NoExchange>(context, job, job.batch);
}

template <class S>
void enqueue(const Context& context, const ConditionJob<S>& job) {
  launch_staged<SmallConditionKernel>(context, job);
}

}  // namespace myriad::detail::gpu
