// Runs a job or a copy on myriad's own code, on whichever processor the context names.
#pragma once

#include <cstddef>

#include "../core/context.hpp"
#include "../core/options.hpp"
#include "../core/transfer.hpp"
#include "../core/view.hpp"
#include "../gpu/run.hpp"
#include "../host/run.hpp"

#if defined(__CUDACC__) && !defined(MYRIAD_COMPILED)
#include "../gpu/run.cuh"
#endif

namespace myriad::detail {

/// The compiled library holds the kernels for every size, so `size<N>` has nothing to save there.
template <int N>
constexpr int compiled_size =
#ifdef MYRIAD_COMPILED
    any_size;
#else
    N;
#endif

template <int N = any_size, class Job>
void run_native(const Context& context, const Job& job) {
  if (job.batch == 0) return;
  if (context.is_gpu()) {
    gpu::run<compiled_size<N>>(context, job);
  } else {
    host::run(context, job);
  }
}

template <class S>
ElementwiseJob<S> each_element(Extents extents, Batch<S> to) {
  return {extents.empty() ? 0 : extents.batch, static_cast<int>(extents.rows), static_cast<int>(extents.cols), to};
}

template <class S>
bool is_packed(const Batch<S>& matrices, Extents extents, Layout layout) {
  const bool vectors = extents.rows == 1 || extents.cols == 1;
  const Index line = matrices.row_major ? extents.cols : extents.rows;
  return matrices.pointers == nullptr && (vectors || matrices.row_major == (layout == Layout::row_major)) &&
         matrices.ld == line && (extents.batch == 1 || matrices.stride == extents.rows * extents.cols);
}

template <class S>
void copy_matrices(const Context& context, Extents extents, Batch<const S> from, Batch<S> to) {
  if (extents.empty()) return;
  const Layout layout = to.row_major ? Layout::row_major : Layout::column_major;
  if (is_packed(from, extents, layout) && is_packed(to, extents, layout)) {
    copy_bytes(context, to.base, from.base, static_cast<std::size_t>(extents.elements()) * sizeof(S));
  } else {
    run_native(context, CopyJob<S>{each_element(extents, to), from});
  }
}

}  // namespace myriad::detail
