// The inner loop of the host path, in x86-64's 256-bit vectors.
#pragma once

#include <cstring>
#include <utility>

#include "../algorithm/arithmetic.hpp"
#include "../algorithm/divisor.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"

#ifdef __x86_64__
namespace myriad::detail::host::avx2 {

/// Of a panel.
inline constexpr int width = 4;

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

/// `subtract_product` for as many elements of a column as a vector holds.
template <class Vector, class S, int... Part>
[[gnu::target("avx2,fma")]] void subtract_term(Vector& sum, const S* column, S factor,
                                               std::integer_sequence<int, Part...>) {
  Vector left;
  std::memcpy(&left, column, sizeof(Vector));
  if constexpr (is_complex<S>) {
    subtract_fused(sum, left, factor.re - Vector{});
    subtract_fused(sum, Vector{left[Part ^ 1]...}, Vector{(Part % 2 == 0 ? -factor.im : factor.im)...});
  } else {
    subtract_fused(sum, left, factor - Vector{});
  }
}

/// Subtracts a x from a column, in as many whole vectors as fit from `row` on. Returns the next row.
template <int Bytes, class S, int... K>
[[gnu::target("avx2,fma")]] int subtract_vectors(int row, int end, Matrix<const S> a, const S (&x)[width], S* column,
                                                 std::integer_sequence<int, K...>) {
  using Vector [[gnu::vector_size(Bytes)]] = Real<S>;
  constexpr int length = Bytes / sizeof(S);
  for (; row + length <= end; row += length) {
    Vector sum;
    std::memcpy(&sum, column + row, Bytes);
    (subtract_term(sum, a.origin + row + K * a.col_step, x[K],
                   std::make_integer_sequence<int, Bytes / sizeof(Real<S>)>{}),
     ...);
    std::memcpy(static_cast<void*>(column + row), &sum, Bytes);
  }
  return row;
}

/// The `substitute_panel` of blocked_lu.hpp, for operands whose rows are one element apart in the same direction.
template <class S>
[[gnu::target("avx2,fma"), gnu::flatten, gnu::noinline]] void substitute_panel(int rows, Matrix<const S> t,
                                                                               bool unit_diagonal, Matrix<S> b,
                                                                               int cols) {
  S triangle[width][width];
  Divisor<S> diagonal[width]{};
  unrolled<width>([&](auto i) {
    if (!unit_diagonal) diagonal[i] = Divisor<S>(t(i, i));
    unrolled<decltype(i)::value>([&](auto k) { triangle[i][k] = t(i, k); });
  });
  // The other rows are taken in the order of their addresses.
  const int others = rows - width;
  const int lowest = b.row_step == 1 && others > 0 ? width : rows - 1;
  const Matrix<const S> below{&t(lowest, 0), 1, t.col_step};
  constexpr auto steps = std::make_integer_sequence<int, width>{};
  for (int j = 0; j < cols; ++j) {
    S x[width];
    unrolled<width>([&](auto i) {
      x[i] = b(i, j);
      unrolled<decltype(i)::value>([&](auto k) { x[i] = subtract_product(x[i], triangle[i][k], x[k]); });
      if (!unit_diagonal) x[i] = diagonal[i].divide(x[i]);
    });
    unrolled<width>([&](auto i) { b(i, j) = x[i]; });
    S* const column = &b(lowest, j);
    int row = subtract_vectors<32>(0, others, below, x, column, steps);
    if constexpr (sizeof(S) < 16) row = subtract_vectors<16>(row, others, below, x, column, steps);
    for (; row < others; ++row) {
      unrolled<width>([&](auto k) { column[row] = subtract_product(column[row], below(row, k), x[k]); });
    }
  }
}

}  // namespace myriad::detail::host::avx2
#endif
