// Team: the threads that share one matrix.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../core/config.hpp"
#include "arithmetic.hpp"

namespace myriad::detail {

inline constexpr int warp_size = 32;

/// A team of `Groups` groups of `Lanes` lanes: one thread, part of a warp, or a whole block. A group lies within one
/// warp. All lanes of a warp must reach each collective call together, even if they serve different matrices.
///
/// `Threads` is the hardware, real or emulated. It offers `index()`, `sync_warp()`, `sync_block()`,
/// `shuffle(word, lane, width)`, `shuffle_xor(word, mask)`, `warp_max(int)` and `warp_any(bool)`; a team of one thread
/// uses only the first.
template <class Threads, int Lanes, int Groups>
class Team {
 public:
  static constexpr int lanes = Lanes;
  static constexpr int groups = Groups;
  static constexpr int size = Lanes * Groups;
  static constexpr bool spans_warps = size > warp_size;
  static_assert(warp_size % Lanes == 0 && (size % warp_size == 0 || warp_size % size == 0));

  MYRIAD_INLINE explicit Team(Threads threads) : threads_(threads) {}

  [[nodiscard]] MYRIAD_INLINE const Threads& threads() const { return threads_; }
  [[nodiscard]] MYRIAD_INLINE int rank() const { return spans_warps ? threads_.index() : wrap<size>(); }
  [[nodiscard]] MYRIAD_INLINE int lane() const { return wrap<Lanes>(); }
  [[nodiscard]] MYRIAD_INLINE int group() const { return static_cast<int>(static_cast<unsigned>(rank()) / Lanes); }

  [[nodiscard]] MYRIAD_INLINE int first_group_in_warp() const { return spans_warps ? group() & -groups_per_warp : 0; }

  [[nodiscard]] MYRIAD_INLINE bool shares_warp_with(int other_group) const {
    return !spans_warps || (other_group & -groups_per_warp) == first_group_in_warp();
  }

  MYRIAD_INLINE void sync() const {
    if constexpr (spans_warps) {
      threads_.sync_block();
    } else {
      sync_warp();
    }
  }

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
    if constexpr (size > 1) {
      value = by_words(value, [&](std::uint32_t word) { return threads_.shuffle_xor(word, mask); });
    }
    return value;
  }

 private:
  static constexpr int groups_per_warp = warp_size / Lanes;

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
    if constexpr (Width > 1) {
      value = by_words(value, [&](std::uint32_t word) { return threads_.shuffle(word, source, Width); });
    }
    return value;
  }

  template <class Value, class Move>
  MYRIAD_INLINE static Value by_words(Value value, Move move) {
    constexpr std::size_t count = sizeof(Value) / sizeof(std::uint32_t);
    struct Words {
      std::uint32_t at[count];
    };
    auto words = bit_cast<Words>(value);
    MYRIAD_UNROLL
    for (std::size_t i = 0; i < count; ++i) words.at[i] = move(words.at[i]);
    return bit_cast<Value>(words);
  }

  Threads threads_;
};

}  // namespace myriad::detail
