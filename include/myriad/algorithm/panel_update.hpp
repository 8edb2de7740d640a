// Applies several steps of an elimination to other columns at once: the triangular solve and the matrix product of a
// blocked algorithm.
//
// Every element goes through the operations of an unblocked elimination, in the same order, on tensor cores too. The
// inverse depends on that: the product must give a pivot row the very bits that the substitution found for it.
#pragma once

#include <type_traits>

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "team.hpp"

namespace myriad::detail {

/// For each step of a panel, the entries that its pivot row has when the step comes.
template <class S, class Shape>
struct PivotRows {
  /// Tensor cores take the parts of a complex number as two terms.
  using Term = std::conditional_t<on_tensor_cores<S>, double, S>;
  static constexpr int terms = Shape::panel_width * (std::is_same_v<Term, S> ? 1 : 2);
  /// A warp updates this many columns at a time: as few as are worth a pass of its loop.
  static constexpr int strip = std::is_same_v<S, Complex<float>> && Shape::panel_width == 8 ? 8 : 16;

  /// The padding spreads the terms over the banks.
  alignas(16) Term at[terms][round_up(Shape::slab, strip) + 4];

  /// The order in which lanes take a strip. Those that access the matrix together have columns four apart, which lie
  /// in different banks.
  MYRIAD_INLINE static int column_at(int place) {
    return strip == 8 ? place : (place & 1) << 3 | (place & 2) << 1 | place >> 2;
  }

  MYRIAD_INLINE void set(int k, int column, S entry) {
    const int place =
        strip == 8 ? column : (column & -strip) | (column & 3) << 2 | (column >> 1 & 2) | (column >> 3 & 1);
    if constexpr (std::is_same_v<Term, S>) {
      at[k][place] = entry;
    } else {
      at[2 * k][place] = entry.re;
      at[2 * k + 1][place] = entry.im;
    }
  }

  /// Finds one column's by forward substitution, from its `entry(k)` before the panel. Step k subtracts
  /// `multiplier(i, k)` times `settle(k, entry)` from the entry of step i.
  template <class Entry, class Multiplier, class Settle>
  MYRIAD_INLINE void substitute(int column, S (&entries)[Shape::panel_width], Entry entry, Multiplier multiplier,
                                Settle settle) {
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::panel_width; ++i) {
      S sum = entry(i);
      MYRIAD_UNROLL
      for (int k = 0; k < i; ++k) sum = subtract_product(sum, multiplier(i, k), entries[k]);
      entries[i] = settle(i, sum);
    }
    MYRIAD_UNROLL
    for (int k = 0; k < Shape::panel_width; ++k) set(k, column, entries[k]);
  }

  /// The same for an elimination, whose last panel may have fewer `steps`.
  template <class Entry, class Multiplier>
  MYRIAD_INLINE void substitute(int column, int steps, Entry entry, Multiplier multiplier) {
    S entries[Shape::panel_width];
    substitute(column, entries, entry, multiplier, [&](int k, S value) { return select(k < steps, value, S{}); });
  }
};

/// One warp's update of `Rows` rows, whose multipliers stay in its registers while the columns pass by.
/// Columns are 16-byte aligned.
template <class S, class Shape, class Threads, int Rows>
class RowUpdate {
  using Above = PivotRows<S, Shape>;
  using Term = typename Above::Term;

 public:
  MYRIAD_INLINE explicit RowUpdate(Threads threads) : warp_(threads) {}

  /// Step k subtracts `multipliers(i, k)` times its pivot row from row `first_row + i`, if it `changes(i, k)` it.
  /// Nothing waits for the multipliers before `apply`.
  template <class Changes>
  MYRIAD_INLINE void load(int first_row, Matrix<const S> multipliers, Changes changes) {
    constexpr int parts = Above::terms / Shape::panel_width;
    const int own_row = on_tensor_cores<S> ? warp_.group() / parts : warp_.lane() * run_length;
    const int own_step = on_tensor_cores<S> ? warp_.lane() / parts : 0;
    const Term* const part =
        reinterpret_cast<const Term*>(&multipliers(own_row, own_step)) + (warp_.lane() ^ warp_.group()) % parts;
    const Matrix<const Term> own{part, parts * multipliers.row_step, parts * multipliers.col_step};
    const auto term = [&](int i, int k) { return load_if(changes(own_row + i, own_step + k), &own(i, k)); };
    first_row_ = first_row;
    for_each_multiplier([&](int product, int first, Multipliers& to) {
      if constexpr (on_tensor_cores<S>) {
        to = term(first, depth / parts * product);
      } else {
        MYRIAD_UNROLL
        for (int e = 0; e < run_length; ++e) to.at[e] = term(first + e, product);
      }
    });
  }

