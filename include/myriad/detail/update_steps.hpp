// Updates of an inverse that are too large for one kernel, as products. `algorithm/inverse_update.hpp` has the formula.
#pragma once

#include "../algorithm/elementwise.hpp"
#include "../algorithm/inverse_update.hpp"
#include "../core/matrix_jobs.hpp"
#include "../core/temporary.hpp"
#include "native.hpp"
#include "product.hpp"

namespace myriad::detail {

template <class S>
void replace_row_in_steps(const Context& context, const UpdateJob<S>& job, Backend backend) {
  const int n = job.n;
  const Index piece = items_in_temporary(job.batch, n, 3 * sizeof(S) * to_size(n));
  const Temporary<S> w(context, piece, n);
  const Temporary<S> factors(context, piece, n, 2);
  for_each_piece(job.batch, piece, [&](Index first, Index count) {
    const Batch<S> b = job.inverse.skip(first);
    const Change<S> change = job.change.skip(first);
    const Mask mask = job.mask.skip(first);
    if (mask) run_native(context, FillJob<S>{{count, n, 2, factors.batch()}, {}, {}});
    run_product(context, {count, n, 1}, n, 1, b.transposed().as_const(), change.v.transposed(), 0, w.batch(), backend);
    run_native(
        context,
        RowFactorsJob<S>{{count, n, 2, factors.batch(), mask}, b.as_const(), w.input(), change.row, job.info + first});
    run_native(
        context,
        RankOneJob<S>{
            {count, n, n, b, mask}, from_real<S>(-1), factors.input(), factors.input().from(0, 1).transposed(), false});
  });
}

template <class S>
void add_low_rank_in_steps(const Context& context, const UpdateJob<S>& job, Backend backend) {
  const int n = job.n;
  const int k = job.change.k;
  const Index piece = items_in_temporary(job.batch, n, sizeof(S) * to_size(k * (Index{2} * n + k) + 1));
  const Temporary<S> y(context, piece, n, k);
  const Temporary<S> w(context, piece, n, k);
  const Temporary<S> c(context, piece, k, k);
  const Temporary<int> info(context, piece);
  for_each_piece(job.batch, piece, [&](Index first, Index count) {
    const Batch<S> b = job.inverse.skip(first);
    const Change<S> change = job.change.skip(first);
    run_product(context, {count, n, k}, n, 1, b.as_const(), change.u, 0, y.batch(), backend);
    run_native(context, FillJob<S>{{count, k, k, c.batch()}, from_real<S>(1), {}});
    run_product(context, {count, k, k}, n, 1, change.v, y.input(), 1, c.batch(), backend);
    if (job.ratio != nullptr) {
      return run_native(context, FactorJob<S>{{count, k, c.input(), {nullptr, job.ratio + first}}, {}, nullptr});
    }

    const Batch<S> z = w.batch().transposed();
    run_product(context, {count, n, k}, n, 1, b.transposed().as_const(), change.v.transposed(), 0, w.batch(), backend);
    run_native(context, SolveJob<S>{{count, k, c.input(), {info.data()}}, n, z.as_const(), z});
    const Mask mask = job.mask.skip(first);
    for (const Batch<S>& factor : {y.batch(), w.batch()}) {
      if (mask) run_native(context, ZeroRejectedJob<S>{{count, n, k, factor}, mask});
    }
    run_native(context, CopyJob<int>{each_of(count, job.info + first, mask), info.input()});
    run_product(context, {count, n, n}, k, -1, y.input(), z.as_const(), 1, b, backend);
  });
}

}  // namespace myriad::detail
