// Moves matrices between global memory, a staging area in shared memory, and a team's registers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../algorithm/arithmetic.hpp"
#include "../algorithm/divisor.hpp"
#include "../algorithm/team.hpp"
#include "../algorithm/tile.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"

namespace myriad::detail::gpu {

/// How teams of a given size are packed into blocks.
template <int TeamSize>
struct Packing {
  static constexpr int block_size = TeamSize > warp_size ? TeamSize : 2 * warp_size;
  static constexpr int teams_per_block = block_size / TeamSize;
  static constexpr int teams_per_warp = larger(1, warp_size / TeamSize);

  static Index blocks(Index items) { return divide_up<Index>(items, teams_per_block); }
};

/// Which item of work a team has. Teams past the end repeat the last item without writing, so that warps stay whole.
template <int TeamSize>
struct Assignment {
  int slot;
  Index index;
  bool live;
  bool warp_is_idle;

  MYRIAD_INLINE Assignment(int thread, Index block, Index items) {
    constexpr unsigned per_warp = Packing<TeamSize>::teams_per_warp;
    constexpr int per_block = Packing<TeamSize>::teams_per_block;
    slot = per_block == 1 ? 0 : static_cast<int>(static_cast<unsigned>(thread) / TeamSize);
    warp_is_idle = block * per_block + static_cast<unsigned>(slot) / per_warp * per_warp >= items;
    live = block * per_block + slot < items;
    index = live ? block * per_block + slot : items - 1;
  }
};

/// The matrix that an item of work belongs to, if each has `items_each`.
MYRIAD_INLINE Index matrix_of(Index item, int items_each) { return items_each == 1 ? item : item / items_each; }

/// A column-major square for each team of a block, and where in it each row and column of the result lies.
template <class S, class Shape>
struct Stage {
  static constexpr int team_size = Shape::team_size;
  static constexpr int teams = Packing<team_size>::teams_per_block;
  static constexpr int side = Shape::side;
  static constexpr int ld = Shape::template ld<S>;
  // The padding spreads the teams of a warp over the banks.
  static constexpr int stride = team_size < warp_size ? (divide_up(ld * side, team_size) | 1) * team_size : ld * side;

  static constexpr std::size_t workspace_bytes = Shape::in_workspace ? stride * sizeof(S) : 0;
  using Place = std::conditional_t<(side > 256), std::uint16_t, std::uint8_t>;

  alignas(16) S at[teams][Shape::in_workspace ? 1 : stride];
  Place row_of[teams][side];
  Place col_of[teams][side];
};

template <class S, class Shape, class Team>
class TileIo {
  static constexpr int ld = Stage<S, Shape>::ld;

 public:
  using Tile = S[Shape::rows][Shape::cols];

  using Place = typename Stage<S, Shape>::Place;

  MYRIAD_INLINE TileIo(const Team& team, Stage<S, Shape>& stage, const Assignment<Team::size>& work, int n,
                       std::byte* workspace)
      : team_(team),
        stage_(stage),
        work_(work),
        n_(n),
        square_(Shape::in_workspace ? reinterpret_cast<S*>(workspace) : stage.at[work.slot]) {}

  [[nodiscard]] MYRIAD_INLINE int row(int i) const { return team_.lane() + i * Shape::lanes; }
  [[nodiscard]] MYRIAD_INLINE int col(int j) const { return team_.group() + j * Shape::groups; }
  [[nodiscard]] MYRIAD_INLINE S& staged(int r, int c) const { return square_[r + c * ld]; }
  [[nodiscard]] MYRIAD_INLINE Place& row_of(int r) const { return stage_.row_of[work_.slot][r]; }
  [[nodiscard]] MYRIAD_INLINE Place& col_of(int c) const { return stage_.col_of[work_.slot][c]; }

  /// Into registers, padded with zeros.
  MYRIAD_INLINE void load(const Batch<const S>& from, Tile& tile) const {
    load_as_stored(from, work_.index, tile);
    if (!from.row_major) return;
    stage(tile, true);
    team_.sync();
    // A square tile has staged its own padding.
    constexpr bool padded = Shape::rows * Shape::lanes == Shape::cols * Shape::groups;
    for_each([&](int i, int j) { tile[i][j] = padded || (row(i) < n_ && col(j) < n_) ? staged(row(i), col(j)) : S{}; });
  }

  /// Into the stage, visible to the team.
  MYRIAD_INLINE void load_to_stage(const Batch<const S>& from, int items_each) const {
    const int inner_step = from.row_major ? ld : 1;
    const int outer_step = from.row_major ? 1 : ld;
    const S* const origin = from.origin(matrix_of(work_.index, items_each)) + team_.lane();
    S* to = &square_[team_.lane() * inner_step + team_.group() * outer_step];
    // In the workspace the padding is written too, or tools would report reading it.
    const int end = Shape::in_workspace ? round_up(n_, warp_size) : n_;
    MYRIAD_UNROLL_BY(Shape::in_workspace ? 1 : 2)
    for (int outer = team_.group(); outer < end; outer += Shape::groups) {
      const S* const line = origin + outer * from.ld;
      if constexpr (Shape::in_workspace) {
        S values[Shape::rows];
        MYRIAD_UNROLL
        for (int i = 0; i < Shape::rows; ++i) values[i] = load_if(row(i) < n_ && outer < n_, line + i * Shape::lanes);
        for_each_row(end, [&](int i) { to[i * Shape::lanes * inner_step] = values[i]; });
      } else {
        for_each_row(n_, [&](int i) {
          team_.threads().start_copy(to + i * Shape::lanes * inner_step, line + i * Shape::lanes);
        });
      }
      to += Shape::groups * outer_step;
    }
    team_.threads().finish_copies();
    team_.sync();
  }

