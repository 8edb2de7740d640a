// Runs a job on myriad's own code, on whichever processor the context names.
#pragma once

#include "../core/context.hpp"
#include "../core/options.hpp"
#include "../gpu/run.hpp"
#include "../host/run.hpp"

// Without a CUDA compiler, the GPU entry points must come from another translation unit.
#ifdef __CUDACC__
#include "../gpu/run.cuh"
#endif

namespace myriad::detail {

template <int N = any_size, class Job>
void run_native(const Context& context, const Job& job) {
  if (job.batch == 0) return;
  if (context.is_gpu()) {
    gpu::run<N>(context, job);
  } else {
    host::run(context, job);
  }
}

}  // namespace myriad::detail