  /// Once for each `load`: updates the strips of columns from `begin`, `step` apart, as far as `end`. `column(j)` is
  /// the address of one.
  template <class Column>
  MYRIAD_INLINE void apply(const Above& above, int begin, int end, Column column, int step = Above::strip) {
    if constexpr (on_tensor_cores<S>) {
      // They add, and take a complex multiplier as the real matrix [re -im; im re].
      const double sign = !is_complex<S> || warp_.lane() % 2 <= warp_.group() % 2 ? -1 : 1;
      for_each_multiplier([&](int, int, double& value) { value = multiply(value, sign); });
    }
    const auto own_column = [&](int strip, int j) { return strip + Above::column_at(warp_.group() * cols + j); };
    // Addresses are worked out a strip ahead, while the products run.
    Run* first[cols];
    const auto aim = [&](int strip) {
      MYRIAD_UNROLL
      for (int j = 0; j < cols; ++j)
        first[j] = reinterpret_cast<Run*>(column(own_column(strip, j)) + first_row_) + warp_.lane();
    };
    Run values[runs][cols]{};
    aim(begin);
    MYRIAD_UNROLL_BY(1)
    for (int strip = begin; strip < end; strip += step, aim(strip)) {
      const auto for_each_run = [&](auto visit) {
        MYRIAD_UNROLL
        for (int i = 0; i < runs; ++i) {
          MYRIAD_UNROLL
          for (int j = 0; j < cols; ++j) {
            if (own_column(strip, j) < end) visit(values[i][j], first[j][i * lanes]);
          }
        }
      };
      for_each_run([](Run& held, const Run& stored) { held = stored; });
      MYRIAD_UNROLL
      for (int product = 0; product < products; ++product) {
        const Term* const terms = above.at[on_tensor_cores<S> ? product * depth + warp_.lane() : product];
        subtract(product, reinterpret_cast<const Packed<Term, cols>*>(terms + strip)[warp_.group()], values);
      }
      for_each_run([](const Run& held, Run& stored) { stored = held; });
    }
  }

 private:
  /// How many terms one product has.
  static constexpr int depth = on_tensor_cores<S> ? 4 : 1;
  static constexpr int products = Above::terms / depth;
  /// A group of lanes shares `cols` columns. Tensor cores fix its size; otherwise a lane takes as many rows as it has
  /// registers for.
  static constexpr int lanes =
      on_tensor_cores<S> ? 4 : larger(64 / Above::strip, Rows / smaller(4, 256 / int{Shape::panel_width * sizeof(S)}));
  static constexpr int cols = Above::strip * lanes / warp_size;
  static constexpr int run_length = smaller(Rows / lanes, 16 / int{sizeof(S)});
  static constexpr int runs = Rows / (lanes * run_length);

  using Run = Packed<S, run_length>;
  using Multipliers = std::conditional_t<on_tensor_cores<S>, double, Run>;

  template <class Visit>
  MYRIAD_INLINE void for_each_multiplier(Visit visit) {
    MYRIAD_UNROLL
    for (int product = 0; product < products; ++product) {
      MYRIAD_UNROLL
      for (int i = 0; i < runs; ++i) visit(product, i * lanes * run_length, multiplier_[product][i]);
    }
  }

  /// Tensor cores form the transposed product, in which each lane's sums are a run.
  MYRIAD_INLINE void subtract(int product, Packed<Term, cols> above, Run (&values)[runs][cols]) const {
    if constexpr (on_tensor_cores<S>) {
      MYRIAD_UNROLL
      for (int i = 0; i < runs; ++i) {
        warp_.add_product(sums_of(values[i][0], values[i][1]), above.at[0], above.at[1], multiplier_[product][i]);
      }
    } else {
      back_and_forth<cols, runs * run_length>([&](int j, int i) {
        S& value = values[i / run_length][j].at[i % run_length];
        value = subtract_product(value, multiplier_[product][i / run_length].at[i % run_length], above.at[j]);
      });
    }
  }

  MYRIAD_INLINE static ProductSums sums_of(Run& left, Run& right) {
    if constexpr (is_complex<S>) {
      return {left.at[0].re, left.at[0].im, right.at[0].re, right.at[0].im};
    } else {
      return {left.at[0], left.at[1], right.at[0], right.at[1]};
    }
  }

  Team<Threads, lanes, warp_size / lanes> warp_;
  int first_row_ = 0;
  Multipliers multiplier_[products][runs];
};

}  // namespace myriad::detail
