// How a team holds a matrix in registers.
#pragma once

#include "../core/config.hpp"
#include "team.hpp"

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
  /// The square that holds the tile with its padding.
  static constexpr int side = larger(rows * Lanes, cols* Groups);
  /// How many columns an LU finishes before it moves to a narrower copy of its loop.
  static constexpr int narrowing = larger(3, divide_up(cols, 3));
  static constexpr int panel_width = 0;
  /// How many columns shared memory holds.
  static constexpr int slab = side;
  static constexpr bool in_workspace = false;
  /// Of that square in memory. The padding spreads rows over the banks.
  template <class S>
  static constexpr int ld = side | 1;
};

/// Matrices of up to `Capacity` rows and columns that pass through the registers of `Warps` warps `Width` columns at a
/// time. Shared memory holds `Slab` columns; if that is not all, the others wait in the workspace.
template <int Capacity, int Warps, int Width, int Slab>
struct PanelShape : TileShape<Capacity, warp_size, Warps> {
  static constexpr int side = Capacity;
  static constexpr int panel_width = Width;
  static constexpr int blocks = 1;
  static constexpr int steps = Capacity;
  static constexpr int slab = Slab;
  static constexpr bool in_workspace = Slab < Capacity;
  /// Whether a panel has too many rows for the registers of one warp.
  static constexpr bool is_tall = Capacity > 4 * warp_size;
  template <class S>
  static constexpr int ld = Capacity + 16 / int{sizeof(S)};
  static_assert(Capacity % 8 == 0 && Capacity % Width == 0 && Slab % Width == 0);

  struct Panel : TileShape<Capacity, warp_size, 1> {
    static constexpr int cols = Width;
    static constexpr int narrowing = Width;
  };
};

}  // namespace myriad::detail
