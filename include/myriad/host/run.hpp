// The CPU back end: one thread for each matrix, and OpenMP over the batch where the build enables it.
#pragma once

#include <cstddef>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "../algorithm/elementwise.hpp"
#include "../core/context.hpp"
#include "../core/jobs.hpp"
#include "../core/workspace.hpp"
#include "jobs.hpp"
#include "one_thread.hpp"

namespace myriad::detail::host {

inline Index worker_count(Index batch, std::size_t scratch_each) {
#ifdef _OPENMP
  return items_in_workspace(smaller<Index>(batch, omp_get_max_threads()), scratch_each);
#else
  return items_in_workspace(smaller<Index>(batch, 1), scratch_each);
#endif
}

/// Calls `work(index, scratch)` for each matrix.
template <class Work>
void for_each_matrix(const Context& context, Index batch, std::size_t scratch_each, Work work) {
  const Index workers = worker_count(batch, scratch_each);
  const Index share = divide_up(batch, workers);
  const Workspace workspace(context, static_cast<std::size_t>(workers) * scratch_each);
#ifdef _OPENMP
#pragma omp parallel for if (workers > 1)
#endif
  for (Index worker = 0; worker < workers; ++worker) {
    std::byte* scratch = workspace.data() + static_cast<std::size_t>(worker) * scratch_each;
    for (Index index = worker * share; index < smaller(batch, (worker + 1) * share); ++index) work(index, scratch);
  }
}

template <class Job>
void run_one([[maybe_unused]] const Job& job, [[maybe_unused]] Index index, [[maybe_unused]] std::byte* scratch) {
  // nvcc's pass for the GPU would take the algorithms for device code that calls the host.
#ifndef __CUDA_ARCH__
  with_best_instructions([&] { Worker{scratch}(job, index); });
#endif
}

template <class Job>
void run(const Context& context, const Job& job) {
  if constexpr (is_elementwise<Job>) {
    const ElementOrder order = element_order(job);
    for_each_matrix(context, job.batch, 0, [&](Index index, std::byte*) {
      for (int line = 0; line < order.line_count; ++line) {
        for (int at = 0; at < order.line_length; ++at) {
          write_element(job, index, order.row_major ? line : at, order.row_major ? at : line);
        }
      }
    });
  } else {
    for_each_matrix(context, job.batch, scratch_bytes(job),
                    [&job](Index index, std::byte* scratch) { run_one(job, index, scratch); });
  }
}

inline void run(const Context&, const CountFailuresJob& job) {
  for (Index index = 0; index < job.batch; ++index) {
    if (job.info[index] != 0 && job.failures->count++ == 0) job.failures->first = index;
  }
}

}  // namespace myriad::detail::host
