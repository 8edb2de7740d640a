// How much workspace calls take, for Context::reserve_workspace.
#pragma once

#include <cstddef>

#include "core/context.hpp"
#include "core/options.hpp"
#include "core/view.hpp"
#include "detail/native.hpp"
#include "gpu/tuning.hpp"
#include "vendor/checked_lapack.hpp"
#include "vendor/gemm.hpp"
#include "vendor/lu.hpp"

namespace myriad {
namespace detail {

/// For a call that works in pieces, with this many `elements` for each matrix and for one that is broadcast.
template <class T>
std::size_t bytes_in_pieces(Extents a, Index elements) {
  static_assert(require_element_type<T>());
  const std::size_t each = to_size(elements) * sizeof(T);
  const std::size_t limit = limit_for_factors(static_cast<int>(smaller(a.rows, a.cols)));
  return a.empty() ? 0 : smaller(to_size(a.batch) * each, larger(limit, each)) + each;
}

template <class S>
std::size_t host_workspace_bytes(Index batch, Index n, std::size_t squares = 1) {
  const std::size_t each = squares * factor_scratch_bytes<S>(n);
  return to_size(host::worker_count(batch, each)) * each;
}

}  // namespace detail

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
  return detail::host_workspace_bytes<S>(batch, n);
}

/// The same for the calls on positive definite matrices.
template <class T>
[[nodiscard]] std::size_t cholesky_workspace_bytes(const Context& context, Index batch, Index n, Index nrhs = 1) {
  using S = detail::Scalar<T>;
  const detail::Extents a{batch, n, n};
  detail::check_extents("cholesky_workspace_bytes", a, 32 * sizeof(T));
  if (!context.is_gpu()) {
    return detail::larger(detail::host_workspace_bytes<S>(batch, n),
                          detail::host_workspace_bytes<S>(batch, n, detail::host::squares_to_invert));
  }
  const bool staged = n <= detail::gpu::largest_cholesky_tile<S> && nrhs <= detail::gpu::most_sides_for_tiles;
  return staged ? 0 : detail::bytes_in_pieces<T>(a, n * n + detail::elements_to_invert(n));
}

/// The same for the QR family, on matrices of rows x cols.
template <class T>
[[nodiscard]] std::size_t qr_workspace_bytes(Index batch, Index rows, Index cols, Index nrhs = 1) {
  constexpr const char* call = "qr_workspace_bytes";
  detail::check_extents(call, {batch, rows, cols}, 8 * sizeof(T));
  detail::check_extents(call, {batch, rows, nrhs}, 8 * sizeof(T));
  return detail::bytes_in_pieces<T>({batch, rows, cols}, rows * (cols + nrhs + 1));
}

/// Enough for any gemm or gemv on `batch` matrices. Only broadcast and pointer-array operands use it.
[[nodiscard]] inline std::size_t gemm_workspace_bytes(const Context& context, Index batch) {
  constexpr std::size_t each = detail::vendor::gemm_pointer_bytes;
  detail::byte_count("gemm_workspace_bytes", {batch}, 1);
  return context.is_gpu() ? static_cast<std::size_t>(detail::items_in_workspace(batch, each)) * each : 0;
}

}  // namespace myriad
