// How much workspace calls take, for Context::reserve_workspace.
#pragma once

#include <cstddef>

#include "core/context.hpp"
#include "core/options.hpp"
#include "core/view.hpp"
#include "detail/native.hpp"
#include "vendor/checked_lapack.hpp"
#include "vendor/gemm.hpp"
#include "vendor/lu.hpp"

namespace myriad {

/// Enough for any call of the LU family on `batch` matrices of n x n with `nrhs` right-hand sides, however stored.
template <class T>
[[nodiscard]] std::size_t lu_workspace_bytes(const Context& context, Index batch, Index n, Index nrhs = 1,
                                             Backend backend = Backend::automatic) {
  static_assert(detail::require_element_type<T>());
  using S = detail::Scalar<T>;
  constexpr const char* call = "lu_workspace_bytes";
  detail::check_extents(call, {batch, n, n}, 4 * sizeof(T));
  detail::check_extents(call, {batch, n, nrhs}, 4 * sizeof(T));
  if (batch == 0 || n == 0) return 0;
  const auto request = detail::vendor::all_staged<S>(batch, static_cast<int>(n), static_cast<int>(nrhs));
  const auto bound = [](const auto& pipeline) { return pipeline.workspace_bound(); };
  if (backend == Backend::vendor) return detail::vendor::with_pipeline(context, call, request, bound);
  if (context.is_gpu()) return detail::gpu::lu_workspace_bytes<S>(context, batch, request.n, static_cast<int>(nrhs));
  if (detail::vendor::suits_lapack(context, request.n)) {
    return bound(detail::vendor::Pipeline<S, detail::vendor::CheckedLapack<S>>(context, request));
  }
  const std::size_t each = detail::factor_scratch_bytes<S>(n);
  return static_cast<std::size_t>(detail::host::worker_count(batch, each)) * each;
}

/// Enough for any gemm or gemv on `batch` matrices. Only broadcast and pointer-array operands use it.
[[nodiscard]] inline std::size_t gemm_workspace_bytes(const Context& context, Index batch) {
  constexpr std::size_t each = detail::vendor::gemm_pointer_bytes;
  detail::byte_count("gemm_workspace_bytes", {batch}, 1);
  return context.is_gpu() ? static_cast<std::size_t>(detail::items_in_workspace(batch, each)) * each : 0;
}

}  // namespace myriad
