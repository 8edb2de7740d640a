// Norms and condition numbers in terms of jobs.
#pragma once

#include "../algorithm/condition.hpp"
#include "../algorithm/elementwise.hpp"
#include "../core/matrix_jobs.hpp"
#include "../core/temporary.hpp"
#include "native.hpp"
#include "product.hpp"

namespace myriad::detail {

/// A GPU spreads a wide matrix over several blocks, and then takes the norm of their norms.
template <class S>
void run_norm(const Context& context, Extents shape, Norm kind, Batch<const S> a, Real<S>* norms) {
  using R = Real<S>;
  if (shape.empty()) return set_bytes(context, norms, 0, sizeof(R) * to_size(shape.batch));
  if (kind == Norm::infinity)
    return run_norm(context, {shape.batch, shape.cols, shape.rows}, Norm::one, a.transposed(), norms);
  const auto cols = static_cast<int>(shape.cols);
  NormJob<S> job{shape.batch, static_cast<int>(shape.rows), cols, context.is_gpu() ? 128 : cols, kind, a, norms};
  const int strips = job.strips();
  if (strips == 1) return run_native(context, job);
  const Temporary<R> parts(context, shape.batch, 1, strips);
  job.norms = parts.data();
  run_native(context, job);
  run_native(context, NormJob<R>{shape.batch, 1, strips, strips, kind, parts.input(), norms});
}

template <class S>
void run_condition(const Context& context, const ConditionJob<S>& job, Backend backend) {
  using R = Real<S>;
  const int n = job.n;
  if (n == 0 || job.batch == 0) return run_native(context, FillJob<R>{each_of(job.batch, job.rcond), 1, 1});
  if (context.is_gpu() && n <= largest_staged) return gpu::run<any_size>(context, job);

  const Index piece = items_in_temporary(job.batch, n, 3 * factor_scratch_bytes<S>(n));
  const Temporary<S> first_factor(context, piece, n, n);
  const Temporary<S> second_factor(context, piece, n, n);
  const Temporary<S> result(context, piece, n, n);
  const Temporary<R> norms(context, piece);
  const Temporary<R> norms_of_inverses(context, piece);
  const Temporary<int> pivots(context, 1, n);
  const Temporary<int> info(context, piece);
  run_native(context, NoSwapsJob{{1, n, 1, pivots.batch()}});
  for_each_piece(job.batch, piece, [&](Index first, Index count) {
    const Extents shape{count, n, n};
    const auto take = [&](const Temporary<S>& to, bool lower, bool upper) {
      run_native(context, FactorPartJob<S>{each_element(shape, to.batch()), job.lu.skip(first), lower, upper});
    };
    take(first_factor, true, false);
    take(second_factor, false, true);
    run_product(context, shape, n, 1, first_factor.input(), second_factor.input(), 0, result.batch(), backend);
    run_norm(context, shape, Norm::one, result.input(), norms.data());
    take(first_factor, true, true);
    run_native(context,
               GetriJob<S>{{{count, n, first_factor.input(), {info.data()}}, {pivots.data(), 0}}, result.batch()});
    run_norm(context, shape, Norm::one, result.input(), norms_of_inverses.data());
    run_native(context,
               ReciprocalConditionJob<R>{each_of(count, job.rcond + first), norms.data(), norms_of_inverses.data()});
  });
}

}  // namespace myriad::detail
