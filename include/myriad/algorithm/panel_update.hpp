// Applies several steps of an elimination to other columns at once: the triangular solve and the matrix product of a
// blocked algorithm.
//
// Every element goes through the operations of an unblocked elimination, in the same order, on tensor cores too. The
// inverse depends on that: the product must give a pivot row the very bits that the substitution found for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "team.hpp"

namespace myriad::detail {

template <class S>
inline constexpr bool on_tensor_cores = std::is_same_v<Real<S>, double>;

/// Neighbouring elements, which move to and from memory in as few pieces as can be.
template <class Value, int Count>
struct alignas(smaller(sizeof(Value) * Count, std::size_t{16})) Packed {
  Value at[Count];
};

/// A warp updates this many columns at a time.
inline constexpr int strip_width = 16;

/// For each step of a panel, the entries that its pivot row has when the step comes.
template <class S, class Shape>
struct PivotRows {
  /// Tensor cores take the parts of a complex number as two terms.
  using Term = std::conditional_t<on_tensor_cores<S>, double, S>;
  static constexpr int terms = Shape::panel_width * int{sizeof(S) / sizeof(Term)};

  /// The padding spreads the terms over the banks.
  alignas(16) Term at[terms][round_up(Shape::capacity, strip_width) + 4];

  /// Lanes that access the matrix together have columns four apart, which lie in different banks.
  MYRIAD_INLINE static int column_at(int place) {
    return (place & -strip_width) | (place & 1) << 3 | (place & 2) << 1 | (place >> 2 & 3);
  }

  /// Forward substitution on one column, by one thread. Step k calls `settle(k, entries[k])`, and subtracts
  /// `multiplier(i, k)` times that entry from each later entry i.
  template <class Multiplier, class Settle>
  MYRIAD_INLINE void substitute(int place, S (&entries)[Shape::panel_width], Multiplier multiplier, Settle settle) {
    MYRIAD_UNROLL
    for (int k = 0; k < Shape::panel_width; ++k) {
      settle(k, entries[k]);
      MYRIAD_UNROLL
      for (int i = k + 1; i < Shape::panel_width; ++i) {
        entries[i] = subtract_product(entries[i], multiplier(i, k), entries[k]);
      }
    }
    MYRIAD_UNROLL
    for (int k = 0; k < Shape::panel_width; ++k) {
      if constexpr (std::is_same_v<Term, S>) {
        at[k][place] = entries[k];
      } else {
        at[2 * k][place] = entries[k].re;
        at[2 * k + 1][place] = entries[k].im;
      }
    }
  }
};

/// How many rows a `RowUpdate` should take if `warps` share a matrix: 32 if that divides the work evenly, and their
/// multipliers need no more registers than a row of a wide panel.
template <class S, class Shape>
constexpr int rows_per_update(int warps) {
  constexpr bool crowded = on_tensor_cores<S> && is_complex<S> && Shape::panel_width > 8;
  if (Shape::capacity % 16 != 0) return 8;
  return Shape::capacity % (32 * warps) == 0 && !crowded ? 32 : 16;
}

/// One warp's update of `Rows` rows, whose multipliers stay in its registers while the columns pass by.
/// Columns are 16-byte aligned.
template <class S, class Shape, class Threads, int Rows>
class RowUpdate {
  using Above = PivotRows<S, Shape>;
  using Term = typename Above::Term;

 public:
  MYRIAD_INLINE explicit RowUpdate(Threads threads) : warp_(threads) {}

  /// Step k subtracts `multiplier(row, k)` times its pivot row from a row.
  template <class Multiplier>
  MYRIAD_INLINE void load(int first_row, Multiplier multiplier) {
    first_row_ = first_row;
    MYRIAD_UNROLL
    for (int product = 0; product < products; ++product) {
      MYRIAD_UNROLL
      for (int i = 0; i < runs; ++i)
        load_run(product, first_row + i * lanes * run_length, multiplier_[product][i], multiplier);
    }
  }

  /// Updates the columns from `begin`, a multiple of `strip_width`, up to `end`. `column(j)` is the address of one.
  template <class Column>
  MYRIAD_INLINE void apply(const Above& above, int begin, int end, Column column) const {
    Run values[runs][cols]{};
    MYRIAD_UNROLL_BY(1)
    for (int strip = begin; strip < end; strip += strip_width) {
      const auto for_each_run = [&](auto visit) {
        MYRIAD_UNROLL
        for (int j = 0; j < cols; ++j) {
          const int own = strip + Above::column_at(warp_.group() * cols + j);
          Run* const first = reinterpret_cast<Run*>(column(own) + first_row_) + warp_.lane();
          MYRIAD_UNROLL
          for (int i = 0; i < runs; ++i) {
            if (own < end) visit(values[i][j], first[i * lanes]);
          }
        }
      };
      for_each_run([](Run& held, const Run& stored) { held = stored; });
      MYRIAD_UNROLL
      for (int product = 0; product < products; ++product) {
        const Term* const terms = above.at[on_tensor_cores<S> ? product * depth + warp_.lane() : product];
        add(product, reinterpret_cast<const Packed<Term, cols>*>(terms + strip)[warp_.group()], values);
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
      on_tensor_cores<S> ? 4 : larger(4, Rows / smaller(4, 256 / int{Shape::panel_width * sizeof(S)}));
  static constexpr int cols = strip_width * lanes / warp_size;
  static constexpr int run_length = smaller(Rows / lanes, 16 / int{sizeof(S)});
  static constexpr int runs = Rows / (lanes * run_length);

  using Run = Packed<S, run_length>;
  using Multipliers = std::conditional_t<on_tensor_cores<S>, double, Run>;

  /// Tensor cores take the multipliers as a real matrix, in which a complex one is [re -im; im re].
  template <class Multiplier>
  MYRIAD_INLINE void load_run(int product, int first, Multipliers& to, Multiplier multiplier) const {
    if constexpr (!on_tensor_cores<S>) {
      MYRIAD_UNROLL
      for (int e = 0; e < run_length; ++e) to.at[e] = multiplier(first + warp_.lane() * run_length + e, product);
    } else if constexpr (is_complex<S>) {
      const S value = multiplier(first + warp_.group() / 2, 2 * product + warp_.lane() / 2);
      const auto part = bit_cast<std::uint64_t>((warp_.lane() ^ warp_.group()) % 2 == 0 ? +value.re : +value.im);
      to = bit_cast<double>(part ^ (warp_.lane() % 2 > warp_.group() % 2 ? std::uint64_t{1} << 63U : 0));
    } else {
      to = multiplier(first + warp_.group(), depth * product + warp_.lane());
    }
  }

  /// Tensor cores form the transposed product, in which each lane's sums are a run.
  MYRIAD_INLINE void add(int product, Packed<Term, cols> above, Run (&values)[runs][cols]) const {
    MYRIAD_UNROLL
    for (int i = 0; i < runs; ++i) {
      const Multipliers& multiplier = multiplier_[product][i];
      if constexpr (on_tensor_cores<S>) {
        warp_.add_product(sums_of(values[i][0], values[i][1]), above.at[0], above.at[1], -multiplier);
      } else {
        MYRIAD_UNROLL
        for (int j = 0; j < cols; ++j) {
          S(&run)[run_length] = values[i][j].at;
          MYRIAD_UNROLL
          for (int e = 0; e < run_length; ++e) run[e] = subtract_product(run[e], multiplier.at[e], above.at[j]);
        }
      }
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
