// The step of a recursive LU that solves with a diagonal block, for many right-hand sides or for few.
#pragma once

#include <type_traits>

#include "../algorithm/block_product.hpp"
#include "../algorithm/divisor.hpp"
#include "../algorithm/lower_solve.hpp"
#include "../algorithm/product.hpp"
#include "../algorithm/team.hpp"
#include "../core/operand.hpp"
#include "assignment.hpp"

namespace myriad::detail::gpu {

/// One of the triangles of LU factors or of their transpose.
template <class S>
struct Triangle {
  Batch<const S> matrix;
  bool conjugate, lower, unit_diagonal;
};

/// Overwrites the `rows` x `cols` of x with the solution. From column `zeros_from`, x is lower triangular.
template <class S>
struct TriangleStep {
  Triangle<S> triangle;
  Batch<S> x;
  int rows, cols, zeros_from;

  // Back substitution is forward substitution with everything in reverse order.
  [[nodiscard]] MYRIAD_INLINE Matrix<const S> lower(Index matrix) const {
    return in_order(triangle.matrix[matrix], rows - 1);
  }
  [[nodiscard]] MYRIAD_INLINE Matrix<S> unknowns(Index matrix) const { return in_order(x[matrix], 0); }

  template <class Element>
  [[nodiscard]] MYRIAD_INLINE Matrix<Element> in_order(Matrix<Element> m, int last_col) const {
    const Index sign = triangle.lower ? 1 : -1;
    return {in_global_memory(&m(triangle.lower ? 0 : rows - 1, triangle.lower ? 0 : last_col)), sign * m.row_step,
            last_col > 0 ? sign * m.col_step : m.col_step};
  }

  /// The adjoint system is the conjugate of a transposed one.
  [[nodiscard]] MYRIAD_INLINE S turned(S value) const { return conjugate_if(triangle.conjugate, value); }
};

/// A block takes a strip of columns, one tile after another. A tile loses the terms of the rows above it in a product,
/// and is then solved in the same registers. `Narrow` strips are twice as many, and each is done sooner.
template <class S, bool Narrow = false>
struct TriangleKernel : TriangleStep<S> {
  using Base = TriangleStep<S>;
  using Base::triangle, Base::rows, Base::cols;
  using Shape = ProductShape<S, 1, 4, sizeof(S) == 16 ? 4 : 8, (sizeof(S) == 4 ? 8 : 4) / (Narrow ? 2 : 1)>;
  static constexpr int side = Shape::rows;
  static constexpr int block_size = Shape::warps * warp_size;
  static constexpr int min_blocks = std::is_same_v<S, Complex<float>> ? 3 : 4;
  struct DiagonalBlock {
    S columns[side][side + 1];
    S reciprocal[side];
  };
  union Shared {
    typename Shape::Slices slices[2];
    DiagonalBlock diagonal;
  };

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(cols, Shape::cols); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const Team<Threads, warp_size, Shape::warps> team(threads);
    const TileOfBatch work(block, tiles());
    const int left = work.tile * Shape::cols;
    const int first = larger(0, left - this->zeros_from);
    MYRIAD_UNROLL_BY(1)
    for (int top = first; top < rows; top += side) {
      const Matrix<const S> t = this->lower(work.matrix).from(top, 0);
      const Matrix<S> strip = this->unknowns(work.matrix).from(0, left);
      const int height = smaller(side, rows - top);
      BlockProduct<S, Shape, Threads> product(team, strip.from(top, 0), height, cols - left);
      if (top == first) start_to_hold(team, t.from(0, top), height, shared.diagonal);
      product.compute({t.from(0, first), triangle.conjugate}, strip.from(first, 0).as_const(), top - first,
                      shared.slices);
      if (top > first) {
        team.sync();
        start_to_hold(team, t.from(0, top), height, shared.diagonal);
      }
      const bool ordinary = finish_holding(team, height, shared.diagonal);
      if (team.any_in_warp(ordinary && !product.warp_is_idle())) solve(threads, product, height, shared.diagonal);
      product.store();
      team.sync();
      if (ordinary) continue;
      if (team.rank() < smaller(Shape::cols, cols - left))
        solve_carefully(strip.from(top, team.rank()), height, shared.diagonal);
      team.sync();
    }
  }

 private:
  template <class Team>
  MYRIAD_INLINE void start_to_hold(const Team& team, Matrix<const S> t, int height, DiagonalBlock& held) const {
    const int inner = team.rank() % side;
    MYRIAD_UNROLL_BY(4)
    for (int outer = team.rank() / side; outer < height; outer += block_size / side) {
      const int row = triangle.matrix.row_major ? outer : inner;
      const int col = triangle.matrix.row_major ? inner : outer;
      if (col <= row && row < height) team.threads().start_copy(&held.columns[col][row], &t(row, col));
    }
  }

