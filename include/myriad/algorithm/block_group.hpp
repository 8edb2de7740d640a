// A whole block as one group, for columns that are too long for a warp.
#pragma once

#include <type_traits>

#include "../core/config.hpp"
#include "arithmetic.hpp"
#include "team.hpp"

namespace myriad::detail {

/// Room in shared memory for `Count` values from each warp. The halves take turns, so that one barrier is enough.
template <class S, int Lanes, int Count>
struct BlockSums {
  alignas(16) S halves[2][Count][Lanes / warp_size];
};

/// Stands in for a `Team` of one group.
template <class Threads, class S, int Lanes, int Count>
class BlockGroup {
  static constexpr int warps = Lanes / warp_size;

 public:
  static constexpr int lanes = Lanes, groups = 1, size = Lanes;

  MYRIAD_INLINE BlockGroup(Threads threads, BlockSums<S, Lanes, Count>& room) : block_(threads), room_(room) {}

  [[nodiscard]] MYRIAD_INLINE int rank() const { return block_.rank(); }
  [[nodiscard]] MYRIAD_INLINE int lane() const { return rank(); }
  [[nodiscard]] MYRIAD_INLINE static int group() { return 0; }
  [[nodiscard]] MYRIAD_INLINE static int first_group_in_warp() { return 0; }
  MYRIAD_INLINE void sync_warp() const { block_.sync(); }
  /// For a condition that the whole block shares.
  [[nodiscard]] MYRIAD_INLINE static bool any_in_warp(bool condition) { return condition; }

  [[nodiscard]] MYRIAD_INLINE S broadcast(S value, int from_lane) const {
    S& place = next_half()[0][0];
    if (lane() == from_lane) place = value;
    block_.sync();
    return place;
  }

  /// `Value` is `S` or its real type.
  template <class Value, int N>
  MYRIAD_INLINE void sum_each_in_group(Value (&values)[N], int first) const {
    static_assert(N <= Count);
    auto& half = next_half();
    block_.sum_each_in_group(values, first);
    MYRIAD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j >= first && block_.lane() == 0) half[j][block_.group()] = widened(values[j]);
    }
    block_.sync();
    MYRIAD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j >= first) values[j] = total<Value>(half[j]);
    }
  }

  template <class Value>
  [[nodiscard]] MYRIAD_INLINE Value sum_in_group(Value value) const {
    Value one[]{value};
    sum_each_in_group(one, 0);
    return one[0];
  }

 private:
  [[nodiscard]] MYRIAD_INLINE auto& next_half() const { return room_.halves[half_ ^= 1]; }

  template <class Value>
  MYRIAD_INLINE static S widened(Value value) {
    if constexpr (std::is_same_v<Value, S>) {
      return value;
    } else {
      return from_real<S>(value);
    }
  }

  template <class Value>
  MYRIAD_INLINE static Value total(const S (&of_warps)[warps]) {
    S sum = of_warps[0];
    MYRIAD_UNROLL
    for (int warp = 1; warp < warps; ++warp) sum = add(sum, of_warps[warp]);
    if constexpr (std::is_same_v<Value, S>) {
      return sum;
    } else {
      return real_part(sum);
    }
  }

  Team<Threads, warp_size, warps> block_;
  BlockSums<S, Lanes, Count>& room_;
  mutable int half_ = 0;
};

/// The memory that the team of a `HouseholderShape` needs for its sums.
template <class S, class Shape>
using SumsFor = std::conditional_t<(Shape::lanes > warp_size), BlockSums<S, Shape::lanes, Shape::cols>, NoExchange>;

template <class S, class Shape, class Threads>
MYRIAD_INLINE auto team_for(Threads threads, [[maybe_unused]] SumsFor<S, Shape>& room) {
  if constexpr (Shape::lanes > warp_size) {
    static_assert(Shape::groups == 1);
    return BlockGroup<Threads, S, Shape::lanes, Shape::cols>(threads, room);
  } else {
    return Team<Threads, Shape::lanes, Shape::groups>(threads);
  }
}

}  // namespace myriad::detail
