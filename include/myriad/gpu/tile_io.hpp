// Moves matrices between global memory, a staging area in shared memory, and a team's registers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../algorithm/arithmetic.hpp"
#include "../algorithm/divisor.hpp"
#include "../algorithm/elementwise.hpp"
#include "../algorithm/panel_update.hpp"
#include "../algorithm/team.hpp"
#include "../algorithm/tile.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "assignment.hpp"

namespace myriad::detail::gpu {

/// Room for a column-major square or slab for each team of a block, and where in it each row and column of the result
/// lies.
template <class S, class Shape>
struct Stage {
  static constexpr int team_size = Shape::team_size;
  static constexpr int teams = Packing<team_size>::teams_per_block;
  static constexpr int side = Shape::side;
  static constexpr int ld = Shape::template ld<S>;
  // The padding spreads the teams of a warp over the banks.
  static constexpr int stride =
      team_size < warp_size ? (divide_up(ld * side, team_size) | 1) * team_size : ld * Shape::slab;

  static constexpr std::size_t workspace_bytes = Shape::in_workspace ? sizeof(S) * side * side : 0;
  using Place = std::conditional_t<(side > 256), std::uint16_t, std::uint8_t>;

  alignas(16) S at[teams][stride];
  Place row_of[teams][side];
  Place col_of[teams][side];
  /// 0, 1, 2, ...: the columns of a slab are put in order as they are fetched.
  Place in_order[Shape::in_workspace ? Shape::slab : 1];
};

template <class S, class Shape, class Team>
class TileIo {
 public:
  /// Of the square, which lies in the workspace if the stage has no room for it.
  static constexpr int ld = Shape::in_workspace ? Shape::side : Stage<S, Shape>::ld;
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
  /// The columns in shared memory: the square, or else a slab of it.
  [[nodiscard]] MYRIAD_INLINE S& held(int r, int c) const { return stage_.at[work_.slot][r + c * held_ld]; }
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

  /// Into shared memory, visible to the team.
  MYRIAD_INLINE void hold(Matrix<const S> from, int cols) const {
    const bool by_rows = from.row_step != 1;
    const int to_step = Shape::groups * (by_rows ? 1 : held_ld);
    const Index from_step = Shape::groups * (by_rows ? from.row_step : from.col_step);
    const int lines = divide_up(larger(0, (by_rows ? n_ : cols) - team_.group()), Shape::groups);
    MYRIAD_UNROLL_BY(1)
    for (int inner = team_.lane(); lines > 0 && inner < (by_rows ? cols : n_); inner += Shape::lanes) {
      const int first_row = by_rows ? team_.group() : inner;
      const int first_col = by_rows ? inner : team_.group();
      const S* element = &from(first_row, first_col);
      S* to = &held(first_row, first_col);
      MYRIAD_UNROLL_BY(4)
      for (int line = 0; line < lines; ++line, element += from_step, to += to_step) {
        team_.threads().start_copy(to, element);
      }
    }
    team_.threads().finish_copies();
    team_.sync();
  }

  /// Turns a tile of a into one of alpha a + beta I.
  MYRIAD_INLINE void shift(S alpha, S beta, Tile& tile) const {
    for_each([&](int i, int j) {
      const bool near_diagonal =
          j * Shape::groups < (i + 1) * Shape::lanes && i * Shape::lanes < (j + 1) * Shape::groups;
      tile[i][j] = shifted(alpha, tile[i][j], beta, near_diagonal && row(i) == col(j));
    });
  }

  /// The same for the columns in shared memory, which start at column `first`.
  MYRIAD_INLINE void shift_held(S alpha, S beta, int first, int cols) const {
    MYRIAD_UNROLL_BY(4)
    for (int j = team_.group(); j < cols; j += Shape::groups) {
      for_each_row(n_, [&](int i) { held(row(i), j) = shifted(alpha, held(row(i), j), beta, row(i) == first + j); });
    }
    team_.sync();
  }

  /// Moves the columns of a slab to the square, where they start at column `first`.
  MYRIAD_INLINE void put_away([[maybe_unused]] int first, [[maybe_unused]] int cols) const {
    if constexpr (Shape::in_workspace) {
      for_each_run(cols, [&](int i, int j) { as_run(staged(i, first + j)) = as_run(held(i, j)); });
      team_.sync();
    }
  }

  MYRIAD_INLINE void stage(const Tile& tile, bool transposed) const {
    for_each([&](int i, int j) { (transposed ? staged(col(j), row(i)) : staged(row(i), col(j))) = tile[i][j]; });
  }

  /// Writes staged(row_of(i), col_of(j)) to element (i, j), once the whole team has arrived.
  /// If `Scaled`, multiplies it by `row_factors[i]`. The last slab is not fetched if it is `still_held`, in order.
  template <bool Scaled = false>
  MYRIAD_INLINE void store(const Batch<S>& to, const S* row_factors = nullptr,
                           [[maybe_unused]] bool still_held = false) const {
    if constexpr (Shape::in_workspace) {
      if (team_.rank() < Shape::slab) stage_.in_order[team_.rank()] = static_cast<Place>(team_.rank());
      MYRIAD_UNROLL_BY(1)
      for (int first = (n_ - 1) / Shape::slab * Shape::slab; first >= 0; first -= Shape::slab, still_held = false) {
        const int cols = smaller(Shape::slab, n_ - first);
        team_.sync();
        for_each_run(still_held ? 0 : cols, [&](int i, int j) {
          team_.threads().start_copy(&as_run(held(i, j)), &as_run(staged(i, col_of(first + j))));
        });
        team_.threads().finish_copies();
        team_.sync();
        store_held<Scaled>(to[work_.index].from(0, first), cols, stage_.in_order, row_factors);
      }
    } else {
      team_.sync();
      if (work_.live) store_held<Scaled>(to[work_.index], n_, &col_of(0), row_factors);
    }
  }

