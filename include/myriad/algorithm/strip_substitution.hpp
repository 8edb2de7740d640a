// A sweep over a strip of columns by one block, left-looking, a tile at a time.
//
// Each warp has its own columns. They share only the multipliers, which pass through shared memory in slices. A slice
// above the tile comes with its unknowns; one that crosses the tile's diagonal is first solved for them.
#pragma once

#include <climits>
#include <cstdint>
#include <type_traits>

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "divisor.hpp"
#include "strip_tile.hpp"
#include "sweep.hpp"
#include "team.hpp"

namespace myriad::detail {

template <class S, class Shape>
struct StripExchange {
  struct Stage {
    typename Shape::Multipliers multipliers;
    typename Shape::Known known[Shape::warps];
  };
  /// With room for 16 warps on a multiprocessor, or for 8 with the widest tiles.
  static constexpr unsigned count = sizeof(Stage) <= 3400 * Shape::warps ? 4 : 3;

  Stage stages[count];
  /// Of the tile's part of the diagonal.
  S reciprocals[Shape::rows];
};

/// One thread's share in fetching a tile's rows of a lower triangle, slice after slice, padded with zeros. Neighbouring
/// threads read neighbouring addresses in either layout.
template <class S, class Shape>
class MultiplierStream {
  using Multipliers = typename Shape::Multipliers;
  static constexpr unsigned threads = Shape::warps * warp_size;
  static constexpr int each = Shape::rows * slice_depth / threads;
  static_assert(threads % Shape::rows == 0 && each > 0);

 public:
  MYRIAD_INLINE MultiplierStream(const Sweep<S>& sweep, Matrix<const S> lower, int thread, int top, int first_row,
                                 int first_term)
      : ld_(sweep.factors.row_major ? lower.row_step : lower.col_step) {
    const bool by_rows = sweep.factors.row_major;
    const auto rank = static_cast<unsigned>(thread);
    const auto row = static_cast<int>(by_rows ? rank / slice_depth : rank % Shape::rows);
    const auto k = static_cast<int>(by_rows ? rank % slice_depth : rank / Shape::rows);
    next_ = &lower(top + row, first_term + k);
    slice_step_ = slice_depth * lower.col_step;
    place_ = Multipliers::offset(row, k);
    rows_ = {first_row - top - row, sweep.rows.last - top - row};
    past_diagonal_ = first_term + k - top - row;
  }

  template <bool ByRows, class Threads>
  MYRIAD_INLINE void fetch_next(const Threads& hardware, Multipliers& slice) {
    constexpr int rows_apart = ByRows ? threads / slice_depth : 0;
    constexpr int terms_apart = ByRows ? 0 : threads / Shape::rows;
    Cursor<const S> elements(next_, (rows_apart + terms_apart) * ld_);
    MYRIAD_UNROLL
    for (int e = 0; e < each; ++e) {
      const int row = e * rows_apart;
      hardware.start_copy_or_zero(slice.at + place_ + Multipliers::offset(row, e * terms_apart), elements.next(),
                                  rows_.first <= row && row < rows_.last && past_diagonal_ <= row - e * terms_apart);
    }
    next_ += slice_step_;
    past_diagonal_ += slice_depth;
  }

 private:
  Index ld_, slice_step_;
  const S* next_;
  int place_, past_diagonal_;
  /// Counting from the thread's first.
  Range rows_;
};

/// `Work` is a `Sweep` or a `Product`.
template <class Work, class Shape, class Threads>
class StripSubstitution {
  using S = typename Work::Scalar;
  static constexpr bool is_product = std::is_same_v<Work, Product<S>>;
  using Tile = StripTile<S, Shape, Threads>;
  using Multipliers = typename Shape::Multipliers;
  using Known = typename Shape::Known;
  using Exchange = StripExchange<S, Shape>;
  using Stage = typename Exchange::Stage;
  static constexpr int depth = slice_depth;
  /// Slices move to and from global memory with a lane to each row, in this many columns.
  static constexpr int cols_in_slice = Shape::warp_cols * depth / warp_size;

