// The jobs that treat each element on its own.
#pragma once

#include "../core/config.hpp"
#include "../core/jobs.hpp"

namespace myriad::detail {

/// The elements that a job writes, in the order of their addresses.
struct ElementOrder {
  Index batch;
  int line_length;
  int line_count;
  bool row_major;

  [[nodiscard]] MYRIAD_INLINE Index size() const { return batch * line_length * line_count; }
};

template <class Job>
MYRIAD_INLINE ElementOrder element_order(const Job& job) {
  const bool row_major = job.to.row_major;
  return {job.batch, row_major ? job.cols : job.rows, row_major ? job.rows : job.cols, row_major};
}

template <class S>
MYRIAD_INLINE ElementOrder element_order(const PointerJob<S>& job) {
  return {job.batch, 1, 1, false};
}

template <class S>
MYRIAD_INLINE void write_element(const CopyJob<S>& job, Index index, int row, int col) {
  job.to[index](row, col) = job.from[index](row, col);
}

template <class S>
MYRIAD_INLINE void write_element(const FillJob<S>& job, Index index, int row, int col) {
  job.to[index](row, col) = row == col ? job.diagonal : job.elsewhere;
}

template <class S>
MYRIAD_INLINE void write_element(const PointerJob<S>& job, Index index, int, int) {
  job.to[index] = job.matrices.origin(index);
}

template <class Job>
inline constexpr bool is_elementwise = is_job<CopyJob, Job> || is_job<FillJob, Job> || is_job<PointerJob, Job>;

}  // namespace myriad::detail
