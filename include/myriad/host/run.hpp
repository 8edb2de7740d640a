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
void write_elements(const Job& job, Index index) {
  const bool by_rows = job.to.row_major;
  for (int line = 0; line < (by_rows ? job.rows : job.cols); ++line) {
    for (int at = 0; at < (by_rows ? job.cols : job.rows); ++at) {
      const int row = by_rows ? line : at;
      const int col = by_rows ? at : line;
      job.put(index, row, col, job.value(index, row, col));
    }
  }
}

template <class Job>
void run(const Context& context, const Job& job) {
  for_each_matrix(context, job.batch, scratch_bytes(job), [&job](Index index, [[maybe_unused]] std::byte* scratch) {
    if constexpr (is_elementwise<Job>) {
      if (job.mask.accepts(index)) with_best_instructions([&] { write_elements(job, index); });
    } else {
      run_one(job, index, scratch);
    }
  });
}

template <class S>
void run(const Context& context, const ShiftedFactorJob<S>& job) {
  const ShiftJob<S> shift{{job.batch, job.n, job.n, job.factors}, job.alpha, job.beta, job.a};
  FactorJob<S> in_place = job;
  in_place.a = job.factors.as_const();
  for_each_matrix(context, job.batch, scratch_bytes(in_place), [&](Index index, std::byte* scratch) {
    if (!job.mask.accepts(index)) return;
    with_best_instructions([&] { write_elements(shift, index); });
    run_one(in_place, index, scratch);
  });
}

template <class S>
void run(const Context& context, const MaskedGetrsJob<S>& job) {
  for_each_matrix(context, job.batch, 0, [&](Index index, std::byte* scratch) {
    if (job.mask.accepts(index)) run_one<GetrsJob<S>>(job, index, scratch);
  });
}

template <class Job>
void run(const Context& context, const MixedJob<Job>& mixed) {
  Job largest = mixed.job;
  for (const SizeGroup& group : *mixed.groups) largest.n = larger(largest.n, group.n);
  for_each_matrix(context, mixed.batch, scratch_bytes(largest), [&](Index index, std::byte* scratch) {
    run_one(job_at(mixed.job, mixed.places[index], mixed.places[index].n), 0, scratch);
  });
}

inline void run(const Context&, const CountFailuresJob& job) {
  for (Index index = 0; index < job.batch; ++index) {
    if (job.info[index] != 0 && job.failures->count++ == 0) job.failures->first = index;
  }
}

}  // namespace myriad::detail::host
