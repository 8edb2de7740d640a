// The inner loop of the host path, in x86-64's 256-bit vectors.
#pragma once

#include <cstring>
#include <utility>

#include "../algorithm/arithmetic.hpp"
#include "../algorithm/divisor.hpp"
#include "../algorithm/product.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"

namespace myriad::detail::host {
/// A panel is factored without vector instructions, so it is narrow.
inline constexpr int panel_width = 4;
}  // namespace myriad::detail::host

#ifdef __x86_64__
namespace myriad::detail::host::avx2 {

inline bool is_supported() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

/// Compiles all that `work` calls for these instructions.
template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void run(Work work) {
  work();
}

/// Spelled out, because no expression is fused under all compiler flags.
template <class Vector>
[[gnu::target("avx2,fma")]] void subtract_fused(Vector& sum, Vector a, Vector b) {
  if constexpr (sizeof(a[0]) == sizeof(float)) {  // NOLINT(bugprone-branch-clone): the instructions differ
    asm("vfnmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
  } else {
    asm("vfnmadd231pd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
  }
}

/// `subtract_product` for as many elements as a vector holds, which are its left factors or else its right ones.
template <bool Left, class Vector, class S, int... Part>
[[gnu::target("avx2,fma")]] void subtract_term(Vector& sum, const S* elements, S factor,
                                               std::integer_sequence<int, Part...>) {
  Vector many;
  std::memcpy(&many, elements, sizeof(Vector));
  if constexpr (!is_complex<S>) {
    subtract_fused(sum, many, factor - Vector{});
  } else if constexpr (Left) {
    subtract_fused(sum, many, factor.re - Vector{});
    subtract_fused(sum, Vector{many[Part ^ 1]...}, Vector{(Part % 2 == 0 ? -factor.im : factor.im)...});
  } else {
    subtract_fused(sum, Vector{(Part % 2 == 0 ? factor.re : factor.im)...}, Vector{many[Part & ~1]...});
    subtract_fused(sum, Vector{(Part % 2 == 0 ? -factor.im : factor.re)...}, Vector{many[Part | 1]...});
  }
}

/// Subtracts a x from a line of elements, in as many whole vectors as fit from `at` on. Returns the next element.
template <bool Left, int Bytes, class S, int... K>
[[gnu::target("avx2,fma")]] int subtract_vectors(int at, int end, Matrix<const S> a, const S (&x)[panel_width], S* line,
                                                 std::integer_sequence<int, K...>) {
  using Vector [[gnu::vector_size(Bytes)]] = Real<S>;
  constexpr int length = Bytes / sizeof(S);
  for (; at + length <= end; at += length) {
    Vector sum;
    std::memcpy(&sum, line + at, Bytes);
    (subtract_term<Left>(sum, a.origin + at + K * a.col_step, x[K],
                         std::make_integer_sequence<int, Bytes / sizeof(Real<S>)>{}),
     ...);
    std::memcpy(static_cast<void*>(line + at), &sum, Bytes);
  }
  return at;
}

/// The same for a whole line. The columns of `a` are contiguous.
template <bool Left, class S>
[[gnu::target("avx2,fma")]] void subtract_line(int length, Matrix<const S> a, const S (&x)[panel_width], S* line) {
  constexpr auto steps = std::make_integer_sequence<int, panel_width>{};
  int at = subtract_vectors<Left, 32>(0, length, a, x, line, steps);
  if constexpr (sizeof(S) < 16) at = subtract_vectors<Left, 16>(at, length, a, x, line, steps);
  for (; at < length; ++at) {
    unrolled<panel_width>([&](auto k) {
      line[at] = Left ? subtract_product(line[at], a(at, k), x[k]) : subtract_product(line[at], x[k], a(at, k));
    });
  }
}

/// The `substitute_panel` of blocked_lu.hpp, for a full panel. `DownColumns` says that t is not conjugated, and that
/// the rows of both operands are one element apart in the same direction.
template <bool DownColumns, class S>
[[gnu::target("avx2,fma"), gnu::flatten, gnu::noinline]] void substitute_panel(int rows, Factor<S> t,
                                                                               bool unit_diagonal, Matrix<S> b,
                                                                               int cols) {
  if constexpr (DownColumns) t.conjugate = false;
  S triangle[panel_width][panel_width];
  Divisor<S> diagonal[panel_width]{};
  unrolled<panel_width>([&](auto i) {
    if (!unit_diagonal) diagonal[i] = Divisor<S>(t(i, i));
    unrolled<decltype(i)::value>([&](auto k) { triangle[i][k] = t(i, k); });
  });
  const bool along_rows = !DownColumns && b.col_step == 1 && cols > 1;
  // The other rows are taken in the order of their addresses.
  const int others = rows - panel_width;
  const int lowest = b.row_step == 1 && others > 0 ? panel_width : rows - 1;
  for (int j = 0; j < cols; ++j) {
    S x[panel_width];
    unrolled<panel_width>([&](auto i) {
      x[i] = b(i, j);
      unrolled<decltype(i)::value>([&](auto k) { x[i] = subtract_product(x[i], triangle[i][k], x[k]); });
      if (!unit_diagonal) x[i] = diagonal[i].divide(x[i]);
    });
    unrolled<panel_width>([&](auto i) { b(i, j) = x[i]; });
    if constexpr (DownColumns) {
      subtract_line<true, S>(others, {&t.matrix(lowest, 0), 1, t.matrix.col_step}, x, &b(lowest, j));
    } else if (!along_rows) {
      for (int i = panel_width; i < rows; ++i) {
        S sum = b(i, j);
        unrolled<panel_width>([&](auto k) { sum = subtract_product(sum, t(i, k), x[k]); });
        b(i, j) = sum;
      }
    }
  }
  for (int i = panel_width; along_rows && i < rows; ++i) {
    S multipliers[panel_width];
    unrolled<panel_width>([&](auto k) { multipliers[k] = t(i, k); });
    subtract_line<false, S>(cols, {b.origin, 1, b.row_step}, multipliers, &b(i, 0));
  }
}

}  // namespace myriad::detail::host::avx2
#endif
