// Jobs of the LU family on single-precision storage, in double-precision arithmetic.
#pragma once

#include <type_traits>

#include "../algorithm/elementwise.hpp"
#include "../core/jobs.hpp"
#include "../core/temporary.hpp"
#include "native.hpp"

namespace myriad::detail {

/// Calls `run` with the job for wide copies, a piece of the batch at a time. A `FactorJob` has no factors.
template <class Job, class Run>
void run_widened(const Context& context, const Job& job, Run run) {
  using S = typename Job::Scalar;
  using W = Wide<S>;
  const int n = job.n;
  const int nrhs = right_sides_of(job);
  const Index piece = items_in_temporary(job.batch, n, sizeof(W) * to_size(n * (Index{n} + nrhs) + 3));
  const Temporary<W> a(context, piece, n, n);
  const Temporary<W> x(context, piece, n, nrhs);
  const TemporaryReport<W> determinants(context, piece, job.report);

  for_each_piece(job.batch, piece, [&](Index first, Index count) {
    const Report<S> report = job.report.skip(first);
    const SquareJob<W> wide{count, n, a.input(), determinants.with_info(report.info)};
    run_native(context, ConvertJob<S, W>{{count, n, n, a.batch()}, job.a.skip(first)});
    if constexpr (is_job<FactorJob, Job>) {
      run(FactorJob<W>{wide, {}, nullptr});
    } else if constexpr (is_job<InverseJob, Job>) {
      run(InverseJob<W>{wide, a.batch()});
      run_native(context, ConvertJob<W, S>{{count, n, n, job.inverse.skip(first)}, a.input()});
    } else {
      run_native(context, ConvertJob<S, W>{{count, n, nrhs, x.batch()}, job.b.skip(first)});
      run(SolveJob<W>{wide, nrhs, x.input(), x.batch()});
      run_native(context, ConvertJob<W, S>{{count, n, nrhs, job.x.skip(first)}, x.input()});
    }
    const auto narrow_each = [&](const auto* from, auto* to) {
      using From = std::decay_t<decltype(*from)>;
      if (to == nullptr) return;
      run_native(context, ConvertJob<From, std::decay_t<decltype(*to)>>{each_of(count, to),
                                                                        Batch<const From>::packed(from, 1, 1)});
    };
    narrow_each(wide.report.det, report.det);
    narrow_each(wide.report.sign, report.sign);
    narrow_each(wide.report.log_abs, report.log_abs);
  });
}

}  // namespace myriad::detail
