// The hardware of a team on the CPU. Compilers assume the oldest x86-64, which has narrow vectors and no fused
// multiply-add, so the choice of instructions is made at run time. It changes no result.
#pragma once

#include "../algorithm/product.hpp"
#include "../algorithm/team.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "avx2.hpp"

namespace myriad::detail::host {

using Alone = Team<OneThread, 1, 1>;

/// `substitute_panel` for a full panel. Returns false for any other, or if the processor lacks the vectors.
template <class S>
bool substitute_in_vectors([[maybe_unused]] int rows, [[maybe_unused]] int width, [[maybe_unused]] Factor<S> t,
                           [[maybe_unused]] bool unit_diagonal, [[maybe_unused]] Matrix<S> b,
                           [[maybe_unused]] int cols) {
#ifdef __x86_64__
  if (width == panel_width && avx2::is_supported()) {
    const bool down_columns = (b.row_step == 1 || b.row_step == -1) && t.matrix.row_step == b.row_step;
    (down_columns && !t.conjugate ? avx2::substitute_panel<true, S>
                                  : avx2::substitute_panel<false, S>)(rows, t, unit_diagonal, b, cols);
    return true;
  }
#endif
  return false;
}

/// Subtracts a x from a line of elements. The columns of `a` are contiguous.
template <class S>
void subtract_columns(int length, Matrix<const S> a, const S (&x)[panel_width], S* line) {
#ifdef __x86_64__
  if (avx2::is_supported()) return avx2::subtract_line<true, S>(length, a, x, line);
#endif
  for (int k = 0; k < panel_width; ++k) {
    for (int i = 0; i < length; ++i) line[i] = subtract_product(line[i], a(i, k), x[k]);
  }
}

template <class Work>
void with_best_instructions(Work work) {
#ifdef __x86_64__
  if (avx2::is_supported()) return avx2::run(work);
#endif
  work();
}

}  // namespace myriad::detail::host
