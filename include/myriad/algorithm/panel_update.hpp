// Applies several steps of an elimination to other columns at once: the matrix product of a blocked algorithm.
//
// Every element goes through the operations of an unblocked elimination, in the same order, on tensor cores too. The
// inverse depends on that: the product must give a pivot row the very bits that the substitution found for it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "team.hpp"

namespace myriad::detail {

/// `Width` steps. Step k subtracts `multiplier[k][i]` times row `pivot_row[k]` from each row i.
template <class S, int Width, int Rows>
struct Panel {
  /// The padding spreads the steps over the banks.
  alignas(16) S multiplier[Width][Rows + 4];
  int pivot_row[Width];

  /// Makes step k do nothing to this row.
  MYRIAD_INLINE void clear(int k, int row) {
    multiplier[k][row] = S{};
    if (row == 0) pivot_row[k] = 0;
  }
};

template <class S, class Shape>
using PanelOf = Panel<S, Shape::panel_width, Shape::rows * warp_size>;

/// How many columns a lane takes: on tensor cores two, else as many as leave room for their entries in a panel's pivot
/// rows.
template <class S, class Shape>
inline constexpr int update_cols =
    std::is_same_v<Real<S>, double> ? 2 : larger(2, smaller(4, 256 / int{Shape::panel_width * sizeof(S)}));

/// One warp's update of up to `8 Cols` columns, four lanes to a column.
/// Columns are 16-byte aligned, and padded to a multiple of `rows`.
template <class S, class Shape, class Threads, int Cols = update_cols<S, Shape>>
class PanelUpdate {
 public:
  static constexpr int columns = 8 * Cols;
  /// How many it takes at a time.
  static constexpr int rows = Cols * sizeof(S) > 16 || Shape::capacity % 32 != 0 ? 16 : 32;

  /// `column(j)` is the address of column j, for j below `count`.
  template <class Column>
  MYRIAD_INLINE PanelUpdate(Threads threads, const PanelOf<S, Shape>& panel, int count, Column column)
      : warp_(threads), panel_(panel) {
    for_each_column([&](int j) {
      // Lanes that access memory together have columns four apart, which lie in different banks.
      const int own = group() / 2 + group() % 2 * 4 + 8 * j;
      wanted_[j] = own < count;
      column_[j] = column(own);
    });
  }

  /// Finds the entry that each pivot row has when its step comes. `scale(k, entries)` may change what step k uses.
  template <class Scale>
  MYRIAD_INLINE void substitute(Scale scale) {
    constexpr int slots = width / lanes;
    int row[slots];
    S entry[slots][Cols];
    MYRIAD_UNROLL
    for (int i = 0; i < slots; ++i) {
      row[i] = panel_.pivot_row[i * lanes + lane()];
      for_each_column([&](int j) { entry[i][j] = load_if(wanted_[j], column_[j] + row[i]); });
    }
    MYRIAD_UNROLL
    for (int k = 0; k < width; ++k) {
      S above[Cols];
      for_each_column([&](int j) { above[j] = from_lane(entry[k / lanes][j], k % lanes); });
      scale(k, above);
      for_each_column([&](int j) { keep(k, j, above[j]); });
      MYRIAD_UNROLL
      for (int i = (k + 1) / lanes; i < slots; ++i) {
        const S multiplier = panel_.multiplier[k][row[i]];
        for_each_column([&](int j) { entry[i][j] = subtract_product(entry[i][j], multiplier, above[j]); });
      }
    }
    warp_.sync();
  }

  MYRIAD_INLINE void substitute() {
    substitute([](int, auto&) {});
  }

  /// Updates the rows from `first`, then those `step` further on, and so on while they start before `end`.
  MYRIAD_INLINE void update_rows(int first, int end, int step = rows) const {
    Block values{};
    MYRIAD_UNROLL_BY(1)
    for (; first < end; first += step) {
      for_each_run([&](int i, int j) {
        if (wanted_[j]) values.runs[i][j] = run_at(column_[j] + first, i);
      });
      MYRIAD_UNROLL
      for (int k = 0; k < width; k += depth) subtract(k, first, values);
      for_each_run([&](int i, int j) {
        if (wanted_[j]) run_at(column_[j] + first, i) = values.runs[i][j];
      });
    }
  }

  /// Gives the updated pivot rows the scaling that their steps used.
  template <class Scale>
  MYRIAD_INLINE void scale_pivot_rows(Scale scale) const {
    warp_.sync();
    MYRIAD_UNROLL_BY(1)
    for (int k = lane(); k < width; k += lanes) {
      const int row = panel_.pivot_row[k];
      S entries[Cols];
      for_each_column([&](int j) { entries[j] = load_if(wanted_[j], column_[j] + row); });
      scale(k, entries);
      for_each_column([&](int j) {
        if (wanted_[j]) column_[j][row] = entries[j];
      });
    }
  }

