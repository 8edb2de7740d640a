// The step of a recursive LU that takes known rows out of others, for many right-hand sides or for few.
#pragma once

#include "../algorithm/block_product.hpp"
#include "../algorithm/product.hpp"
#include "../algorithm/team.hpp"
#include "../core/operand.hpp"
#include "assignment.hpp"

namespace myriad::detail::gpu {

/// c -= a b, for c of `rows` x `cols`. From column `zeros_from`, b is lower triangular.
template <class S>
struct ProductStep {
  Batch<const S> a;
  bool conjugate_a;
  Batch<const S> b;
  Batch<S> c;
  int rows, cols, terms, zeros_from;
  /// Whether the last term comes first, as it does in back substitution.
  bool backward;
};

template <class S>
struct ProductKernel : ProductStep<S> {
  using Shape = ProductShape<S, 2, 2, 32 / int{sizeof(S)}, 8>;
  using Base = ProductStep<S>;
  using Base::a, Base::conjugate_a, Base::b, Base::c, Base::rows, Base::cols, Base::terms, Base::zeros_from;
  static constexpr int block_size = Shape::warps * warp_size;
  static constexpr int min_blocks = on_tensor_cores<S> ? 4 : 3;
  struct Shared {
    typename Shape::Slices slices[2];
  };

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(rows, Shape::rows) * divide_up(cols, Shape::cols); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const TileOfBatch work(block, tiles());
    const int top = work.tile % divide_up(rows, Shape::rows) * Shape::rows;
    const int left = work.tile / divide_up(rows, Shape::rows) * Shape::cols;
    const int first = larger(0, left - zeros_from);
    Matrix<const S> left_terms = a[work.matrix].from(top, first).transposed();
    Matrix<const S> right_terms = b[work.matrix].from(first, left);
    if (this->backward) {
      left_terms = left_terms.rows_reversed(terms);
      right_terms = right_terms.rows_reversed(terms);
    }
    BlockProduct<S, Shape, Threads> product(Team<Threads, warp_size, Shape::warps>(threads),
                                            c[work.matrix].from(top, left), rows - top, cols - left);
    product.compute({left_terms.transposed(), conjugate_a}, right_terms, terms - first, shared.slices);
    product.store();
  }
};

/// A block takes a few rows of one column, and its warps share out the terms.
template <class S>
struct VectorProductKernel : ProductStep<S> {
  using Base = ProductStep<S>;
  using Base::a, Base::conjugate_a, Base::b, Base::c, Base::rows, Base::cols, Base::terms;
  static constexpr int warps = 8;
  static constexpr int together = smaller(16, 64 / int{sizeof(S)});
  static constexpr int block_size = warps * warp_size;
  static constexpr int min_blocks = 4;
  struct Shared {
    S sums[warps][warp_size];
  };

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(rows, warp_size) * cols; }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const Team<Threads, warp_size, warps> team(threads);
    const TileOfBatch work(block, tiles());
    const int row = work.tile / cols * warp_size + team.lane();
    const int col = work.tile % cols;
    const Matrix<const S> left = a[work.matrix].from(row, 0);
    const Matrix<const S> right = b[work.matrix].from(0, col).transposed();
    const auto load = [](S& value, const S* element, bool inside) { value = load_if(inside, element); };
    S sum{};
    MYRIAD_UNROLL_BY(1)
    for (int first = team.group() * together; first < terms; first += warps * together) {
      S multipliers[1][together];
      S known[1][together];
      for_each_strided(multipliers, left.from(0, first), row < rows ? 1 : 0, terms - first, load);
      for_each_strided(known, right.from(0, first), 1, terms - first, load);
      MYRIAD_UNROLL
      for (int k = 0; k < together; ++k)
        sum = subtract_product(sum, conjugate_if(conjugate_a, multipliers[0][k]), known[0][k]);
    }
    shared.sums[team.group()][team.lane()] = sum;
    team.sync();
    if (!team.in_first_warp() || row >= rows) return;
    S& result = c[work.matrix](row, col);
    MYRIAD_UNROLL
    for (int i = 1; i < warps; ++i) sum = add(sum, shared.sums[i][team.lane()]);
    result = add(result, sum);
  }
};

}  // namespace myriad::detail::gpu
