// How a team holds a matrix in registers.
#pragma once

#include <cstddef>

#include "../core/config.hpp"

namespace myriad::detail {

/// Matrices of up to `Capacity` rows and columns, dealt out cyclically: lane p of group q holds the elements
/// (p + i Lanes, q + j Groups). A group therefore holds whole columns.
template <int Capacity, int Lanes, int Groups>
struct TileShape {
  static constexpr int capacity = Capacity;
  static constexpr int lanes = Lanes;
  static constexpr int groups = Groups;
  static constexpr int team_size = Lanes * Groups;
  /// What one lane holds.
  static constexpr int rows = divide_up(Capacity, Lanes);
  static constexpr int cols = divide_up(Capacity, Groups);
};

/// Elements that one lane moves with 16-byte accesses. An odd number of those keeps neighbours in different banks.
template <class S, int Count>
struct alignas(16) Packet {
  static constexpr std::size_t units = divide_up<std::size_t>(Count * sizeof(S), 16) | 1U;
  S at[units * 16 / sizeof(S)];
};

}  // namespace myriad::detail
