// The options that may follow the arguments of any call, in any order.
#pragma once

#include <cstdint>
#include <type_traits>

namespace myriad {

/// The code path. `vendor` is cuBLAS and cuSOLVER, or LAPACK on a host context.
enum class Backend : std::uint8_t { automatic, native, vendor };

template <int N>
struct Size {
  static_assert(N > 0, "myriad: size<N> needs a positive N");
};

/// Promises that the matrices are N x N, so that only the kernel for that size is compiled.
template <int N>
inline constexpr Size<N> size{};

struct InDouble {};

/// For inverses, solves and determinants: computes in double precision, whatever the type of the storage.
inline constexpr InDouble in_double{};

namespace detail {

inline constexpr int any_size = 0;

template <class Option>
inline constexpr int size_in = any_size;
template <int N>
inline constexpr int size_in<Size<N>> = N;

template <class... Options>
inline constexpr int promised_size = (any_size + ... + size_in<Options>);

template <class... Options>
inline constexpr bool names_backend = (std::is_same_v<Options, Backend> || ...);

template <class... Options>
inline constexpr bool widens = (std::is_same_v<Options, InDouble> || ...);

template <class... Options>
using IfOptions =
    std::enable_if_t<((names_backend<Options> || widens<Options> || size_in<Options> != any_size) && ...), int>;

inline Backend chosen_backend() { return Backend::automatic; }

template <class First, class... Rest>
Backend chosen_backend([[maybe_unused]] First first, [[maybe_unused]] Rest... rest) {
  if constexpr (std::is_same_v<First, Backend>) {
    static_assert(!names_backend<Rest...>, "myriad: a call takes one Backend");
    return first;
  } else {
    static_assert(widens<First> || promised_size<Rest...> == any_size, "myriad: a call takes one size<N>");
    return chosen_backend(rest...);
  }
}

}  // namespace detail
}  // namespace myriad