 public:
  /// For the strip that starts at column `left`.
  MYRIAD_INLINE StripSubstitution(Threads threads, Exchange& exchange, const Work& sweep, Index matrix, int left)
      : block_(threads),
        tile_(threads),
        exchange_(exchange),
        sweep_(sweep),
        matrix_(matrix),
        lower_(sweep.lower(matrix)),
        x_(sweep.unknowns(matrix)),
        // Later columns of the identity are less work, so each scheduler gets all kinds.
        left_(left + (block_.group() + static_cast<int>(matrix % Shape::warps)) % Shape::warps * Shape::warp_cols),
        first_term_(of_identity() ? larger(sweep.terms.first, left) : sweep.terms.first),
        first_row_(larger(sweep.rows.first, first_term_)) {
    MYRIAD_UNROLL
    for (int j = 0; j < cols_in_slice; ++j) {
      if constexpr (is_product) {
        slice_columns_[j] = const_cast<S*>(&sweep.known[matrix](slice_row(), smaller(slice_col(j), sweep.cols - 1)));
      } else {
        slice_columns_[j] = column(slice_col(j), slice_row());
      }
    }
  }

  /// The top of a tile, counting back from the last. Only the first lacks rows, for it has the fewest terms.
  MYRIAD_INLINE static int top_of(const Sweep<S>& sweep, int from_end) {
    return sweep.rows.first + round_up(sweep.rows.size(), depth) - (from_end + 1) * Shape::rows;
  }

  /// Any tile above this one that has unknowns is done.
  MYRIAD_INLINE void run(int top) {
    if (top + Shape::rows <= first_row_) return;
    const int end = smaller(sweep_.terms.last, top + Shape::rows);
    const int first_unknown = larger(top, first_row_);
    const int known_end = smaller(end, first_unknown);
    constexpr int ahead = (Exchange::count - 1) * depth;
    MultiplierStream<S, Shape> multipliers(sweep_, lower_, block_.rank(), top, first_row_, first_term_);
    const auto fetch = [&](int term, Stage& to) {
      if (term < end) {
        sweep_.factors.row_major ? multipliers.template fetch_next<true>(block_.threads(), to.multipliers)
                                 : multipliers.template fetch_next<false>(block_.threads(), to.multipliers);
      }
      if (term < known_end) fetch_known(known(to), term);
      block_.threads().group_copies();
    };
    int term = first_term_;
    Stage* spare = exchange_.stages;
    MYRIAD_UNROLL_BY(1)
    for (int done = 0; done < ahead; done += depth) fetch(term + done, *spare++);
    load(top);
    const bool ordinary = is_product || end <= first_unknown || sweep_.unit_diagonal || find_reciprocals(top);

    // Calls `action` with each slice before `last` as it arrives, and with the stage that is free again.
    const auto for_each_slice = [&](int last, auto action) {
      MYRIAD_UNROLL_BY(1)
      for (; term < last; term += depth) {
        Stage* const stage = spare == exchange_.stages + (Exchange::count - 1) ? exchange_.stages : spare + 1;
        block_.threads().template finish_groups_but<Exchange::count - 2>();
        block_.sync();
        action(*stage, *spare);
        spare = stage;
      }
    };
    if constexpr (on_tensor_cores<S>) {
      // With no branches, the addresses are worked out while the products run.
      const auto stream = [&](auto by_rows) {
        for_each_slice(top < first_row_ ? 0 : known_end - ahead, [&](Stage& stage, Stage& free) {
          tile_.subtract(stage.multipliers, known(stage), sweep_.conjugate, 0);
          multipliers.template fetch_next<decltype(by_rows)::value != 0>(block_.threads(), free.multipliers);
          fetch_known(known(free), term + ahead);
          block_.threads().group_copies();
        });
      };
      sweep_.factors.row_major ? stream(Constant<1>{}) : stream(Constant<0>{});
    }
    for_each_slice(end, [&](Stage& stage, Stage& free) {
      fetch(term + ahead, free);
      if (left_ >= sweep_.cols || (of_identity() && term < left_)) return;
      if (!is_product && term >= first_unknown) solve(stage.multipliers, known(stage), top, term, ordinary);
      tile_.subtract(stage.multipliers, known(stage), sweep_.conjugate, larger(term + depth, first_unknown) - top);
    });
    if (end < smaller(sweep_.rows.last, top + Shape::rows)) store(top, larger(end, first_row_));
    block_.sync();
  }

