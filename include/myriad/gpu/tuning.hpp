// The launch shapes of the kernels, tuned on an H100 with benchmarks/tune.py. A matrix takes the first row
// that holds it. Past the last, or if the card lacks that row's shared memory, it is worked in steps.
#pragma once

#include <cstddef>
#include <iterator>
#include <optional>

#include "../core/config.hpp"
#include "../core/element.hpp"

namespace myriad::detail::gpu {

struct LaunchShape {
  int capacity, lanes, groups;
  /// The blocks that should fit on a multiprocessor together, which limits the registers of each.
  int min_blocks;
  /// If not 0, the matrix stays in memory, and `groups` warps work through it in panels this wide.
  int panel_width = 0;
  /// If not 0, shared memory holds only this many columns, and the others wait in the workspace. For a tall
  /// panel, the columns that one launch takes.
  int slab = 0;
};

template <const auto& Table>
inline constexpr int largest_in = Table[std::size(Table) - 1].capacity;

/// `Rows` if there is none.
template <std::size_t Rows>
constexpr std::size_t row_holding(const LaunchShape (&table)[Rows], int n, int panel_width = 0) {
  std::size_t row = 0;
  while (row < Rows && (table[row].capacity < n || table[row].panel_width < panel_width)) ++row;
  return row;
}

/// The longest side at which myriad's products are quicker than cuBLAS's, from the benchmark's `native` variant.
struct Crossover {
  int gemm, gemv;
};

inline constexpr int blocks_in_cluster = 8;
inline constexpr int widest_panel = 64;
/// Up to here one block is as quick as a cluster, even with the card to itself.
inline constexpr int tallest_without_cluster = 512;

/// Past this, one team would take too long over the right-hand sides of a `cholesky` or a `cholesky_panels` row.
inline constexpr int most_sides_for_tiles = 64, most_sides_for_panels = 16;

/// `alone` serves every job, with a thread to each matrix. Past its last row, `factor` serves getrf, determinants and
/// solve; `invert` the inverse; `sparse` all of those, for batches too small to fill the card; `staged` getri and getrs
/// with many right-hand sides; `streaming` getrs with few. `tall` and `clustered` serve the panels of a recursive
/// LU, by their rows. Its other steps take `strips`, in which each of `groups` warps has a tile of `panel_width` rows
/// and `lanes` columns: the first row for matrices that it holds and for steps with little work, else the second.
///
/// For positive definite matrices, `potrf` serves factors and inverses, and `cholesky` solves. Larger solves take
/// `streaming` for one right-hand side, else `cholesky_panels`, which factors too up to `largest_fused_solve`.
///
/// A `householder` row factors up to `capacity` x `panel_width` elements, and they are in order of that area. In a
/// `reflect` row each group multiplies `panel_width` columns by Q, unless they are many and have `rows_for_blocks`. In
/// both, a group of more lanes than a warp has is a whole block.
template <class S>
struct Tuning;

// clang-format off
template <>
struct Tuning<float> {
  static constexpr Crossover products{20, 32};
  static constexpr int rows_for_blocks = 257, largest_fused_solve = 64;
  static constexpr LaunchShape alone[] = {
      {2, 1, 1, 7}, {4, 1, 1, 5}, {6, 1, 1, 4}, {8, 1, 1, 4},
  };
  static constexpr LaunchShape sparse[] = {
      {16, 16, 2, 4}, {32, 16, 2, 4},
  };
  static constexpr LaunchShape factor[] = {
      {12, 4, 1, 9}, {16, 8, 1, 14}, {20, 4, 1, 6}, {24, 8, 1, 8},
      {32, 16, 1, 8}, {40, 8, 1, 3}, {48, 16, 1, 3}, {64, 32, 1, 5, 8},
      {96, 32, 4, 5, 8}, {128, 32, 5, 3, 8}, {192, 32, 6, 3, 8, 64}, {256, 32, 8, 2, 8, 96},
  };
  static constexpr LaunchShape invert[] = {
      {12, 4, 1, 12}, {16, 8, 1, 14}, {20, 4, 1, 6}, {24, 8, 1, 8},
      {32, 16, 1, 8}, {40, 8, 1, 3}, {48, 16, 2, 6}, {64, 32, 1, 5, 8},
      {96, 32, 4, 5, 8}, {128, 32, 5, 3, 8}, {256, 32, 8, 2, 8, 96},
  };
  static constexpr LaunchShape staged[] = {
      {12, 4, 2, 16}, {16, 4, 2, 9}, {24, 8, 1, 8}, {32, 8, 2, 6},
      {40, 8, 4, 10}, {48, 8, 4, 6}, {64, 16, 4, 6}, {80, 16, 8, 4},
      {96, 16, 4, 3}, {128, 32, 8, 2},
  };
  static constexpr LaunchShape streaming[] = {
      {16, 8, 1, 16}, {24, 8, 1, 10}, {32, 8, 1, 8}, {48, 16, 1, 8},
      {64, 32, 1, 12}, {96, 32, 1, 8}, {128, 32, 1, 8}, {256, 32, 1, 8},
  };
  static constexpr LaunchShape tall[] = {
      {1024, 32, 16, 1, 16, 64}, {2048, 32, 16, 1, 16, 32},
  };
  static constexpr LaunchShape clustered[] = {
      {8192, 32, 16, 1, 16, 64},
  };
  static constexpr LaunchShape strips[] = {
      {128, 8, 4, 4, 64}, {512, 32, 2, 6, 64},
  };
  static constexpr LaunchShape cholesky[] = {
      {2, 1, 1, 16}, {4, 2, 1, 16}, {8, 4, 1, 16}, {12, 4, 1, 16},
      {16, 4, 1, 12}, {24, 8, 1, 10}, {32, 8, 1, 8},
  };
  static constexpr LaunchShape potrf[] = {
      {2, 1, 1, 12}, {4, 4, 1, 12}, {6, 2, 2, 12}, {8, 8, 1, 12},
      {12, 4, 2, 12}, {16, 8, 1, 12}, {24, 4, 2, 10}, {32, 4, 4, 10},
      {40, 8, 2, 8}, {48, 8, 2, 6}, {64, 8, 4, 8}, {80, 8, 4, 4},
      {96, 8, 8, 8}, {128, 8, 8, 5}, {160, 16, 8, 3}, {192, 16, 8, 2},
  };
  static constexpr LaunchShape cholesky_panels[] = {
      {48, 32, 1, 16, 8}, {64, 32, 1, 14, 8}, {96, 32, 2, 8, 8}, {128, 32, 4, 5, 8},
  };
  static constexpr LaunchShape householder[] = {
      {2, 1, 1, 4, 2}, {4, 1, 1, 4, 4}, {6, 1, 1, 2, 6}, {8, 4, 1, 16, 8},
      {16, 4, 1, 16, 4}, {12, 4, 1, 6, 12}, {16, 4, 2, 12, 16}, {32, 8, 1, 12, 8},
      {64, 8, 1, 12, 4}, {64, 8, 1, 8, 8}, {24, 4, 2, 8, 24}, {32, 8, 2, 8, 32},
      {64, 8, 2, 8, 16}, {128, 16, 1, 8, 8}, {256, 32, 1, 12, 4}, {40, 4, 4, 6, 40},
      {256, 32, 1, 8, 8}, {48, 8, 4, 7, 48}, {96, 8, 4, 6, 32}, {64, 8, 8, 8, 64},
      {128, 16, 4, 8, 32}, {256, 32, 4, 6, 16}, {512, 32, 2, 8, 8}, {1024, 32, 2, 4, 4},
      {256, 32, 4, 4, 32}, {2048, 128, 1, 4, 4}, {512, 32, 8, 2, 32}, {2048, 128, 1, 2, 8},
      {1024, 32, 8, 1, 32}, {4096, 256, 1, 1, 8},
  };
  static constexpr LaunchShape reflect[] = {
      {8, 4, 1, 8, 4}, {16, 4, 1, 8, 4}, {32, 4, 1, 6, 4}, {64, 8, 1, 4, 8},
      {96, 8, 1, 3, 8}, {128, 8, 1, 2, 8}, {192, 16, 1, 3, 8}, {256, 16, 1, 2, 8},
      {384, 32, 1, 3, 8}, {512, 32, 1, 2, 8}, {1024, 32, 1, 2, 4}, {2048, 128, 1, 3, 4},
      {4096, 128, 1, 2, 4},
  };
};

template <>
struct Tuning<double> {
  static constexpr Crossover products{20, 32};
  static constexpr int rows_for_blocks = 160, largest_fused_solve = 64;
  static constexpr LaunchShape alone[] = {
      {2, 1, 1, 6}, {4, 1, 1, 6}, {8, 1, 1, 4},
  };
  static constexpr LaunchShape sparse[] = {
      {16, 16, 2, 4},
  };
  static constexpr LaunchShape factor[] = {
      {12, 4, 1, 6}, {16, 8, 1, 8}, {24, 8, 1, 4}, {32, 32, 1, 8, 8},
      {40, 32, 1, 6, 8}, {48, 32, 1, 4, 8}, {64, 32, 2, 5, 8}, {80, 32, 4, 3, 8},
      {96, 32, 4, 2, 8}, {128, 32, 4, 3, 8, 64}, {256, 32, 8, 2, 8, 48},
  };
  static constexpr LaunchShape invert[] = {
      {12, 4, 1, 6}, {16, 8, 1, 6}, {20, 8, 1, 6}, {24, 8, 1, 3},
      {32, 32, 1, 8, 8}, {48, 32, 2, 9, 8}, {64, 32, 2, 5, 8}, {80, 32, 4, 3, 8},
      {96, 32, 4, 2, 8}, {112, 32, 4, 2, 8}, {128, 32, 8, 1, 8}, {256, 32, 8, 2, 8, 48},
  };
  static constexpr LaunchShape staged[] = {
      {12, 4, 1, 8}, {16, 8, 1, 8}, {24, 8, 2, 8}, {32, 8, 4, 8},
      {40, 8, 4, 5}, {48, 8, 8, 4}, {64, 32, 2, 4, 16}, {80, 32, 5, 3, 16},
      {96, 32, 6, 2, 16},
  };
  static constexpr LaunchShape streaming[] = {
      {16, 8, 1, 12}, {24, 8, 1, 8}, {32, 16, 1, 8}, {48, 32, 1, 8},
      {64, 32, 1, 8}, {96, 32, 1, 8}, {128, 32, 1, 8}, {256, 32, 1, 8},
  };
  static constexpr LaunchShape tall[] = {
      {1024, 32, 16, 1, 16, 64}, {2048, 32, 16, 1, 8, 32},
  };
  static constexpr LaunchShape clustered[] = {
      {8192, 32, 16, 1, 16, 64},
  };
  static constexpr LaunchShape strips[] = {
      {176, 16, 2, 6, 64}, {512, 16, 4, 2, 128},
  };
  static constexpr LaunchShape cholesky[] = {
      {2, 1, 1, 16}, {4, 2, 1, 16}, {8, 4, 1, 16}, {12, 4, 1, 10},
      {16, 4, 1, 8}, {24, 8, 1, 7}, {32, 16, 1, 7},
  };
  static constexpr LaunchShape potrf[] = {
      {2, 2, 1, 12}, {4, 4, 1, 12}, {6, 2, 2, 12}, {8, 4, 2, 12},
      {12, 4, 2, 12}, {16, 8, 1, 8}, {24, 4, 4, 8}, {32, 8, 2, 6},
      {40, 8, 4, 6}, {48, 8, 4, 8}, {64, 8, 4, 4}, {80, 16, 4, 6},
      {96, 16, 4, 4}, {112, 16, 8, 3}, {128, 16, 8, 2},
  };
  static constexpr LaunchShape cholesky_panels[] = {
      {48, 32, 1, 13, 8}, {64, 32, 2, 8, 8}, {96, 32, 4, 4, 8},
  };
  static constexpr LaunchShape householder[] = {
      {2, 1, 1, 4, 2}, {4, 1, 1, 4, 4}, {6, 2, 2, 10, 6}, {8, 4, 1, 12, 8},
      {16, 4, 1, 12, 4}, {12, 4, 1, 4, 12}, {16, 4, 1, 4, 16}, {32, 8, 1, 8, 8},
      {64, 16, 1, 12, 4}, {64, 16, 1, 8, 8}, {24, 4, 4, 8, 24}, {32, 4, 4, 4, 32},
      {64, 8, 4, 8, 16}, {128, 32, 1, 8, 8}, {256, 32, 1, 8, 4}, {40, 8, 4, 6, 40},
      {256, 32, 2, 8, 8}, {48, 8, 8, 7, 48}, {96, 8, 8, 6, 32}, {64, 8, 8, 4, 64},
      {128, 16, 4, 4, 32}, {256, 32, 4, 4, 16}, {512, 32, 4, 4, 8}, {1024, 32, 4, 2, 4},
      {256, 32, 4, 2, 32}, {2048, 128, 1, 2, 4}, {512, 32, 8, 1, 32}, {1024, 32, 8, 1, 16},
      {2048, 256, 1, 1, 8}, {4096, 256, 1, 1, 4},
  };
  static constexpr LaunchShape reflect[] = {
      {8, 4, 1, 8, 4}, {16, 4, 1, 5, 4}, {32, 4, 1, 3, 4}, {64, 4, 1, 2, 4},
      {96, 16, 1, 3, 8}, {128, 8, 1, 2, 4}, {192, 32, 1, 3, 8}, {256, 16, 1, 2, 4},
      {384, 32, 1, 2, 4}, {512, 32, 1, 2, 4}, {1024, 32, 1, 2, 1}, {2048, 128, 1, 2, 4},
      {4096, 256, 1, 1, 4},
  };
};

template <>
struct Tuning<Complex<float>> {
  static constexpr Crossover products{24, 32};
  static constexpr int rows_for_blocks = 257, largest_fused_solve = 32;
  static constexpr LaunchShape alone[] = {
      {2, 1, 1, 5}, {4, 1, 1, 6}, {6, 1, 1, 6}, {8, 1, 1, 4},
  };
  static constexpr LaunchShape sparse[] = {
      {16, 16, 2, 4},
  };
  static constexpr LaunchShape factor[] = {
      {12, 4, 1, 8}, {16, 8, 1, 6}, {24, 8, 1, 4}, {32, 32, 1, 8, 8},
      {40, 32, 1, 6, 8}, {48, 32, 1, 4, 8}, {64, 32, 3, 5, 8}, {80, 32, 4, 3, 8},
      {96, 32, 4, 2, 8}, {112, 32, 8, 2, 8}, {128, 32, 4, 3, 8, 64}, {192, 32, 6, 2, 8, 64},
      {256, 32, 8, 2, 8, 48},
  };
  static constexpr LaunchShape invert[] = {
      {12, 4, 1, 6}, {16, 8, 1, 8}, {20, 4, 1, 4}, {24, 8, 1, 4},
      {28, 16, 1, 6}, {32, 32, 1, 8, 8}, {40, 8, 4, 6}, {48, 32, 3, 7, 8},
      {64, 32, 3, 5, 8}, {80, 32, 6, 3, 8}, {96, 32, 4, 2, 8}, {112, 32, 8, 2, 8},
      {128, 32, 4, 4, 8, 32}, {192, 32, 6, 2, 8, 64}, {256, 32, 8, 2, 8, 48}, {512, 32, 16, 1, 8, 48},
  };
  static constexpr LaunchShape staged[] = {
      {12, 4, 1, 8}, {16, 4, 2, 8}, {24, 8, 2, 8}, {32, 8, 4, 8},
      {40, 8, 4, 5}, {48, 8, 8, 4}, {64, 16, 8, 4}, {80, 16, 16, 2},
      {96, 16, 16, 2},
  };
  static constexpr LaunchShape streaming[] = {
      {16, 8, 1, 12}, {32, 16, 1, 8}, {48, 16, 1, 6}, {64, 32, 1, 8},
      {96, 32, 1, 8}, {128, 32, 1, 8}, {224, 32, 1, 8}, {256, 32, 1, 6},
  };
  static constexpr LaunchShape tall[] = {
      {1024, 32, 16, 1, 16, 64}, {2048, 32, 16, 1, 8, 32},
  };
  static constexpr LaunchShape clustered[] = {
      {8192, 32, 16, 1, 16, 64},
  };
  static constexpr LaunchShape strips[] = {
      {128, 8, 4, 4, 64}, {512, 32, 2, 4, 64},
  };
  static constexpr LaunchShape cholesky[] = {
      {2, 1, 1, 16}, {4, 2, 1, 16}, {8, 4, 1, 16}, {12, 4, 1, 10},
      {16, 4, 1, 8}, {24, 8, 1, 7}, {32, 16, 1, 7},
  };
  static constexpr LaunchShape potrf[] = {
      {2, 2, 1, 12}, {4, 4, 1, 12}, {6, 2, 2, 12}, {8, 4, 2, 12},
      {12, 4, 1, 8}, {16, 8, 1, 8}, {24, 4, 4, 8}, {32, 4, 4, 6},
      {40, 4, 4, 4}, {48, 8, 4, 8}, {64, 8, 8, 6}, {80, 8, 8, 6},
      {96, 16, 8, 4}, {112, 16, 8, 3}, {128, 16, 8, 2},
  };
  static constexpr LaunchShape cholesky_panels[] = {
      {48, 32, 1, 13, 8}, {64, 32, 2, 8, 8}, {96, 32, 4, 4, 8}, {128, 32, 8, 2, 8},
  };
  static constexpr LaunchShape householder[] = {
      {2, 1, 1, 4, 2}, {4, 1, 1, 4, 4}, {6, 2, 2, 10, 6}, {8, 2, 2, 12, 8},
      {16, 4, 1, 12, 4}, {12, 4, 2, 10, 12}, {16, 4, 2, 8, 16}, {32, 8, 1, 8, 8},
      {64, 16, 1, 12, 4}, {64, 16, 1, 8, 8}, {24, 4, 4, 8, 24}, {32, 4, 4, 4, 32},
      {64, 8, 4, 8, 16}, {128, 32, 1, 8, 8}, {256, 32, 1, 8, 4}, {40, 4, 8, 6, 40},
      {256, 32, 2, 8, 8}, {48, 8, 8, 7, 48}, {96, 8, 8, 6, 32}, {64, 8, 8, 4, 64},
      {128, 16, 4, 4, 32}, {256, 32, 4, 4, 16}, {512, 32, 4, 4, 8}, {1024, 32, 4, 3, 4},
      {256, 16, 8, 2, 32}, {2048, 128, 1, 2, 4}, {512, 32, 8, 1, 32}, {1024, 32, 8, 1, 16},
      {2048, 256, 1, 1, 8}, {4096, 256, 1, 1, 4},
  };
  static constexpr LaunchShape reflect[] = {
      {8, 4, 1, 8, 4}, {16, 4, 1, 5, 4}, {32, 8, 1, 5, 4}, {64, 4, 1, 3, 2},
      {96, 16, 1, 3, 8}, {128, 8, 1, 3, 2}, {192, 32, 1, 3, 8}, {256, 16, 1, 3, 2},
      {384, 16, 1, 2, 2}, {512, 32, 1, 2, 4}, {1024, 32, 1, 2, 1}, {2048, 128, 1, 2, 4},
      {4096, 256, 1, 1, 4},
  };
};

template <>
struct Tuning<Complex<double>> {
  static constexpr Crossover products{20, 12};
  static constexpr int rows_for_blocks = 160, largest_fused_solve = 24;
  static constexpr LaunchShape alone[] = {
      {2, 1, 1, 4}, {4, 1, 1, 4}, {6, 1, 1, 4},
  };
  static constexpr LaunchShape sparse[] = {
      {16, 16, 2, 4},
  };
  static constexpr LaunchShape factor[] = {
      {8, 4, 1, 8}, {12, 4, 1, 3}, {16, 8, 1, 4}, {24, 32, 1, 8, 4},
      {32, 32, 1, 4, 8}, {40, 32, 1, 3, 8}, {48, 32, 1, 2, 8}, {64, 32, 2, 2, 8},
      {80, 32, 4, 2, 4}, {96, 32, 3, 4, 4, 32}, {112, 32, 8, 1, 8}, {128, 32, 4, 3, 4, 32},
      {192, 32, 6, 1, 8, 64}, {256, 32, 8, 1, 8, 48},
  };
  static constexpr LaunchShape invert[] = {
      {8, 8, 1, 12}, {12, 4, 1, 4}, {16, 8, 1, 3}, {20, 8, 2, 4},
      {24, 8, 2, 4}, {28, 16, 2, 6}, {32, 32, 1, 4, 8}, {40, 32, 2, 6, 8},
      {48, 32, 2, 4, 8}, {64, 32, 2, 2, 8}, {80, 32, 4, 2, 4}, {96, 32, 4, 1, 8},
      {112, 32, 8, 1, 8}, {128, 32, 4, 2, 8, 48}, {256, 32, 8, 1, 8, 48},
  };
  static constexpr LaunchShape staged[] = {
      {8, 4, 1, 8}, {12, 4, 2, 4}, {16, 4, 4, 6}, {24, 4, 4, 4},
      {32, 8, 8, 6}, {48, 8, 8, 3},
  };
  static constexpr LaunchShape streaming[] = {
      {8, 4, 1, 8}, {16, 8, 1, 8}, {32, 16, 1, 8}, {48, 32, 1, 8},
      {64, 32, 1, 8}, {96, 32, 1, 8}, {128, 32, 1, 8}, {192, 32, 1, 4},
  };
  static constexpr LaunchShape tall[] = {
      {1024, 32, 16, 1, 8, 32}, {2048, 32, 16, 1, 4, 32},
  };
  static constexpr LaunchShape clustered[] = {
      {8192, 32, 16, 1, 8, 32},
  };
  static constexpr LaunchShape strips[] = {
      {176, 16, 2, 6, 32}, {512, 16, 4, 2, 64},
  };
  static constexpr LaunchShape cholesky[] = {
      {2, 2, 1, 16}, {4, 4, 1, 12}, {8, 4, 1, 8}, {12, 4, 1, 5},
      {16, 8, 1, 7}, {24, 8, 1, 4},
  };
  static constexpr LaunchShape potrf[] = {
      {2, 2, 1, 12}, {4, 4, 1, 10}, {6, 4, 1, 8}, {8, 8, 1, 10},
      {12, 4, 2, 6}, {16, 4, 4, 8}, {24, 4, 2, 4}, {32, 8, 4, 8},
      {40, 8, 4, 5}, {48, 8, 4, 4}, {64, 8, 8, 4}, {80, 16, 8, 2},
      {96, 16, 8, 2},
  };
  static constexpr LaunchShape cholesky_panels[] = {
      {32, 32, 1, 12, 8}, {48, 32, 2, 6, 8}, {64, 32, 2, 4, 8}, {96, 32, 4, 2, 8},
  };
  static constexpr LaunchShape householder[] = {
      {2, 2, 1, 12, 2}, {4, 4, 1, 10, 4}, {6, 2, 2, 8, 6}, {8, 4, 1, 4, 8},
      {16, 4, 1, 8, 4}, {12, 4, 1, 4, 12}, {16, 4, 2, 4, 16}, {32, 8, 1, 4, 8},
      {64, 16, 1, 8, 4}, {64, 16, 2, 8, 8}, {24, 4, 4, 4, 24}, {32, 4, 8, 4, 32},
      {64, 16, 4, 8, 16}, {128, 32, 2, 8, 8}, {256, 32, 2, 8, 4}, {40, 8, 8, 4, 40},
      {256, 32, 2, 4, 8}, {512, 32, 2, 4, 4}, {48, 8, 8, 4, 48}, {96, 16, 8, 3, 32},
      {64, 8, 16, 2, 64}, {128, 16, 8, 2, 32}, {256, 32, 4, 2, 16}, {512, 32, 4, 2, 8},
      {1024, 128, 1, 2, 4}, {256, 32, 8, 1, 32}, {512, 32, 8, 1, 16}, {1024, 256, 1, 1, 8},
      {2048, 256, 1, 1, 4},
  };
  static constexpr LaunchShape reflect[] = {
      {8, 4, 1, 5, 4}, {16, 4, 1, 3, 4}, {32, 4, 1, 2, 4}, {64, 8, 1, 2, 4},
      {96, 8, 1, 2, 2}, {128, 16, 1, 2, 4}, {192, 16, 1, 2, 2}, {256, 32, 1, 2, 4},
      {512, 32, 1, 2, 1}, {1024, 128, 1, 2, 4}, {2048, 256, 1, 1, 4},
  };
};
// clang-format on

template <class S>
inline constexpr int largest_cholesky_tile = std::end(Tuning<S>::cholesky)[-1].capacity;

template <class S>
inline constexpr int largest_potrf_tile = std::end(Tuning<S>::potrf)[-1].capacity;

/// Whether a `householder` row serves least squares too.
constexpr bool serves_fits(LaunchShape row) {
  return row.lanes > 1 && row.lanes <= 32 && row.panel_width <= 16 && row.capacity * row.panel_width <= 4096;
}

/// The row that holds the right-hand sides too, without much more padding than the matrix alone would get.
template <class S>
std::optional<std::size_t> row_for_fit(int rows, int cols, int nrhs) {
  constexpr const auto& table = Tuning<S>::householder;
  constexpr int tiny_area = 12 * 12;
  const auto area = [&](std::size_t row) { return table[row].capacity * table[row].panel_width; };
  const std::size_t least = row_holding(table, rows, cols);
  for (std::size_t row = least; row < std::size(table) && area(row) <= larger(2 * area(least), tiny_area); ++row) {
    if (serves_fits(table[row]) && rows <= table[row].capacity && nrhs <= table[row].panel_width - cols) return row;
  }
  return std::nullopt;
}

}  // namespace myriad::detail::gpu
