// Jobs with a mask or a shift, where no single kernel takes them: the plain job runs on a copy.
#pragma once

#include "../algorithm/elementwise.hpp"
#include "../core/context.hpp"
#include "../core/partial_jobs.hpp"
#include "../core/temporary.hpp"
#include "elementwise_kernel.hpp"
#include "run.hpp"

namespace myriad::detail::gpu {

template <int N, class S>
void run_masked_in_steps(const Context& context, const ShiftedFactorJob<S>& job) {
  const int n = job.n;
  const auto factor = [&](Index first, Index count, Batch<S> lu, auto* pivots, auto* info) {
    launch_elementwise(context,
                       ShiftJob<S>{{count, n, n, lu}, job.alpha.skip(first), job.beta.skip(first), job.a.skip(first)});
    run<N>(context, FactorJob<S>{{count, n, lu.as_const(), {info}}, lu, pivots});
  };
  if (!job.mask) return factor(0, job.batch, job.factors, job.pivots, job.report.info);
  const Index piece = items_in_temporary(job.batch, n, factor_scratch_bytes<S>(n));
  const Temporary<S> lu(context, piece, n, n);
  const Temporary<int> pivots(context, piece, n);
  const Temporary<int> info(context, piece);
  for_each_piece(job.batch, piece, [&](Index first, Index count) {
    const Mask mask = job.mask.skip(first);
    factor(first, count, lu.batch(), pivots.data(), info.data());
    launch_elementwise(context, CopyJob<S>{{count, n, n, job.factors.skip(first), mask}, lu.input()});
    launch_elementwise(
        context, CopyJob<int>{{count, n, 1, Batch<int>::packed(job.pivots + first * n, n, 1), mask}, pivots.input()});
    launch_elementwise(context, CopyJob<int>{each_of(count, job.report.info + first, mask), info.input()});
  });
}

template <int N, class S>
void run_masked_in_steps(const Context& context, const MaskedGetrsJob<S>& job) {
  const Index piece = items_in_temporary(job.batch, job.n, sizeof(S) * to_size(job.n) * to_size(job.nrhs));
  const Temporary<S> x(context, piece, job.n, job.nrhs);
  for_each_piece(job.batch, piece, [&](Index first, Index count) {
    const FactoredJob<S> lu{{count, job.n, job.a.skip(first), {}}, job.pivots.skip(first)};
    run<N>(context, GetrsJob<S>{lu, job.op, job.nrhs, job.b.skip(first), x.batch()});
    launch_elementwise(context,
                       CopyJob<S>{{count, job.n, job.nrhs, job.x.skip(first), job.mask.skip(first)}, x.input()});
  });
}

}  // namespace myriad::detail::gpu