 private:
  [[nodiscard]] MYRIAD_INLINE bool of_identity() const { return sweep_.start == Start::identity; }
  [[nodiscard]] MYRIAD_INLINE int col(int j) const { return left_ + tile_.col(j); }
  [[nodiscard]] MYRIAD_INLINE Known& known(Stage& stage) const { return stage.known[block_.group()]; }
  [[nodiscard]] MYRIAD_INLINE int slice_row() const { return block_.lane() % depth; }
  [[nodiscard]] MYRIAD_INLINE int slice_col(int j) const {
    return left_ + block_.lane() / depth + j * (warp_size / depth);
  }

  /// Columns past the end repeat the last.
  [[nodiscard]] MYRIAD_INLINE S* column(int j, int first_row) const {
    j = smaller(j, sweep_.cols - 1);
    return &x_(first_row, sweep_.places != nullptr ? sweep_.places[matrix_ * sweep_.n + j] : j);
  }

  /// Calls `visit(j, held, stored)` for the lane's elements of the slice that starts at row `term`.
  template <class Visit>
  MYRIAD_INLINE void for_each_in_slice(Known& slice, int term, Visit visit) const {
    S* const first = slice.at + Known::offset(block_.lane() / depth, slice_row());
    Index row_step = x_.row_step;
    if constexpr (is_product) row_step = sweep_.known.row_major ? sweep_.known.ld : 1;
    const Index bytes = term * (row_step * Index{sizeof(S)});
    MYRIAD_UNROLL
    for (int j = 0; j < cols_in_slice; ++j) {
      visit(j, first[Known::offset(j * (warp_size / depth))],
            in_global_memory(reinterpret_cast<S*>(reinterpret_cast<char*>(slice_columns_[j]) + bytes)));
    }
  }

  /// Calls `visit(held, stored)` for the lane's elements of the tile that lie in the rows `rows_of(j)`.
  template <class RowsOf, class Visit>
  MYRIAD_INLINE void for_each_in_tile(int top, RowsOf rows_of, Visit visit) {
    // The shuffle changes nothing, but keeps the compiler from holding every address from the loads to the stores.
    const int first = block_.exchange(top + tile_.row(0), 0);
    const auto slots_above = [&](int row) {
      return static_cast<unsigned>((std::uint64_t{1} << smaller(larger(0, row - first + 3) / 4, 32)) - 1);
    };
    MYRIAD_UNROLL
    for (int j = 0; j < Tile::cols; ++j) {
      Range rows = rows_of(j);
      if constexpr (is_product) {
        if (sweep_.triangular) rows.last = smaller(rows.last, sweep_.rows.first + col(j) + 1);
      }
      const unsigned slots = select(col(j) < sweep_.cols, slots_above(rows.last) & ~slots_above(rows.first), 0U);
      Cursor<S> elements(in_global_memory(column(col(j), first)), block_.exchange(4 * x_.row_step, 0));
      MYRIAD_UNROLL
      for (int i = 0; i < Tile::rows; ++i) {
        if (S* const element = elements.next(); (slots >> i & 1U) != 0) visit(tile_.at[i][j], *element);
      }
    }
  }

  MYRIAD_INLINE void turn() {
    if (is_complex<S> && sweep_.conjugate) tile_.for_each([](S& held) { held = conjugate_if(true, held); });
  }

  /// The ones of the identity are put in when their rows are solved.
  MYRIAD_INLINE void load(int top) {
    const auto stored_rows = [&](int j) {
      const bool unwritten =
          (is_product && sweep_.start == Start::zero) || (of_identity() && col(j) >= sweep_.terms.first);
      const int end = sweep_.start == Start::lower_triangle ? sweep_.n - col(j) : unwritten ? 0 : sweep_.n;
      return Range{first_row_, smaller(end, sweep_.rows.last)};
    };
    tile_.for_each([](S& held) { held = S{}; });
    for_each_in_tile(top, stored_rows, [](S& held, const S& stored) { held = stored; });
    turn();
  }

  MYRIAD_INLINE void store(int top, int first_row) {
    turn();
    for_each_in_tile(
        top, [&](int) { return Range{first_row, sweep_.rows.last}; }, [](S held, S& stored) { stored = held; });
  }

