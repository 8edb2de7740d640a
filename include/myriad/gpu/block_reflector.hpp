// Applies many reflectors at once, by products: for columns too long for registers, and where tensor cores are quicker.
//
// With G = V^H V and D = diag(1 / tau), Q c is c - V y, where y solves (D + the upper part of G) y = V^H c. The adjoint
// of Q takes the adjoint of that triangle.
#pragma once

#include "../algorithm/divisor.hpp"
#include "../algorithm/elementwise.hpp"
#include "../algorithm/householder.hpp"
#include "../core/context.hpp"
#include "../core/qr_jobs.hpp"
#include "../core/temporary.hpp"
#include "elementwise_kernel.hpp"
#include "sweeps.hpp"

namespace myriad::detail::gpu {

/// Writes out the columns that a `ReflectJob` starts from.
template <class S>
struct StartingColumnsJob : ElementwiseJob<S> {
  ReflectJob<S> of;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    return starting_element(of, index, row, col);
  }
};

/// Writes out V, padded with zeros. A reflector that does nothing becomes a column of zeros.
template <class S>
struct BlockVectorsJob : ElementwiseJob<S> {
  Batch<const S> v, tau;
  int v_rows, steps;
  bool conjugate;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    const S scalar = load_if(col < steps, &tau[index](col, 0));
    const S stored = load_if(col < steps && col < row && row < v_rows, &v[index](row, col));
    return select(is_zero(scalar), S{}, select(row == col, from_real<S>(1), conjugate_if(conjugate, stored)));
  }
};

/// Writes out the diagonal of -D as a row, with -1 for a reflector that does nothing.
template <class S>
struct BlockDiagonalJob : ElementwiseJob<S> {
  Batch<const S> tau;
  int steps;
  bool conjugate;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int, int col) const {
    const S scalar = load_if(col < steps, &tau[index](col, 0));
    const S one = from_real<S>(1);
    return conjugate_if(conjugate, Divisor<S>(select(is_zero(scalar), one, scalar)).divide(negate(one)));
  }
};

/// How many reflectors make a block.
inline constexpr int reflectors_in_block = 64;

template <class S>
void reflect_in_blocks(const Context& context, const ReflectJob<S>& job) {
  if (!job.from.starts_with(job.to.as_const()) || job.from_rows < job.rows) {
    launch_elementwise(context, StartingColumnsJob<S>{{job.batch, job.rows, job.cols, job.to}, job});
  }
  const int reflectors = job.steps_for(job.cols);
  if (reflectors == 0) return;
  const int widest = round_up(smaller(reflectors, reflectors_in_block), slice_depth);
  const int tallest = round_up(job.rows, slice_depth);
  const std::size_t each = to_size(widest * (Index{tallest} + widest + job.cols)) * sizeof(S);
  const Index piece = items_in_temporary(job.batch, job.rows, each);
  const Temporary<S> v(context, piece, tallest, widest);
  const Temporary<S> gram(context, piece, widest, widest);
  const Temporary<S> y(context, piece, widest, job.cols);
  Batch<S> diagonal = gram.batch();
  ++diagonal.ld;

  for_each_piece(job.batch, piece, [&](Index first, Index count) {
    const Sweeps<S> sweeps(context, count);
    const int blocks = divide_up(reflectors, widest);
    for (int done = 0; done < blocks; ++done) {
      const int k = job.step_after(done, blocks) * widest;
      const int left = job.of_identity ? k : 0;
      const int rows = job.rows - k;
      const int cols = job.cols - left;
      const int width = smaller(widest, round_up(reflectors - k, slice_depth));
      const Batch<S> c = job.to.skip(first).from(k, left);
      const Batch<const S> tau = job.tau.skip(first).from(k, 0);
      const auto negated_projection = [&](Batch<const S> of, int its_cols, Batch<S> to) {
        sweeps.subtract_product({width, its_cols, rows}, v.input().transposed(), true, of, to, Start::zero);
      };
      launch_elementwise(context, BlockVectorsJob<S>{{count, round_up(rows, slice_depth), width, v.batch()},
                                                     job.v.skip(first).from(k, k),
                                                     tau,
                                                     rows,
                                                     reflectors - k,
                                                     job.conjugate});
      negated_projection(v.input(), width, gram.batch());
      launch_elementwise(
          context, BlockDiagonalJob<S>{{count, 1, width, diagonal}, tau, reflectors - k, job.conjugate != job.adjoint});
      negated_projection(c.as_const(), cols, y.batch());
      sweeps.solve_triangle({gram.input(), false, !job.adjoint, false, y.batch(), width, cols});
      sweeps.subtract_product({rows, cols, width}, v.input(), false, y.input(), c, Start::stored);
    }
  });
}

}  // namespace myriad::detail::gpu
