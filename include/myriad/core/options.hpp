// The options that may follow the arguments of any call, in any order.
#pragma once

#include <cstdint>
#include <type_traits>

namespace myriad {

/// The code path. `vendor` is cuBLAS and cuSOLVER, or LAPACK on a host context.
enum class Backend : std::uint8_t { automatic, native, vendor };

enum class Triangle : std::uint8_t { lower, upper };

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

/// The option of this kind, or else `usual`.
template <class Kind, class... Options>
Kind chosen(Kind usual, Options... options) {
  [[maybe_unused]] const auto take = [&usual]([[maybe_unused]] auto option) {
    if constexpr (std::is_same_v<decltype(option), Kind>) usual = option;
  };
  (take(options), ...);
  return usual;
}

template <class... Options>
Backend chosen_backend(Options... options) {
  static_assert((0 + ... + int{names_backend<Options>}) <= 1, "myriad: a call takes one Backend");
  static_assert((0 + ... + int{size_in<Options> != any_size}) <= 1, "myriad: a call takes one size<N>");
  return chosen(Backend::automatic, options...);
}

}  // namespace detail
}  // namespace myriad
