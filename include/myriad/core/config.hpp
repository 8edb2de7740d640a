// Compiler annotations and the few types that every layer uses.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define MYRIAD_INLINE __host__ __device__ __forceinline__
#define MYRIAD_OUT_OF_LINE __host__ __device__ inline __attribute__((noinline))
#else
#define MYRIAD_INLINE inline __attribute__((always_inline))
#define MYRIAD_OUT_OF_LINE inline __attribute__((noinline))
#endif

#ifdef __CUDA_ARCH__
#define MYRIAD_PRAGMA(text) _Pragma(#text)
#define MYRIAD_UNROLL MYRIAD_PRAGMA(unroll)
#define MYRIAD_UNROLL_BY(count) MYRIAD_PRAGMA(unroll(count))
#else
#define MYRIAD_UNROLL
#define MYRIAD_UNROLL_BY(count)
#endif

namespace myriad {

/// Batch counts, sizes and offsets.
using Index = std::int64_t;

/// How one matrix is stored. It never changes what a call computes.
enum class Layout : std::uint8_t { column_major, row_major };

/// The form of a matrix that a call applies.
enum class Op : std::uint8_t { none, transpose, adjoint };

namespace detail {

/// Up to this size a matrix gives the same bits in a batch of any length, and a call is one kernel as a rule.
inline constexpr int largest_small = 128;

template <class T>
MYRIAD_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
MYRIAD_INLINE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
MYRIAD_INLINE constexpr T divide_up(T count, T step) {
  return count / step + (count % step != 0 ? 1 : 0);
}

template <class T>
MYRIAD_INLINE constexpr T round_up(T count, T step) {
  return divide_up(count, step) * step;
}

/// For a count that is not negative.
constexpr std::size_t to_size(Index count) { return static_cast<std::size_t>(count); }

/// A number that a generic lambda knows at compile time. Device code cannot convert a `std::integral_constant`.
template <int Value>
struct Constant {
  static constexpr int value = Value;
  MYRIAD_INLINE constexpr operator int() const { return Value; }
};

/// Calls `body` with the constants 0 to `Count - 1`: a loop that every compiler unrolls.
template <int Count, class Body>
MYRIAD_INLINE void unrolled([[maybe_unused]] Body body) {
  if constexpr (Count > 0) {
    unrolled<Count - 1>(body);
    body(Constant<Count - 1>{});
  }
}

template <class T>
struct Identity {
  using type = T;
};

/// Keeps a parameter out of template argument deduction, so that its argument converts.
template <class T>
using NonDeduced = typename Identity<T>::type;

}  // namespace detail
}  // namespace myriad
