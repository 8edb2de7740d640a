// Turns the jobs on positive definite matrices into launches: one if they are small enough, else a recursion.
#pragma once

#include <cstddef>

#include "../core/cholesky_jobs.hpp"
#include "../core/context.hpp"
#include "../core/workspace.hpp"
#include "cholesky_selection.hpp"
#include "elementwise_kernel.hpp"
#include "recursive_cholesky.hpp"
#include "sweeps.hpp"

namespace myriad::detail::gpu {

/// Factors `job.a` into `to`, and returns the job for the factors.
template <int N, class S>
CholeskyJob<S> factor_in_steps(const Context& context, CholeskyJob<S> job, Batch<S> to) {
  const Index count = to.stride == 0 ? 1 : job.batch;
  if (!try_directly<N>(context, PotrfJob<S>{{count, job.n, job.a, job.factored}, to})) {
    if (!job.a.starts_with(to.as_const())) {
      launch_elementwise(context, TriangleJob<S>{{count, job.n, job.n, to}, job.a, Rest::kept});
    }
    if constexpr (!is_tile<N, S>) {
      if (!job.factored) RecursiveCholesky<S>(context, count, to).factor({0, job.n});
    }
  }
  job.a = to.as_const();
  job.factored = true;
  return job;
}

// The `finish_in_steps` take factors. Only the inverse has use for `room`.

template <int N, class S>
void finish_in_steps(const Context& context, const PotrfJob<S>& job, S*) {
  enqueue(context, RootsJob<S>{job});
}

template <int N, class S>
void finish_in_steps(const Context& context, const PotrsJob<S>& job, S*) {
  if (try_directly<N>(context, job)) return;
  if (!job.b.starts_with(job.x.as_const())) {
    launch_elementwise(context, CopyJob<S>{{job.batch, job.n, job.nrhs, job.x}, job.b});
  }
  const Sweeps<S> sweeps(context, job.batch);
  sweeps.solve_triangle({job.a, job.conjugate, false, false, job.x, job.n, job.nrhs});
  sweeps.solve_triangle({job.a.transposed(), !job.conjugate, true, false, job.x, job.n, job.nrhs});
  enqueue(context, RootsJob<S>{job, job.x, job.nrhs});
}

/// The inverse W of the factor goes on top of room for W^H W, which a sweep subtracts from nothing.
template <int N, class S>
void finish_in_steps(const Context& context, const PotriJob<S>& job, S* room) {
  const int n = job.n;
  const auto half = static_cast<int>(elements_to_invert(n) / n / 2);
  const Batch<S> w = Batch<S>::packed(room, 2 * half, n);
  const Batch<S> product = w.from(half, 0);
  launch_elementwise(context, FillJob<S>{{job.batch, half, n, w}, {}, {}});
  const Sweeps<S> sweeps(context, job.batch);
  sweeps.solve({job.a, false, false, false, w, n, n, Start::identity});
  sweeps.subtract_in_triangle({w.as_const().transposed().from(-half, 0), true, false, false, w, half + n, n,
                               Start::identity, nullptr, Range{0, half}, Range{half, half + n}});
  enqueue(context, RootsJob<S>{job, product, n});
  launch_elementwise(context,
                     NegatedMirrorJob<S>{{{job.batch, n, n, job.inverse}, product.as_const().transposed(), job.rest}});
}

/// How a job in steps goes through its batch.
template <int N, class Job>
class CholeskySteps {
  using S = typename Job::Scalar;

 public:
  explicit CholeskySteps(const Job& job) : job_(job) {}

  [[nodiscard]] std::size_t bytes() const { return to_size(piece_ * each_ + once_) * sizeof(S); }

  void run(const Context& context) const {
    const Workspace workspace(context, bytes());
    S* const room = reinterpret_cast<S*>(workspace.data());
    Batch<S> factors = Batch<S>::packed(room, job_.n, job_.n);
    if (once_ != 0) factors.stride = 0;
    for_each_piece(job_.batch, piece_, [&](Index first, Index count) {
      CholeskyJob<S> part = job_.part(first, count);
      if (!job_.factored) part = factor_in_steps<N>(context, part, factors);
      finish_in_steps<N>(context, job_.with(part, first), room + (once_ + count * square_each_));
    });
  }

 private:
  Job job_;
  Index square_ = job_.factored ? 0 : Index{job_.n} * job_.n;
  /// A matrix that is broadcast has one factor.
  Index once_ = job_.a.stride == 0 ? square_ : 0;
  Index square_each_ = square_ - once_;
  Index each_ = square_each_ + (is_job<PotriJob, Job> ? elements_to_invert(job_.n) : 0);
  Index piece_ = items_in_workspace(job_.batch, to_size(each_) * sizeof(S), limit_for_factors(job_.n));
};

template <int N, class Job>
void run_cholesky(const Context& context, const Job& job) {
  using S = typename Job::Scalar;
  if (try_directly<N>(context, job)) return;
  if constexpr (is_job<PotrfJob, Job>) {
    if (job.factor) return enqueue(context, RootsJob<S>{factor_in_steps<N>(context, job, job.factor)});
  }
  if constexpr (!(is_job<PotriJob, Job> && is_tile<N, S>)) CholeskySteps<N, Job>(job).run(context);
}

}  // namespace myriad::detail::gpu
