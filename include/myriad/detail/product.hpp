// Chooses between myriad's products and cuBLAS's.
#pragma once

#include "../core/matrix_jobs.hpp"
#include "../core/options.hpp"
#include "../gpu/tuning.hpp"
#include "../vendor/gemm.hpp"
#include "native.hpp"

namespace myriad::detail {

template <class S>
void run_product(const Context& context, const GemmJob<S>& job, Backend backend) {
  const gpu::Crossover own = gpu::Tuning<S>::products;
  const bool small = job.longest_side() <= (smaller(job.m, job.n) == 1 ? own.gemv : own.gemm);
  const bool prefers_vendor = backend == Backend::vendor || (backend == Backend::automatic && !small);
  if (!(context.is_gpu() && prefers_vendor && vendor::try_multiply(context, job))) run_native(context, job);
}

/// c = alpha a b + beta c, with a of m x k and b of k x n, for the library's own use.
template <class S>
void run_product(const Context& context, Extents c_extents, int k, int alpha, Batch<const S> a, Batch<const S> b,
                 int beta, Batch<S> c, Backend backend) {
  const auto scalar = [](int value) { return from_real<S>(static_cast<Real<S>>(value)); };
  run_product(context,
              GemmJob<S>{c_extents.batch, static_cast<int>(c_extents.rows), static_cast<int>(c_extents.cols), k,
                         scalar(alpha), scalar(beta), a, b, false, false, c},
              backend);
}

}  // namespace myriad::detail
