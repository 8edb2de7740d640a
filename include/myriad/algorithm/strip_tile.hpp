// Part of a strip of columns in the registers of a warp, from which a few terms at a time are subtracted.
//
// Each element takes its terms one by one in order, on tensor cores too, so a blocked elimination rounds as an
// unblocked one does.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "team.hpp"

namespace myriad::detail {

inline constexpr int slice_depth = 8;

/// A few terms' worth of one factor of a product, in shared memory. A line is a row of the left factor or a column of
/// the right one. Lines are dealt out cyclically to `Lanes` lanes, and `Run` of one lane's lie together.
template <class S, int Lines, int Lanes, int Run>
struct Slice {
  static constexpr int run = Run;
  /// The padding spreads the terms over the banks.
  static constexpr int pitch = Lines + (on_tensor_cores<S> ? 4 : 16 / int{sizeof(S)});

  alignas(16) S at[slice_depth * pitch];

  /// The offsets of lines with no bits in common add up.
  MYRIAD_INLINE static int offset(int line, int term = 0) {
    const auto bits = static_cast<unsigned>(line);
    return static_cast<int>(bits / (Lanes * Run) * (Lanes * Run) + bits % Lanes * Run + bits / Lanes % Run) +
           term * pitch;
  }
};

/// A block of `Warps` warps side by side, each with a tile of `Rows` x `WarpCols`.
template <class S, int Rows, int WarpCols, int Warps>
struct StripShape {
  static constexpr int rows = Rows;
  static constexpr int warp_cols = WarpCols;
  static constexpr int warps = Warps;
  static constexpr int cols = Warps * WarpCols;
  static_assert(WarpCols <= warp_size && WarpCols % (on_tensor_cores<S> ? 16 : 8) == 0);

  using Multipliers = Slice<S, Rows, 4, 16 / int{sizeof(S)}>;
  using Known = Slice<S, WarpCols, 8, on_tensor_cores<S> ? 1 : smaller(WarpCols / 8, 16 / int{sizeof(S)})>;
};

template <class S, class Shape, class Threads>
class StripTile {
  using Multipliers = typename Shape::Multipliers;
  using Known = typename Shape::Known;

 public:
  static constexpr int rows = Shape::rows / 4;
  static constexpr int cols = Shape::warp_cols / 8;
  /// Elements (`row(i)`, `col(j)`).
  S at[rows][cols];

  MYRIAD_INLINE explicit StripTile(Threads threads) : warp_(threads) {}

  // Tensor cores fix the order of the lanes. Without them, shared memory is twice as fast if lanes that are 1 apart
  // read one address, or else those that are 2 apart.
  [[nodiscard]] MYRIAD_INLINE int row(int i) const {
    return 4 * i + (on_tensor_cores<S> ? warp_.lane() : warp_.rank() >> 1 & 3);
  }
  [[nodiscard]] MYRIAD_INLINE int col(int j) const {
    return 8 * j + (on_tensor_cores<S> ? warp_.group() : (warp_.rank() & 1) | (warp_.rank() >> 2 & 6));
  }

  template <class Visit>
  MYRIAD_INLINE void for_each(Visit visit) {
    MYRIAD_UNROLL
    for (int e = 0; e < rows * cols; ++e) visit(at[e / cols][e % cols]);
  }

  /// Calls `read(i, j, element)` for the lane's part of the slice that starts at `first_row`.
  template <class Read>
  MYRIAD_INLINE void read_slice(int first_row, Read read) const {
    in_band(first_row, [&](auto first_slot) {
      MYRIAD_UNROLL
      for (int top = 4 * first_slot; top < 4 * first_slot + band; top += slice_depth) {
        // Given an equality, the compiler would index the registers by `first_row`.
        if (first_row < top || first_row >= top + slice_depth) continue;
        MYRIAD_UNROLL
        for (int e = 0; e < slice_depth / 4 * cols; ++e) {
          const S held = at[top / 4 + e / cols][e % cols];
          // A vector store would tie each element to the register bank of its multiplicand.
          read(e / cols, e % cols, std::is_same_v<S, float> ? unsigned_zeros(held) : held);
        }
      }
    });
  }

