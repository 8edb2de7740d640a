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
  static constexpr int block_size = TeamSize > warp_size ? TeamSize : (TeamSize <= 2 ? 4 : 2) * warp_size;
  static constexpr int teams_per_block = block_size / TeamSize;
  static constexpr int teams_per_warp = larger(1, warp_size / TeamSize);

  static Index blocks(Index items) { return divide_up<Index>(items, teams_per_block); }
};

/// Which item of work a team has. Teams past the end repeat the last item without writing, so that warps stay whole.
template <int TeamSize>
struct Assignment {
  int slot;
  int first_slot_in_warp;
  Index first_in_warp;
  Index count;
  Index index;
  bool live;

  MYRIAD_INLINE Assignment(int thread, Index block, Index items) : count(items) {
    constexpr unsigned per_warp = Packing<TeamSize>::teams_per_warp;
    constexpr int per_block = Packing<TeamSize>::teams_per_block;
    slot = per_block == 1 ? 0 : static_cast<int>(static_cast<unsigned>(thread) / TeamSize);
    first_slot_in_warp = static_cast<int>(static_cast<unsigned>(slot) / per_warp * per_warp);
    first_in_warp = block * per_block + first_slot_in_warp;
    live = block * per_block + slot < items;
    index = live ? block * per_block + slot : items - 1;
  }

  [[nodiscard]] MYRIAD_INLINE bool warp_is_idle() const { return first_in_warp >= count; }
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
  /// Fewer lanes than this cannot fill a memory sector, so a warp moves all its teams' matrices together.
  static constexpr bool by_warp = Shape::lanes < 4 && Shape::lanes * sizeof(S) < 32;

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
    if constexpr (by_warp) {
      stage_by_warp(from, 1);
    } else {
      load_as_stored(from, work_.index, tile);
      if (!from.row_major) return;
      stage(tile, true);
      team_.sync();
    }
    // A square tile has staged its own padding.
    constexpr bool padded = !by_warp && Shape::rows * Shape::lanes == Shape::cols * Shape::groups;
    for_each([&](int i, int j) { tile[i][j] = padded || (row(i) < n_ && col(j) < n_) ? staged(row(i), col(j)) : S{}; });
  }

  /// Into the stage, visible to the team.
  MYRIAD_INLINE void load_to_stage(const Batch<const S>& from, int items_each) const {
    if constexpr (by_warp) {
      stage_by_warp(from, items_each);
    } else {
      const int inner_step = from.row_major ? ld : 1;
      const int outer_step = from.row_major ? 1 : ld;
      const S* const origin = from.origin(matrix_of(work_.index, items_each)) + team_.lane();
      S* to = &square_[team_.lane() * inner_step + team_.group() * outer_step];
      // In the workspace the padding is written too, or tools would report reading it.
      const int end = Shape::in_workspace ? divide_up(n_, warp_size) * warp_size : n_;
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
    const auto& inner_of = to.row_major ? stage_.col_of : stage_.row_of;
    const auto& outer_of = to.row_major ? stage_.row_of : stage_.col_of;
    if constexpr (by_warp) {
      team_.threads().sync_warp();
      for_each_in_warp<false>(to, 1, [&](int slot, int inner, int outer, S& element) {
        element = stage_.at[slot][inner_of[slot][inner] * inner_step + outer_of[slot][outer] * outer_step];
      });
    } else {
      team_.sync();
      if (!work_.live) return;
      const S* from[Shape::rows];
      S factor[Shape::rows];
      MYRIAD_UNROLL
      for (int i = 0; i < Shape::rows; ++i) {
        const int inner = smaller(row(i), n_ - 1);
        from[i] = &square_[inner_of[work_.slot][inner] * inner_step];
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
          const int offset = outer_of[work_.slot][outer] * outer_step;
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

  MYRIAD_INLINE void stage_by_warp(const Batch<const S>& from, int items_each) const {
    const int inner_step = from.row_major ? ld : 1;
    const int outer_step = from.row_major ? 1 : ld;
    for_each_in_warp<true>(from, items_each, [&](int slot, int inner, int outer, const S& element) {
      team_.threads().start_copy(&stage_.at[slot][inner * inner_step + outer * outer_step], &element);
    });
    team_.threads().finish_copies();
    team_.threads().sync_warp();
  }

  /// Deals the elements of the warp's matrices to its lanes in storage order.
  template <bool IdleTeamsToo, class Element, class Visit>
  MYRIAD_INLINE void for_each_in_warp(const Batch<Element>& matrices, int items_each, Visit visit) const {
    constexpr int side = Shape::capacity;
    constexpr int teams = Packing<Team::size>::teams_per_warp;
    constexpr unsigned elements = side * side * teams;
    static_assert(elements < 2048);
    const unsigned lane = static_cast<unsigned>(team_.threads().index()) % warp_size;

    if (n_ == side && matrices.ld == side && matrices.stride == side * side && matrices.pointers == nullptr &&
        items_each == 1 && work_.first_in_warp + teams <= work_.count) {
      Element* const packed = matrices.origin(work_.first_in_warp) + lane;
      MYRIAD_UNROLL
      for (unsigned first = 0; first < elements; first += warp_size) {
        const unsigned at = first + lane;
        if (at >= elements) break;
        visit(work_.first_slot_in_warp + static_cast<int>(at / (side * side)), static_cast<int>(at % side),
              static_cast<int>(at / side % side), packed[first]);
      }
      return;
    }

    constexpr int fraction_bits = 20;
    const int reciprocal = (1 << fraction_bits) / n_ + 1;
    const auto divided_by_n = [&](int small) { return small * reciprocal >> fraction_bits; };
    const int end =
        n_ * n_ * (IdleTeamsToo ? teams : static_cast<int>(smaller<Index>(teams, work_.count - work_.first_in_warp)));
    Element* const own = matrices.origin(matrix_of(work_.index, items_each));
    MYRIAD_UNROLL_BY(1)
    for (int first = 0; first < end; first += warp_size) {
      const int at = first + static_cast<int>(lane);
      const int line = divided_by_n(at);
      const int team = divided_by_n(line);
      const int inner = at - line * n_;
      const int outer = line - team * n_;
      Element* const origin = in_global_memory(team_.threads().shuffle(own, team * Team::size, warp_size));
      if (at < end) visit(work_.first_slot_in_warp + team, inner, outer, origin[inner + outer * matrices.ld]);
    }
  }

  const Team& team_;
  Stage<S, Shape>& stage_;
  const Assignment<Team::size>& work_;
  int n_;
  S* square_;
};

}  // namespace myriad::detail::gpu
