// The entry points of the GPU back end. Any C++ compiler can read this; run.cuh defines them.
#pragma once

#include <cstddef>

#include "../core/config.hpp"
#include "../core/context.hpp"

namespace myriad::detail::gpu {

/// Enqueues a job with a non-empty batch. `N` is its size if that is known at compile time, else `any_size`.
template <int N, class Job>
void run(const Context& context, const Job& job);

/// The most workspace that any job of the LU family takes.
template <class S>
std::size_t lu_workspace_bytes(const Context& context, Index batch, int n, int nrhs);

}  // namespace myriad::detail::gpu
