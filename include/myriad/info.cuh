// LAPACK's info for a batch, and ways to learn whether any matrix failed.
#pragma once

#include <cuda_runtime_api.h>

#include "core/arguments.hpp"
#include "core/array.hpp"
#include "core/jobs.hpp"
#include "detail/native.hpp"

namespace myriad {

/// Counts the non-zero entries of `info` into `failures`, one element in the context's memory. Does not wait.
inline void count_failures(const Context& context, ArrayView<const int> info, ArrayView<Failures> failures) {
  detail::ArgumentChecks arguments(context, "count_failures");
  const int* const in = arguments.array("info", info, info.size());
  Failures* const out = arguments.array("failures", failures, 1);
  detail::set_bytes(context, &out->count, 0, sizeof(out->count));
  detail::set_bytes(context, &out->first, -1, sizeof(out->first));
  detail::run_native(context, detail::CountFailuresJob{info.size(), in, out});
}

/// A count of failures on its way. Reading it never waits for work that was enqueued after it.
class PendingFailures {
 public:
  PendingFailures(const Context& context, ArrayView<const int> info) : result_(context, 1, detail::Uninitialized{}) {
    count_failures(context, info, result_);
    if (!context.is_gpu()) return;
    const detail::DeviceScope scope(context.device());
    counted_ = detail::make_event();
    detail::check_cuda(cudaEventRecord(counted_.get(), context.stream()), "recording an event");
  }

  /// Whether `get` would return at once.
  [[nodiscard]] bool ready() const {
    const detail::RelaxedCaptureScope relaxed(result_.context().device());
    return !counted_ || cudaEventQuery(counted_.get()) != cudaErrorNotReady;
  }

  [[nodiscard]] Failures get() const {
    if (result_.size() == 0) detail::fail("get: this PendingFailures has been moved from");
    if (!counted_) return *result_.data();
    const detail::DeviceScope scope(result_.context().device());
    const detail::RelaxedCaptureScope relaxed(result_.context().device());
    const detail::Owned<cudaStream_t> side = detail::make_stream();
    Failures failures{};
    detail::check_cuda(cudaEventSynchronize(counted_.get()), "waiting for the count of failures");
    detail::check_cuda(cudaMemcpyAsync(&failures, result_.data(), sizeof(failures), cudaMemcpyDefault, side.get()),
                       "reading the count of failures");
    detail::check_cuda(cudaStreamSynchronize(side.get()), "reading the count of failures");
    return failures;
  }

 private:
  Array<Failures> result_;
  detail::Owned<cudaEvent_t> counted_;
};

/// Does not wait.
[[nodiscard]] inline PendingFailures count_failures(const Context& context, ArrayView<const int> info) {
  return {context, info};
}

/// Waits, and throws SingularMatrix if any entry of `info` is not zero.
inline void check(const Context& context, ArrayView<const int> info) {
  context.refuse_capture("check");
  Array<Failures> counted(context, 1, detail::Uninitialized{});
  count_failures(context, info, counted);
  const Failures failures = counted.to_host().front();
  if (failures.count == 0) return;
  int first_info = 0;
  detail::copy_bytes_and_wait(context, "check", &first_info, info.data() + failures.first, sizeof(int));
  detail::fail<SingularMatrix>(failures.count, " of ", info.size(),
                               " matrices are singular or not positive definite; the first has index ", failures.first,
                               " and info ", first_info);
}

/// For each matrix 0, or the 1-based index of the step at which it failed.
class Info : public Array<int> {
 public:
  using Array::Array;

  /// Waits, and throws SingularMatrix if any matrix failed.
  void check() const { myriad::check(context(), *this); }

  /// Does not wait.
  [[nodiscard]] PendingFailures failures() const { return count_failures(context(), *this); }
};

}  // namespace myriad
