// LU factorisation and substitution by one CPU thread.
#pragma once

#include <algorithm>
#include <utility>

#include "../algorithm/arithmetic.hpp"
#include "../algorithm/divisor.hpp"
#include "../algorithm/in_memory.hpp"
#include "../algorithm/memory_panel.hpp"
#include "../algorithm/product.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "one_thread.hpp"

namespace myriad::detail::host {

/// Applies swaps `first` to `last - 1` of a pivot list to the rows of `a`, or undoes them.
template <class S>
void swap_rows(Matrix<S> a, int cols, const int* pivots, int first, int last, bool undo = false) {
  const auto for_each_swap = [&](auto visit) {
    for (int step = first; step < last; ++step) {
      const int k = undo ? first + last - 1 - step : step;
      visit(k, pivots[k] - 1);
    }
  };
  if (a.col_step == 1) {
    for_each_swap([&](int k, int other) {
      if (other != k) std::swap_ranges(&a(k, 0), &a(k, 0) + cols, &a(other, 0));
    });
  } else {
    for (Index j = 0; j < cols; ++j) for_each_swap([&](int k, int other) { std::swap(a(k, j), a(other, j)); });
  }
}

/// One block step of forward substitution with the lower triangle `t` of `rows` rows: solves for the first `width`
/// rows of b, and eliminates them from the rest.
template <class S>
void substitute_panel(int rows, int width, Factor<S> t, bool unit_diagonal, Matrix<S> b, int cols) {
  if (substitute_in_vectors(rows, width, t, unit_diagonal, b, cols)) return;
  for (Index j = 0; j < cols; ++j) {
    for (int k = 0; k < width; ++k) {
      const S known = unit_diagonal ? b(k, j) : Divisor<S>(t(k, k)).divide(b(k, j));
      b(k, j) = known;
      for (int i = k + 1; i < rows; ++i) b(i, j) = subtract_product(b(i, j), t(i, k), known);
    }
  }
}

/// getrf, without its info.
template <class S>
void factor_in_place(int rows, int cols, Matrix<S> a, int* pivots) {
  PivotSearch<1> search{};
  const int steps = smaller(rows, cols);
  for (int first = 0, last = 0; first < steps; first = last) {
    last = first + smaller(panel_width, steps - first);
    factor_panel<panel_width>(Alone({}), search, rows, a, pivots, first, last);
    swap_rows(a, first, pivots, first, last);
    if (last == cols) break;
    swap_rows(a.from(0, last), cols - last, pivots, first, last);
    substitute_panel(rows - first, last - first, Factor<S>{a.from(first, first).as_const()}, true, a.from(first, last),
                     cols - last);
  }
}

/// Overwrites b with the solution of t x = b, for n > 0.
template <class S>
void solve_triangle(int n, Factor<S> t, bool upper, bool unit_diagonal, Matrix<S> b, int cols) {
  if (upper) {
    // Back substitution is forward substitution with everything in reverse order.
    t.matrix = t.matrix.reversed(n);
    b = b.rows_reversed(n);
  }
  for (int k = 0; k < n; k += panel_width) {
    substitute_panel(n - k, smaller(panel_width, n - k), t.from(k, k), unit_diagonal, b.from(k, 0), cols);
  }
}

/// Writes the inverse of a lower triangle, with zeros above it. They take no part in the substitution.
template <class S>
void invert_lower(int n, Matrix<const S> t, bool unit_diagonal, Matrix<S> inverse) {
  assign_in_team(Alone({}), inverse, n, n, [](Index i, Index j) { return from_real<S>(i == j ? 1 : 0); });
  for (int k = 0; k < n; k += panel_width) {
    const int width = smaller(panel_width, n - k);
    substitute_panel(n - k, width, Factor<S>{t.from(k, k)}, unit_diagonal, inverse.from(k, 0), k + width);
  }
}

/// getri, apart from the factors, for n > 0.
template <class S>
void invert_factors(int n, Matrix<const S> lu, const int* pivots, Matrix<S> inverse) {
  invert_lower(n, lu, true, inverse);
  solve_triangle<S>(n, {lu}, true, false, inverse, n);
  swap_rows(inverse.transposed(), n, pivots, 0, n, true);
}

/// Overwrites b with the solution of op(A) x = b, for n > 0.
template <class S>
void substitute_in_place(int n, Op op, Matrix<const S> lu, const int* pivots, Matrix<S> b, int cols) {
  const bool transposed = op != Op::none;
  if (!transposed) swap_rows(b, cols, pivots, 0, n);
  // The unit triangle comes first in LU, and last in its transpose.
  for (int pass = 0; pass < 2; ++pass) {
    solve_triangle<S>(n, {transposed ? lu.transposed() : lu, op == Op::adjoint}, pass == 1, transposed == (pass == 1),
                      b, cols);
  }
  if (transposed) swap_rows(b, cols, pivots, 0, n, true);
}

}  // namespace myriad::detail::host
