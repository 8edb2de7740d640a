// The steps of a recursion that solve with a triangle or take known rows out of others: for many columns, or few.
#pragma once

#include <type_traits>

#include "../algorithm/divisor.hpp"
#include "../algorithm/strip_substitution.hpp"
#include "../algorithm/sweep.hpp"
#include "../algorithm/team.hpp"
#include "../core/operand.hpp"
#include "assignment.hpp"

namespace myriad::detail::gpu {

/// A block takes a strip of columns; or one tile of it, if the unknowns are known.
template <class Work, class Shape, int MinBlocks>
struct StripKernel : Work {
  using S = typename Work::Scalar;
  static constexpr int block_size = Shape::warps * warp_size;
  static constexpr int min_blocks = MinBlocks;
  using Shared = StripExchange<S, Shape>;

  [[nodiscard]] MYRIAD_INLINE int tiles_in_strip() const { return divide_up(this->rows.size(), Shape::rows); }
  [[nodiscard]] MYRIAD_INLINE int blocks_in_strip() const { return this->solves() ? 1 : tiles_in_strip(); }
  [[nodiscard]] MYRIAD_INLINE int tiles() const { return blocks_in_strip() * divide_up(this->cols, Shape::cols); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& exchange) const {
    using Strip = StripSubstitution<Work, Shape, Threads>;
    const TileOfBatch work(block, tiles());
    const int last = work.tile % blocks_in_strip();
    const int left = work.tile / blocks_in_strip() * Shape::cols;
    if constexpr (std::is_same_v<Work, Product<S>>) {
      if (this->triangular && Strip::top_of(*this, last) >= this->rows.first + left + Shape::cols) return;
    }
    Strip strip(threads, exchange, *this, work.matrix, left);
    MYRIAD_UNROLL_BY(1)
    for (int from_end = this->solves() ? tiles_in_strip() - 1 : last; from_end >= last; --from_end) {
      strip.run(Strip::top_of(*this, from_end));
    }
  }
};

/// For known unknowns. A block takes a few rows of one column, and its warps share out the terms.
template <class S>
struct VectorProductKernel : Sweep<S> {
  using Sweep<S>::rows, Sweep<S>::cols, Sweep<S>::terms;
  static constexpr int warps = 8;
  static constexpr int together = 64 / int{sizeof(S)};
  static constexpr int block_size = warps * warp_size;
  static constexpr int min_blocks = 4;
  struct Shared {
    S sums[warps][warp_size];
  };

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return divide_up(rows.size(), warp_size) * cols; }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const Team<Threads, warp_size, warps> team(threads);
    const TileOfBatch work(block, tiles());
    const int row = rows.first + work.tile / cols * warp_size + team.lane();
    const Matrix<const S> left = this->lower(work.matrix).from(row, 0);
    const Matrix<S> column = this->unknowns(work.matrix).from(0, work.tile % cols).transposed();
    S sum{};
    MYRIAD_UNROLL_BY(1)
    for (int first = terms.first + team.group() * together; first < terms.last; first += warps * together) {
      S multipliers[together];
      S known[together];
      load_row(multipliers, left.from(0, first), row < rows.last ? terms.last - first : 0);
      load_row(known, column.from(0, first), terms.last - first);
      MYRIAD_UNROLL
      for (int k = 0; k < together; ++k) sum = subtract_product(sum, this->turned(multipliers[k]), known[k]);
    }
    shared.sums[team.group()][team.lane()] = sum;
    team.sync();
    if (!team.in_first_warp() || row >= rows.last) return;
    MYRIAD_UNROLL
    for (int i = 1; i < warps; ++i) sum = add(sum, shared.sums[i][team.lane()]);
    column(0, row) = add(column(0, row), sum);
  }
};

/// For as many rows as terms. A block takes one column, a thread one row, and the triangle passes by a step ahead.
template <class S>
struct VectorTriangleKernel : Sweep<S> {
  using Sweep<S>::rows, Sweep<S>::cols, Sweep<S>::unit_diagonal;
  static constexpr int capacity = 256;
  static constexpr int width = sizeof(S) == 16 ? 8 : 16;
  static constexpr int block_size = capacity;
  static constexpr int min_blocks = sizeof(S) == 4 ? 4 : 2;
  struct Shared {
    S known[capacity];
  };

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return cols; }
  [[nodiscard]] int threads_in_use() const { return round_up(rows.size(), warp_size); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const Team<Threads, warp_size, capacity / warp_size> team(threads);
    const TileOfBatch work(block, cols);
    const int row = team.rank();
    const bool inside = row < rows.size();
    const Matrix<const S> t = this->lower(work.matrix).from(rows.first + row, rows.first);
    S* const unknown = &this->unknowns(work.matrix)(rows.first + row, work.tile);
    S next[width];
    const auto fetch = [&](int first) { load_row(next, t.from(0, first), inside ? row - first : 0); };
    fetch(0);
    S sum = this->turned(load_if(inside, unknown));
    const Divisor<S> diagonal(load_if(inside && !unit_diagonal, &t(0, row)));

    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < rows.size(); first += width) {
      S multipliers[width];
      MYRIAD_UNROLL
      for (int k = 0; k < width; ++k) multipliers[k] = next[k];
      fetch(first + width);
      if (team.group() == first / warp_size) {
        MYRIAD_UNROLL
        for (int k = 0; k < width; ++k) {
          if (!unit_diagonal && row == first + k) sum = diagonal.divide(sum);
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
    if (inside) *unknown = unsigned_zeros(this->turned(sum));
  }
};

}  // namespace myriad::detail::gpu
