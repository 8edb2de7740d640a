// The code path under test, which MYRIAD_TEST_PATH names. Every test runs on every path.
#pragma once

#include <cstdlib>
#include <cstring>
#include <myriad/core/context.hpp>
#include <myriad/core/options.hpp>

namespace test {

inline bool path_has(const char* word) noexcept {
  const char* const path = std::getenv("MYRIAD_TEST_PATH");
  return std::strstr(path != nullptr ? path : "host", word) != nullptr;
}

/// The context and the back end of this run.
const myriad::Context& context();
myriad::Backend backend();

/// A context like `context()` that shares nothing with it.
myriad::Context new_context(myriad::Allocator allocator = {});

/// The same, choosing its kernels as if the card were of this size.
myriad::Context card_of(int multiprocessors);

bool is_emulated();

inline bool is_real_gpu() { return context().is_gpu() && !is_emulated(); }

inline bool is_slow() { return is_emulated() || path_has("sanitized"); }

inline bool is_vendor() { return backend() == myriad::Backend::vendor; }

/// cuBLAS's LU is wrong for singular and very small matrices, and chooses other pivots than LAPACK's.
inline bool has_cublas_faults() { return is_vendor() && context().is_gpu(); }

}  // namespace test