 private:
  static constexpr int width = Shape::panel_width;
  static constexpr int lanes = 4;
  static constexpr bool on_tensor_cores = std::is_same_v<Real<S>, double>;
  /// How many steps one product covers. On tensor cores it has four terms, and a complex step is two of them.
  static constexpr int depth = !on_tensor_cores ? 1 : is_complex<S> ? 2 : 4;

  static constexpr int run_length = 16 / sizeof(S);
  struct alignas(16) Run {
    S at[run_length];
  };
  struct Block {
    Run runs[rows / (lanes * run_length)][Cols];
  };

  // Tensor cores fix which lanes share a column. Elsewhere neighbours share a row, which halves the cost of reading
  // its multiplier.
  [[nodiscard]] MYRIAD_INLINE int lane() const { return on_tensor_cores ? warp_.rank() % lanes : warp_.rank() / 8; }
  [[nodiscard]] MYRIAD_INLINE int group() const { return on_tensor_cores ? warp_.rank() / lanes : warp_.rank() % 8; }
  [[nodiscard]] MYRIAD_INLINE S from_lane(S value, int source) const {
    return on_tensor_cores ? warp_.broadcast(value, source) : warp_.from_rank(value, source * 8 + group());
  }

  template <class Element>
  [[nodiscard]] MYRIAD_INLINE auto& run_at(Element* first_row, int i) const {
    using Runs = std::conditional_t<std::is_const_v<Element>, const Run, Run>;
    return reinterpret_cast<Runs*>(first_row)[i * lanes + lane()];
  }

  template <class Visit>
  MYRIAD_INLINE static void for_each_column(Visit visit) {
    MYRIAD_UNROLL
    for (int j = 0; j < Cols; ++j) visit(j);
  }

  template <class Visit>
  MYRIAD_INLINE static void for_each_run(Visit visit) {
    MYRIAD_UNROLL
    for (int i = 0; i < rows / (lanes * run_length); ++i) for_each_column([&](int j) { visit(i, j); });
  }

  /// On tensor cores a lane keeps only its own term of each product.
  MYRIAD_INLINE void keep(int k, int j, S above) {
    if (k % depth != 0 && k % depth != lane() * depth / lanes) return;
    if constexpr (depth == 2) {
      above_[k / depth][j] = lane() % 2 == 0 ? above.re : above.im;
    } else {
      above_[k / depth][j] = above;
    }
  }

  /// Steps k to `k + depth - 1`. Tensor cores form the transposed product, in which each lane's sums are a run.
  MYRIAD_INLINE void subtract(int k, int first, Block& block) const {
    const auto& above = above_[k / depth];
    for_each_run([&](int i, int j) {
      if constexpr (on_tensor_cores) {
        if (j % 2 == 1) return;
        Run unused{};
        const int partner = smaller(j + 1, Cols - 1);
        warp_.add_product(sums_of(block.runs[i][j], partner > j ? block.runs[i][partner] : unused), -above[j],
                          -above[partner], real_multiplier(k, first + i * lanes * run_length));
      } else {
        const Run multiplier = run_at(&panel_.multiplier[k][first], i);
        S(&values)[run_length] = block.runs[i][j].at;
        MYRIAD_UNROLL
        for (int e = 0; e < run_length; ++e) values[e] = subtract_product(values[e], multiplier.at[e], above[j]);
      }
    });
  }

  MYRIAD_INLINE static ProductSums sums_of(Run& left, Run& right) {
    if constexpr (is_complex<S>) {
      return {left.at[0].re, left.at[0].im, right.at[0].re, right.at[0].im};
    } else {
      return {left.at[0], left.at[1], right.at[0], right.at[1]};
    }
  }

  /// This lane's element of the multipliers as a real matrix, in which a complex one is [re -im; im re].
  [[nodiscard]] MYRIAD_INLINE double real_multiplier(int k, int first) const {
    if constexpr (is_complex<S>) {
      const S* const multiplier = &panel_.multiplier[k + lane() / 2][first + group() / 2];
      const auto part = bit_cast<std::uint64_t>((&multiplier->re)[(lane() ^ group()) & 1]);
      const std::uint64_t sign = lane() % 2 > group() % 2 ? std::uint64_t{1} << 63U : 0;
      return bit_cast<double>(part ^ sign);
    } else {
      return panel_.multiplier[k + lane()][first + group()];
    }
  }

  Team<Threads, lanes, 8> warp_;
  const PanelOf<S, Shape>& panel_;
  S* column_[Cols];
  bool wanted_[Cols];
  std::conditional_t<on_tensor_cores, double, S> above_[width / depth][Cols];
};

}  // namespace myriad::detail
