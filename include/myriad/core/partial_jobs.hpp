// Jobs of the LU family that treat the matrices of a batch differently: by a mask, a shift or a size of their own.
#pragma once

#include <vector>

#include "config.hpp"
#include "jobs.hpp"
#include "operand.hpp"

namespace myriad {

/// Where one matrix of a mixed batch lies.
struct MixedPlace {
  Index index;
  /// The sums of n and of n * n over the matrices before it.
  Index first_row, first_element;
  int n;
};

namespace detail {

/// Accepts the matrices whose entry is not zero; or all, if it has no entries.
struct Mask {
  const int* entries = nullptr;

  MYRIAD_INLINE explicit operator bool() const { return entries != nullptr; }
  [[nodiscard]] MYRIAD_INLINE bool accepts(Index index) const { return entries == nullptr || entries[index] != 0; }
  [[nodiscard]] Mask skip(Index count) const { return {entries != nullptr ? entries + count : nullptr}; }
};

/// A number for each matrix: from an array, or else `common`. A stride of 0 repeats one entry.
template <class T>
struct PerMatrix {
  T common{};
  const T* entries = nullptr;
  int stride = 0;

  MYRIAD_INLINE T operator[](Index index) const {
    T value = common;
    if (entries != nullptr) value = entries[index * stride];
    return value;
  }
  [[nodiscard]] PerMatrix skip(Index count) const { return {common, entries + count * stride, stride}; }
};

/// getrf of alpha a + beta I. Nothing is written for a matrix that the mask rejects.
template <class S>
struct ShiftedFactorJob : FactorJob<S> {
  PerMatrix<S> alpha, beta;
  Mask mask;
};

template <class S>
struct MaskedGetrsJob : GetrsJob<S> {
  Mask mask;
};

template <class S>
inline constexpr bool is_job<FactorJob, ShiftedFactorJob<S>> = true;
template <class S>
inline constexpr bool is_job<GetrsJob, MaskedGetrsJob<S>> = true;

template <class Job>
inline constexpr bool is_masked = is_job<ShiftedFactorJob, Job> || is_job<MaskedGetrsJob, Job>;

/// The matrices of one size in a list of places.
struct SizeGroup {
  int n;
  Index first, count;
};

/// A job whose operands are packed matrices of different sizes: only their `base` counts.
template <class Job>
struct MixedJob {
  Index batch;
  Job job;
  /// In the context's memory; on a GPU in order of size and then of index.
  const MixedPlace* places;
  const std::vector<SizeGroup>* groups;
};

/// The job in which matrix `number` is the one at a place. That is never more than the number of earlier matrices of
/// its size, so no pointer leaves its array.
template <class Job>
MYRIAD_INLINE Job job_at(Job job, const MixedPlace& place, int n, Index number = 0) {
  const auto aim = [n](auto& matrices, Index offset) {
    matrices = {matrices.base != nullptr ? matrices.base + offset : nullptr, nullptr, 0, 0, n, false};
  };
  job.n = n;
  job.report = job.report.skip(place.index - number);
  aim(job.a, place.first_element);
  if constexpr (is_job<FactorJob, Job>) {
    aim(job.factors, place.first_element);
    if (job.pivots != nullptr) job.pivots += place.first_row - number * n;
  } else if constexpr (is_job<InverseJob, Job>) {
    aim(job.inverse, place.first_element);
  } else {
    aim(job.b, place.first_row * job.nrhs);
    aim(job.x, place.first_row * job.nrhs);
    if constexpr (is_job<GetrsJob, Job>) job.pivots = {job.pivots.base + place.first_row, 0};
  }
  return job;
}

}  // namespace detail
}  // namespace myriad