  /// Subtracts the product of two slices, the second perhaps conjugated. Rows above `first_row` may be left out.
  MYRIAD_INLINE void subtract(const Multipliers& multipliers, const Known& known, bool conjugate, int first_row) {
    in_band(first_row, [&](auto first_slot) {
      if constexpr (on_tensor_cores<S>) {
        subtract_on_tensor_cores<decltype(first_slot)::value>(multipliers, known, conjugate);
      } else {
        subtract_in_turn<decltype(first_slot)::value>(multipliers, known, conjugate);
      }
    });
  }

 private:
  static constexpr int band = larger(slice_depth, Shape::rows / 4);

  /// Registers cannot be indexed, so each band of rows has its own copy of the code. Below the tile there is none.
  template <int Top = 0, class Action>
  MYRIAD_INLINE static void in_band(int row, Action action) {
    if (row < Top + band) {
      action(Constant<Top / 4>{});
    } else if constexpr (Top + band < Shape::rows) {
      in_band<Top + band>(row, action);
    }
  }

  template <int First>
  MYRIAD_INLINE void subtract_in_turn(const Multipliers& multipliers, const Known& known, bool conjugate) {
    using Left = Packed<S, Multipliers::run>;
    using Right = Packed<S, Known::run>;
    // With a copy of each part of x in the other register bank, no multiply-add reads one bank twice.
    constexpr bool copies = is_complex<S> && cols > 2;
    const S* left = multipliers.at + Multipliers::offset(row(0));
    const S* right = known.at + Known::offset(col(0));
    MYRIAD_UNROLL_BY(copies ? 1 : 4)
    for (int k = 0; k < slice_depth; ++k, left += Multipliers::pitch, right += Known::pitch) {
      S x[2][cols];
      MYRIAD_UNROLL
      for (int j = 0; j < cols; ++j) {
        x[0][j] = conjugate_if(conjugate, reinterpret_cast<const Right*>(right)[j / Known::run * 8].at[j % Known::run]);
        x[1][j] = copies ? unsigned_zeros(x[0][j]) : x[0][j];
      }
      back_and_forth<rows - First, cols>([&](int done, int j) {
        const int i = First + done;
        const S l = reinterpret_cast<const Left*>(left)[i / Multipliers::run * 4].at[i % Multipliers::run];
        at[i][j] = multiply_add(negate(l), x[0][j], x[1][j], at[i][j]);
      });
    }
  }

  /// They form the transposed product, and only add. A complex multiplier is the real matrix [re -im; im re].
  template <int First>
  MYRIAD_INLINE void subtract_on_tensor_cores(const Multipliers& multipliers, const Known& known, bool conjugate) {
    constexpr int parts = is_complex<S> ? 2 : 1;
    const int term = warp_.lane() / parts;
    const int part = warp_.lane() % parts;
    const int part_of_sum = warp_.group() % parts;
    const double* const left =
        reinterpret_cast<const double*>(multipliers.at + term * Multipliers::pitch) + (warp_.group() ^ part);
    const double* const right = reinterpret_cast<const double*>(known.at + Known::offset(col(0), term)) + part;
    MYRIAD_UNROLL
    for (int k = 0; k < slice_depth; k += 4 / parts) {
      double x[cols];
      MYRIAD_UNROLL
      for (int j = 0; j < cols; ++j) x[j] = negate_if(part == 0 || !conjugate, right[parts * Known::offset(8 * j, k)]);
      MYRIAD_UNROLL
      for (int i = First; i < rows; i += 2 / parts) {
        const double l = negate_if(part > part_of_sum, left[parts * Multipliers::offset(4 * i, k)]);
        MYRIAD_UNROLL
        for (int j = 0; j < cols; j += 2) warp_.add_product(sums_of(i, j), x[j], x[j + 1], l);
      }
    }
  }

  /// In integer arithmetic, which leaves the floating-point pipe to the tensor cores.
  MYRIAD_INLINE static double negate_if(bool wanted, double x) {
    return bit_cast<double>(bit_cast<std::uint64_t>(x) ^ std::uint64_t{wanted ? 1U : 0U} << 63U);
  }

  MYRIAD_INLINE ProductSums sums_of(int i, int j) {
    if constexpr (is_complex<S>) {
      return {at[i][j].re, at[i][j].im, at[i][j + 1].re, at[i][j + 1].im};
    } else {
      return {at[i][j], at[i + 1][j], at[i][j + 1], at[i + 1][j + 1]};
    }
  }

  Team<Threads, 4, 8> warp_;
};

}  // namespace myriad::detail
