// Team: the threads that share one matrix.
#pragma once

#include "../core/config.hpp"
#include "arithmetic.hpp"

namespace myriad::detail {

inline constexpr int warp_size = 32;

/// The hardware of a team of one.
struct OneThread {
  [[nodiscard]] MYRIAD_INLINE static int index() { return 0; }
};

/// For a team that needs no memory of its own.
struct NoExchange {};

/// Elements (g, 2t), (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1) of a 16 x 8 matrix, for lane t of group g of four.
struct ProductSums {
  double &top_left, &top_right, &bottom_left, &bottom_right;
};

/// A team of `Groups` groups of `Lanes` lanes: one thread, part of a warp, or a whole block. A group lies within one
/// warp. All lanes of a warp must reach each collective call together, even if they serve different matrices.
///
/// `Threads` is the hardware, real or emulated. It offers `index()`, `sync_warp()`, `sync_block()`,
/// `shuffle(value, lane, width)`, `shuffle_xor(value, mask)`, `warp_max(int)`, `warp_any(bool)`, `warp_ballot(bool)`,
/// `block_any(bool)`, `has_tensor_cores()` and `add_product(...)`; a team of one thread uses only the first.
template <class Threads, int Lanes, int Groups>
class Team {
 public:
  using Hardware = Threads;
  static constexpr int lanes = Lanes;
  static constexpr int groups = Groups;
  static constexpr int size = Lanes * Groups;
  static constexpr bool spans_warps = size > warp_size;
  static_assert(warp_size % Lanes == 0 && (size % warp_size == 0 || warp_size % size == 0));

  MYRIAD_INLINE explicit Team(Threads threads) : threads_(threads) {
    // The shuffle changes nothing, but tells the compiler that a branch on the result keeps the warp together.
    if constexpr (spans_warps) warp_ = shuffle<warp_size>(threads_.index() / warp_size, 0);
  }

  [[nodiscard]] MYRIAD_INLINE const Threads& threads() const { return threads_; }
  [[nodiscard]] MYRIAD_INLINE int rank() const { return spans_warps ? threads_.index() : wrap<size>(); }
  [[nodiscard]] MYRIAD_INLINE int lane() const { return wrap<Lanes>(); }

  /// In a team of several warps, consecutive groups lie in different warps.
  [[nodiscard]] MYRIAD_INLINE int group() const {
    return first_group_in_warp() + wrap<smaller(size, warp_size)>() / Lanes * warps;
  }

  [[nodiscard]] MYRIAD_INLINE int first_group_in_warp() const { return warp_; }

  [[nodiscard]] MYRIAD_INLINE bool in_first_warp() const { return warp_ == 0; }

  MYRIAD_INLINE void sync() const {
    if constexpr (spans_warps) {
      threads_.sync_block();
    } else {
      sync_warp();
    }
  }

  /// A barrier for a team of several warps. True if the condition holds for any of its threads.
  [[nodiscard]] MYRIAD_INLINE bool sync_and_any(bool condition) const { return threads_.block_any(condition); }

  /// Orders memory among the team's lanes in this warp.
  MYRIAD_INLINE void sync_warp() const {
    if constexpr (size > 1) threads_.sync_warp();
  }

  /// True if the condition holds for any of the team's lanes in this warp, and perhaps if it does for a neighbour's.
  [[nodiscard]] MYRIAD_INLINE bool any_in_warp(bool condition) const {
    if constexpr (size > 1) condition = threads_.warp_any(condition);
    return condition;
  }

  /// The largest value among the team's lanes in this warp.
  [[nodiscard]] MYRIAD_INLINE int max_in_warp(int value) const { return max_among<smaller(size, warp_size)>(value); }
  [[nodiscard]] MYRIAD_INLINE int max_in_group(int value) const { return max_among<Lanes>(value); }

  /// Every lane gets the same bits.
  template <class Value>
  [[nodiscard]] MYRIAD_INLINE Value sum_in_group(Value value) const {
    MYRIAD_UNROLL
    for (int mask = 1; mask < Lanes; mask *= 2) value = add(value, exchange(value, mask));
    return value;
  }

  /// The same for the values from `first` on.
  template <class Value, int N>
  MYRIAD_INLINE void sum_each_in_group(Value (&values)[N], int first) const {
    MYRIAD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j >= first) values[j] = sum_in_group(values[j]);
    }
  }

  /// The value that a lane of this group holds.
  template <class Value>
  [[nodiscard]] MYRIAD_INLINE Value broadcast(Value value, int from_lane) const {
    return shuffle<Lanes>(value, from_lane);
  }

  /// The value that a member of the team in this warp holds.
  template <class Value>
  [[nodiscard]] MYRIAD_INLINE Value from_rank(Value value, int source) const {
    return shuffle<smaller(size, warp_size)>(value, source);
  }

  /// The value of the lane whose number differs from this one's in the bits of `mask`.
  template <class Value>
  [[nodiscard]] MYRIAD_INLINE Value exchange(Value value, [[maybe_unused]] int mask) const {
    if constexpr (size > 1) value = threads_.shuffle_xor(value, mask);
    return value;
  }

  /// Adds the product of a 16 x 4 and a 4 x 8 matrix, term by term in order, for a warp in groups of four. Lane t of
  /// group g holds elements (g, t) and (g + 8, t) of the first, and (t, g) of the second.
  MYRIAD_INLINE void add_product(ProductSums sums, double top, double bottom, double second) const {
    static_assert(Lanes == 4 && size == warp_size);
    if (threads_.has_tensor_cores()) {
      threads_.add_product(sums, top, bottom, second);
    } else {
      add_product_by_shuffles(sums, top, bottom, second);
    }
  }

 private:
  static constexpr int warps = spans_warps ? size / warp_size : 1;

  MYRIAD_INLINE void add_product_by_shuffles(ProductSums sums, double top, double bottom, double second) const {
    MYRIAD_UNROLL_BY(1)
    for (int k = 0; k < Lanes; ++k) {
      const double above = broadcast(top, k);
      const double below = broadcast(bottom, k);
      const double left = from_rank(second, 2 * lane() * Lanes + k);
      const double right = from_rank(second, (2 * lane() + 1) * Lanes + k);
      sums.top_left = multiply_add(above, left, sums.top_left);
      sums.top_right = multiply_add(above, right, sums.top_right);
      sums.bottom_left = multiply_add(below, left, sums.bottom_left);
      sums.bottom_right = multiply_add(below, right, sums.bottom_right);
    }
  }

  template <int Period>
  [[nodiscard]] MYRIAD_INLINE int wrap() const {
    return static_cast<int>(static_cast<unsigned>(threads_.index()) % Period);
  }

  template <int Width>
  [[nodiscard]] MYRIAD_INLINE int max_among(int value) const {
    if constexpr (Width == warp_size) {
      value = threads_.warp_max(value);
    } else {
      MYRIAD_UNROLL
      for (int mask = 1; mask < Width; mask *= 2) value = larger(value, exchange(value, mask));
    }
    return value;
  }

  /// `source` counts modulo `Width`.
  template <int Width, class Value>
  [[nodiscard]] MYRIAD_INLINE Value shuffle(Value value, [[maybe_unused]] int source) const {
    if constexpr (Width > 1) value = threads_.shuffle(value, source, Width);
    return value;
  }

  Threads threads_;
  int warp_ = 0;
};

}  // namespace myriad::detail