  /// Writes the first `cols` columns in shared memory as they stand, once the whole team has arrived.
  MYRIAD_INLINE void release(Matrix<S> to, int cols) const {
    for (int i = team_.rank(); i < Shape::side; i += Team::size) row_of(i) = static_cast<Place>(i);
    team_.sync();
    if (work_.live) store_held<false>(to, cols, &row_of(0), nullptr);
  }

  /// `store`, with row i divided by `divisor(i)`. `factors` is shared memory for n elements.
  template <class Divisors>
  MYRIAD_INLINE void store_divided(const Batch<S>& to, S* factors, Divisors divisor) const {
    MYRIAD_UNROLL_BY(1)
    for (int i = team_.rank(); i < n_; i += Team::size) {
      const Divisor<S> own(divisor(i));
      factors[i] = own.factor_or_one();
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
  static constexpr int held_ld = Stage<S, Shape>::ld;
  static constexpr int run_length = 16 / sizeof(S);

  MYRIAD_INLINE static auto& as_run(S& first) { return reinterpret_cast<Packed<S, run_length>&>(first); }

  /// Deals out the runs of `cols` columns, with the padding that updates read.
  template <class Visit>
  MYRIAD_INLINE void for_each_run(int cols, Visit visit) const {
    MYRIAD_UNROLL_BY(1)
    for (int i = team_.lane() * run_length; i < round_up(n_, warp_size); i += warp_size * run_length) {
      MYRIAD_UNROLL_BY(4)
      for (int j = team_.group(); j < cols; j += Shape::groups) visit(i, j);
    }
  }

  /// Writes held(row_of(i), cols_held[j]) to element (i, j).
  template <bool Scaled>
  MYRIAD_INLINE void store_held(Matrix<S> to, int cols, const Place* cols_held, const S* row_factors) const {
    const bool by_rows = to.row_step != 1;
    const int length = by_rows ? cols : n_;
    const int lines = by_rows ? n_ : cols;
    const Index line_step = by_rows ? to.row_step : to.col_step;
    const Place* const outer_of = by_rows ? &row_of(0) : cols_held;
    const int outer_step = by_rows ? 1 : held_ld;
    const S* from[Shape::rows];
    S factor[Shape::rows];
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) {
      const int inner = smaller(row(i), length - 1);
      from[i] = by_rows ? &held(0, cols_held[inner]) : &held(row_of(inner), 0);
      factor[i] = load_if(Scaled, row_factors + (Scaled ? inner : 0));
    }
    S* line = to.origin + (team_.lane() + team_.group() * line_step);
    int outer = team_.group();
    // Several lines are read before any is written, so that the reads overlap.
    const auto store_lines = [&](auto together) {
      constexpr int count = decltype(together)::value;
      MYRIAD_UNROLL_BY(1)
      for (; outer + (count - 1) * Shape::groups < lines; outer += count * Shape::groups) {
        S values[count][Shape::rows];
        MYRIAD_UNROLL
        for (int j = 0; j < count; ++j) {
          const int offset = outer_of[outer + j * Shape::groups] * outer_step;
          MYRIAD_UNROLL
          for (int i = 0; i < Shape::rows; ++i) {
            values[j][i] = from[i][offset];
            if constexpr (Scaled) {
              if (by_rows) factor[i] = row_factors[outer + j * Shape::groups];
              values[j][i] = multiply(values[j][i], factor[i]);
            }
          }
        }
        MYRIAD_UNROLL
        for (int j = 0; j < count; ++j, line += Shape::groups * line_step) {
          for_each_row(length, [&](int i) { line[i * Shape::lanes] = values[j][i]; });
        }
      }
    };
    constexpr int most = smaller(Shape::cols, smaller(4, 128 / int{Shape::rows * sizeof(S)}));
    if constexpr (most > 1) store_lines(Constant<most>{});
    store_lines(Constant<1>{});
  }

  /// Neighbouring lanes read neighbouring addresses, so a row-major matrix arrives transposed.
  MYRIAD_INLINE void load_as_stored(const Batch<const S>& from, Index matrix, Tile& tile) const {
    const S* const origin = from.origin(matrix) + (team_.lane() + team_.group() * from.ld);
    const Index step = Shape::groups * from.ld;
    for_each(
        [&](int i, int j) { tile[i][j] = load_if(row(i) < n_ && col(j) < n_, origin + j * step + i * Shape::lanes); });
  }

  const Team& team_;
  Stage<S, Shape>& stage_;
  const Assignment<Team::size>& work_;
  int n_;
  S* square_;
};

}  // namespace myriad::detail::gpu
