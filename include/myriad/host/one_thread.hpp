// The hardware of a team on the CPU: one thread and its vector registers.
#pragma once

#include <cstring>
#include <utility>

#include "../algorithm/arithmetic.hpp"
#include "../algorithm/divisor.hpp"
#include "../algorithm/product.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"

namespace myriad::detail::host {

struct OneThread {
  [[nodiscard]] MYRIAD_INLINE static int index() { return 0; }

  /// `substitute_panel` for a full panel with contiguous columns, forward or reversed. Returns false for any other.
  template <class S>
  static bool substitute_in_vectors(int rows, int width, Factor<S> t, bool unit_diagonal, Matrix<S> b, int cols) {
    const Index step = b.row_step;
    if (width != terms || t.conjugate || t.matrix.row_step != step || (step != 1 && step != -1)) return false;
    S triangle[terms][terms];
    Divisor<S> diagonal[terms]{};
    unrolled<terms>([&](auto i) {
      if (!unit_diagonal) diagonal[i] = Divisor<S>(t(i, i));
      unrolled<decltype(i)::value>([&](auto k) { triangle[i][k] = t(i, k); });
    });
    // The other rows are taken in the order of their addresses.
    const int others = rows - terms;
    const int lowest = step == 1 && others > 0 ? terms : rows - 1;
    const Matrix<const S> below{&t.matrix(lowest, 0), 1, t.matrix.col_step};
    for (int j = 0; j < cols; ++j) {
      S x[terms];
      unrolled<terms>([&](auto i) {
        x[i] = b(i, j);
        unrolled<decltype(i)::value>([&](auto k) { x[i] = subtract_product(x[i], triangle[i][k], x[k]); });
        if (!unit_diagonal) x[i] = diagonal[i].divide(x[i]);
      });
      unrolled<terms>([&](auto i) { b(i, j) = x[i]; });
      S* const column = &b(lowest, j);
      int row = subtract_vectors<32>(0, others, below, x, column);
      if constexpr (sizeof(S) < 16) row = subtract_vectors<16>(row, others, below, x, column);
      for (; row < others; ++row) {
        unrolled<terms>([&](auto k) { column[row] = subtract_product(column[row], below(row, k), x[k]); });
      }
    }
    return true;
  }

 private:
  static constexpr int terms = 4;

  template <class Vector, class S, int... Part>
  static void subtract_complex(Vector& sum, const Vector& left, S factor, std::integer_sequence<int, Part...>) {
    const Vector turned{left[Part ^ 1]...};
    const Vector signs{(Part % 2 == 0 ? -1 : 1)...};
    sum = sum - left * factor.re - turned * (signs * factor.im);
  }

  /// Takes as many whole vectors as fit from row i on, and returns the next row. The operations are those of
  /// `subtract_product`, in its order.
  template <int Bytes, class S>
  static int subtract_vectors(int i, int end, Matrix<const S> a, const S (&factors)[terms], S* column) {
    using Vector [[gnu::vector_size(Bytes)]] = Real<S>;
    constexpr int length = Bytes / sizeof(S);
    for (; i + length <= end; i += length) {
      Vector sum;
      std::memcpy(&sum, column + i, Bytes);
      unrolled<terms>([&](auto k) {
        Vector left;
        std::memcpy(&left, a.origin + i + k * a.col_step, Bytes);
        if constexpr (is_complex<S>) {
          subtract_complex(sum, left, factors[k], std::make_integer_sequence<int, 2 * length>{});
        } else {
          sum -= left * factors[k];
        }
      });
      std::memcpy(static_cast<void*>(column + i), &sum, Bytes);
    }
    return i;
  }
};

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(Work work) {
  work();
}
#endif

/// Compilers assume the oldest x86-64, which has half the vector width and no fused multiply-add.
template <class Work>
void with_widest_vectors(Work work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(work);
#endif
  work();
}

}  // namespace myriad::detail::host