  MYRIAD_INLINE void stage(const Tile& tile, bool transposed) const {
    for_each([&](int i, int j) { (transposed ? staged(col(j), row(i)) : staged(row(i), col(j))) = tile[i][j]; });
  }

  /// Writes staged(row_of(i), col_of(j)) to element (i, j), once the whole team has arrived.
  /// If `Scaled`, multiplies it by `row_factors[i]`.
  template <bool Scaled = false>
  MYRIAD_INLINE void store(const Batch<S>& to, [[maybe_unused]] const S* row_factors = nullptr) const {
    const int inner_step = to.row_major ? ld : 1;
    const int outer_step = to.row_major ? 1 : ld;
    const Place* const inner_of = to.row_major ? &col_of(0) : &row_of(0);
    const Place* const outer_of = to.row_major ? &row_of(0) : &col_of(0);
    team_.sync();
    if (!work_.live) return;
    const S* from[Shape::rows];
    S factor[Shape::rows];
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) {
      const int inner = smaller(row(i), n_ - 1);
      from[i] = &square_[inner_of[inner] * inner_step];
      factor[i] = load_if(Scaled, row_factors + (Scaled ? inner : 0));
    }
    // Several lines are read before any is written, so that the reads overlap.
    constexpr int together = smaller(Shape::cols, larger(1, smaller(4, 128 / int{Shape::rows * sizeof(S)})));
    S* const origin = to.origin(work_.index) + team_.lane();
    MYRIAD_UNROLL_BY(1)
    for (int first = team_.group(); first < n_; first += together * Shape::groups) {
      S values[together][Shape::rows];
      MYRIAD_UNROLL
      for (int j = 0; j < together; ++j) {
        const int outer = smaller(first + j * Shape::groups, n_ - 1);
        const int offset = outer_of[outer] * outer_step;
        MYRIAD_UNROLL
        for (int i = 0; i < Shape::rows; ++i) {
          values[j][i] = from[i][offset];
          if constexpr (Scaled) values[j][i] = multiply(values[j][i], to.row_major ? row_factors[outer] : factor[i]);
        }
      }
      MYRIAD_UNROLL
      for (int j = 0; j < together; ++j) {
        S* const line = origin + (first + j * Shape::groups) * to.ld;
        for_each_row(first + j * Shape::groups < n_ ? n_ : 0, [&](int i) { line[i * Shape::lanes] = values[j][i]; });
      }
    }
  }

  /// `store`, with row i divided by `divisor(i)`. `factors` is shared memory for n elements.
  template <class Divisors>
  MYRIAD_INLINE void store_divided(const Batch<S>& to, S* factors, Divisors divisor) const {
    MYRIAD_UNROLL_BY(1)
    for (int i = team_.rank(); i < n_; i += Team::size) {
      const Divisor<S> own(divisor(i));
      factors[i] = own.is_ordinary() ? own.divide(from_real<S>(1)) : from_real<S>(1);
      MYRIAD_UNROLL_BY(1)
      for (int j = 0; !own.is_ordinary() && j < n_; ++j) staged(row_of(i), j) = own.divide(staged(row_of(i), j));
    }
    store<true>(to, factors);
  }

  template <class Visit>
  MYRIAD_INLINE static void for_each(Visit visit) {
    MYRIAD_UNROLL
    for (int j = 0; j < Shape::cols; ++j) {
      MYRIAD_UNROLL
      for (int i = 0; i < Shape::rows; ++i) visit(i, j);
    }
  }

  template <class Visit>
  MYRIAD_INLINE void for_each_row(int end, Visit visit) const {
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) {
      if (row(i) < end) visit(i);
    }
  }

 private:
  /// Neighbouring lanes read neighbouring addresses, so a row-major matrix arrives transposed.
  MYRIAD_INLINE void load_as_stored(const Batch<const S>& from, Index matrix, Tile& tile) const {
    const S* const origin = from.origin(matrix) + (team_.lane() + team_.group() * from.ld);
    const Index step = Shape::groups * from.ld;
    for_each(
        [&](int i, int j) { tile[i][j] = row(i) < n_ && col(j) < n_ ? (origin + j * step)[i * Shape::lanes] : S{}; });
  }

  const Team& team_;
  Stage<S, Shape>& stage_;
  const Assignment<Team::size>& work_;
  int n_;
  S* square_;
};

}  // namespace myriad::detail::gpu
