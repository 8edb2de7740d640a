// What the classes for a user's own kernel share.
#pragma once

#include <type_traits>

#include "../algorithm/arithmetic.hpp"
#include "../algorithm/team.hpp"
#include "../core/config.hpp"
#include "../core/element.hpp"

#ifdef __CUDACC__
#include "../gpu/cuda_threads.cuh"
#endif

namespace myriad::detail {
namespace gpu {
struct ThreadsOfAnyBlock;
}  // namespace gpu

template <int Size>
using ThreadsOfTeam = std::conditional_t<Size == 1, OneThread, gpu::ThreadsOfAnyBlock>;

template <class T, int N, int Size>
constexpr bool require_team() {
  static_assert(N > 0 && N <= 128, "myriad: a team takes N from 1 to 128");
  static_assert(Size == 1 || Size == 4 || Size == 8 || Size == 16 || (Size > 0 && Size % 32 == 0 && Size <= 1024),
                "myriad: a team is 1, 4, 8 or 16 threads, or a multiple of 32");
  static_assert(Size >= 32 || N <= (Size == 1 ? 16 : 6 * Size), "myriad: this N needs a larger team");
  static_assert(Size <= 32 || N > 16, "myriad: this N needs a team of at most 32 threads");
  return require_element_type<T>();
}

template <class T>
MYRIAD_INLINE Scalar<T> from_element(NonDeduced<T> value) {
  return detail::bit_cast<Scalar<T>>(value);
}

template <class T>
MYRIAD_INLINE T to_element(Scalar<T> value) {
  if constexpr (is_complex<T>) {
    return T{value.re, value.im};
  } else {
    return value;
  }
}

}  // namespace myriad::detail