  MYRIAD_INLINE void fetch_known(Known& slice, int term) const {
    int last_col = of_identity() ? term + slice_row() : INT_MAX;
    if constexpr (is_product) last_col = term + slice_row() < sweep_.depth ? last_col : -1;
    for_each_in_slice(slice, term, [&](int j, S& held, const S* stored) {
      block_.threads().start_copy_or_zero(&held, stored, slice_col(j) <= last_col);
    });
  }

  /// Returns whether they will serve to divide by.
  [[nodiscard]] MYRIAD_INLINE bool find_reciprocals(int top) const {
    const int row = top + block_.rank();
    S pivot = from_real<S>(1);
    if (first_row_ <= row && row < smaller(sweep_.terms.last, top + Shape::rows)) pivot = lower_(row, row);
    if (block_.rank() < Shape::rows) exchange_.reciprocals[block_.rank()] = reciprocal(pivot);
    // The vote changes nothing, but tells the compiler that a branch on the result keeps the warp together.
    return !block_.any_in_warp(block_.sync_and_any(!Divisor<S>(pivot).is_ordinary()));
  }

  /// Solves for the rows of the slice that starts at `term`, and stores them.
  MYRIAD_INLINE void solve(const Multipliers& multipliers, Known& slice, int top, int term, bool ordinary) const {
    S* const own = slice.at + Known::offset(tile_.col(0), tile_.row(0));
    tile_.read_slice(term - top, [&](int i, int j, S held) { own[Known::offset(8 * j, 4 * i)] = held; });
    block_.sync_warp();
    if (of_identity() && term < left_ + Shape::warp_cols) {
      if (block_.lane() < depth) slice.at[Known::offset(term - left_ + block_.lane(), block_.lane())] = from_real<S>(1);
      block_.sync_warp();
    }
    if (block_.lane() < Shape::warp_cols) solve_slice(multipliers, slice, term - top, ordinary);
    block_.sync_warp();
    const int end = term + slice_row() < sweep_.rows.last ? sweep_.cols : 0;
    for_each_in_slice(slice, term, [&](int j, S held, S* stored) {
      if (slice_col(j) < end) *stored = held;
    });
  }

  /// In shared memory, with a lane to each column.
  MYRIAD_INLINE void solve_slice(const Multipliers& multipliers, Known& slice, int first, bool ordinary) const {
    const S* const corner = multipliers.at + Multipliers::offset(first);
    const auto triangle = [&](int i, int k) { return corner[Multipliers::offset(i, k)]; };
    const auto unknown = [&](int k) -> S& { return slice.at[block_.lane() + k * Known::pitch]; };
    const auto settled = [&](S value) { return unsigned_zeros(sweep_.turned(value)); };
    const auto in_registers = [&](auto divided) {
      S x[depth];
      MYRIAD_UNROLL
      for (int k = 0; k < depth; ++k) x[k] = unknown(k);
      MYRIAD_UNROLL
      for (int k = 0; k < depth; ++k) {
        x[k] = divided(x[k], k);
        MYRIAD_UNROLL
        for (int i = k + 1; i < depth; ++i) x[i] = subtract_product(x[i], triangle(i, k), x[k]);
      }
      MYRIAD_UNROLL
      for (int k = 0; k < depth; ++k) unknown(k) = settled(x[k]);
    };
    if (sweep_.unit_diagonal) return in_registers([](S x, int) { return x; });
    if (ordinary) return in_registers([&](S x, int k) { return multiply(x, exchange_.reciprocals[first + k]); });
    MYRIAD_UNROLL_BY(1)
    for (int k = 0; k < depth; ++k) {
      const S x = Divisor<S>(triangle(k, k)).divide(unknown(k));
      MYRIAD_UNROLL_BY(1)
      for (int i = k + 1; i < depth; ++i) unknown(i) = subtract_product(unknown(i), triangle(i, k), x);
      unknown(k) = settled(x);
    }
  }

  Team<Threads, warp_size, Shape::warps> block_;
  Tile tile_;
  Exchange& exchange_;
  const Work& sweep_;
  Index matrix_;
  Matrix<const S> lower_;
  Matrix<S> x_;
  /// The warp's first column.
  int left_;
  int first_term_, first_row_;
  S* slice_columns_[cols_in_slice];
};

}  // namespace myriad::detail