  /// Returns whether the reciprocals will serve. Past a zero pivot anything does, for the result will be NaN.
  template <class Team>
  MYRIAD_INLINE bool finish_holding(const Team& team, int height, DiagonalBlock& held) const {
    team.threads().finish_copies();
    // Each thread has copied the diagonal element of its own line, or none.
    const int k = team.rank() % side;
    const bool divides = !triangle.unit_diagonal && k < height && k % (block_size / side) == team.rank() / side;
    const S pivot = load_if(divides, &held.columns[k][k]);
    if (divides) held.reciprocal[k] = reciprocal(pivot);
    // The vote changes nothing, but tells the compiler that a branch on the result keeps the warp together.
    return !team.any_in_warp(team.sync_and_any(!is_zero(pivot) && !Divisor<S>(pivot).is_ordinary()));
  }

  template <class Threads, class Product>
  MYRIAD_INLINE void solve(Threads threads, Product& product, int height, const DiagonalBlock& held) const {
    product.for_each([&](S& value) { value = this->turned(value); });
    const auto substitute = [&](auto divides) {
      const auto element = [&](int i, int k) { return held.columns[k][i]; };
      solve_lower<2>(ColumnLanes<Threads>(threads), height, product.tile, element,
                     [&](int k, S(&values)[Shape::lane_cols]) {
                       if (int{divides} == 0) return;
                       const S factor = held.reciprocal[k];
                       MYRIAD_UNROLL
                       for (S& value : values) value = multiply(value, factor);
                     });
    };
    // Skipping complex multiplications is worth a second copy of the loop.
    if constexpr (is_complex<S>) {
      triangle.unit_diagonal ? substitute(Constant<0>{}) : substitute(Constant<1>{});
    } else {
      substitute(!triangle.unit_diagonal);
    }
    product.for_each([&](S& value) { value = unsigned_zeros(this->turned(value)); });
  }

  /// One column in memory, for any diagonal.
  MYRIAD_INLINE void solve_carefully(Matrix<S> column, int height, const DiagonalBlock& held) const {
    MYRIAD_UNROLL_BY(1)
    for (int i = 0; i < height; ++i) {
      S sum = column(i, 0);
      MYRIAD_UNROLL_BY(1)
      for (int k = 0; k < i; ++k) sum = subtract_product(sum, this->turned(held.columns[k][i]), column(k, 0));
      column(i, 0) = unsigned_zeros(Divisor<S>(this->turned(held.columns[i][i])).divide(sum));
    }
  }
};

/// A block takes one column, a thread one row, and the triangle passes by a step ahead of them.
template <class S>
struct VectorTriangleKernel : TriangleStep<S> {
  using Base = TriangleStep<S>;
  using Base::triangle, Base::rows, Base::cols;
  static constexpr int capacity = 256;
  static constexpr int width = sizeof(S) == 16 ? 8 : 16;
  static constexpr int block_size = capacity;
  static constexpr int min_blocks = sizeof(S) == 4 ? 4 : 2;
  struct Shared {
    S known[capacity];
  };

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return cols; }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const Team<Threads, warp_size, capacity / warp_size> team(threads);
    const TileOfBatch work(block, cols);
    const int row = team.rank();
    const Matrix<const S> t = this->lower(work.matrix).from(row, 0);
    S* const unknown = &this->unknowns(work.matrix)(row, work.tile);
    S next[1][width];
    const auto fetch = [&](int first) {
      for_each_strided(next, t.from(0, first), row < rows ? 1 : 0, row - first,
                       [](S& value, const S* element, bool inside) { value = load_if(inside, element); });
    };
    fetch(0);
    S sum = this->turned(load_if(row < rows, unknown));
    const Divisor<S> diagonal(load_if(row < rows && !triangle.unit_diagonal, &t(0, row)));

    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < rows; first += width) {
      S multipliers[width];
      MYRIAD_UNROLL
      for (int k = 0; k < width; ++k) multipliers[k] = next[0][k];
      fetch(first + width);
      if (team.group() == first / warp_size) {
        MYRIAD_UNROLL
        for (int k = 0; k < width; ++k) {
          if (!triangle.unit_diagonal && row == first + k) sum = diagonal.divide(sum);
          const S known = team.broadcast(sum, first % warp_size + k);
          sum = select(row > first + k, subtract_product(sum, multipliers[k], known), sum);
        }
        if (first <= row && row < first + width) shared.known[row] = sum;
      }
      team.sync();
      if (team.group() > first / warp_size) {
        MYRIAD_UNROLL
        for (int k = 0; k < width; ++k) sum = subtract_product(sum, multipliers[k], shared.known[first + k]);
      }
    }
    if (row < rows) *unknown = unsigned_zeros(this->turned(sum));
  }
};

}  // namespace myriad::detail::gpu
