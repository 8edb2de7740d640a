// A user's kernel that solves with `TeamLu`.
#pragma once

#include <myriad/core/config.hpp>

namespace benchmark {

/// The sizes that it is compiled for.
inline constexpr int sizes_in_kernel[] = {4, 7, 16, 23, 32, 43};

/// On the default stream. `T` is the toolkit's spelling of the type.
template <class T>
void solve_in_kernel(int n, myriad::Index batch, const T* a, const T* b, T* x);

}  // namespace benchmark
