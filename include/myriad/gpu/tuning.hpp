// The launch shapes of the kernels on tiles. A matrix takes the first row that holds it and whose shared memory the
// card has; past the last it goes to the general kernel.
#pragma once

#include "../core/element.hpp"

namespace myriad::detail::gpu {

struct LaunchShape {
  int capacity, lanes, groups;
  /// The blocks that should fit on a multiprocessor together, which limits the registers of each.
  int min_blocks;
};

template <class S>
struct Tuning;

// clang-format off
template <>
struct Tuning<float> {
  static constexpr LaunchShape factor[] = {{2, 1, 1, 1}, {3, 1, 1, 1}, {4, 1, 1, 1}, {8, 4, 1, 1}, {12, 4, 1, 1}, {16, 8, 1, 1}, {24, 8, 1, 1}, {32, 16, 1, 1}, {48, 16, 2, 1}, {64, 16, 4, 1}, {96, 32, 4, 1}, {128, 32, 8, 2}};
  static constexpr LaunchShape invert[] = {{2, 1, 1, 1}, {3, 1, 1, 1}, {4, 1, 1, 1}, {8, 4, 1, 1}, {12, 4, 1, 1}, {16, 8, 1, 1}, {24, 8, 1, 1}, {32, 16, 1, 1}, {48, 16, 2, 1}, {64, 16, 4, 1}, {96, 32, 4, 1}, {128, 32, 8, 2}};
  static constexpr LaunchShape staged[] = {{2, 1, 1, 1}, {4, 2, 1, 1}, {8, 4, 1, 1}, {16, 4, 2, 1}, {32, 8, 4, 1}, {48, 8, 8, 1}, {64, 16, 8, 1}, {96, 16, 16, 1}, {128, 16, 16, 1}};
  static constexpr LaunchShape streaming[] = {{4, 4, 1, 1}, {8, 8, 1, 1}, {16, 8, 1, 1}, {32, 16, 1, 1}, {64, 32, 1, 1}, {128, 32, 1, 1}};
};

template <>
struct Tuning<double> {
  static constexpr LaunchShape factor[] = {{2, 1, 1, 1}, {3, 1, 1, 1}, {4, 1, 1, 1}, {8, 4, 1, 1}, {12, 4, 1, 1}, {16, 8, 1, 1}, {24, 8, 2, 1}, {32, 16, 2, 1}, {48, 16, 2, 1}, {64, 16, 4, 1}, {96, 32, 8, 2}, {128, 32, 8, 1}};
  static constexpr LaunchShape invert[] = {{2, 1, 1, 1}, {3, 1, 1, 1}, {4, 1, 1, 1}, {8, 4, 1, 1}, {12, 4, 1, 1}, {16, 8, 1, 1}, {24, 8, 2, 1}, {32, 16, 2, 1}, {48, 16, 2, 1}, {64, 16, 4, 1}, {96, 32, 8, 2}, {128, 32, 8, 1}};
  static constexpr LaunchShape staged[] = {{2, 1, 1, 1}, {4, 2, 1, 1}, {8, 4, 1, 1}, {16, 4, 2, 1}, {32, 8, 4, 1}, {48, 8, 8, 1}, {64, 16, 8, 1}, {96, 16, 16, 1}, {128, 16, 16, 1}};
  static constexpr LaunchShape streaming[] = {{4, 4, 1, 1}, {8, 8, 1, 1}, {16, 8, 1, 1}, {32, 16, 1, 1}, {64, 32, 1, 1}, {128, 32, 1, 1}};
};

template <>
struct Tuning<Complex<float>> : Tuning<double> {};

template <>
struct Tuning<Complex<double>> {
  static constexpr LaunchShape factor[] = {{2, 1, 1, 1}, {3, 1, 1, 1}, {4, 2, 1, 1}, {8, 8, 1, 1}, {12, 4, 2, 1}, {16, 8, 2, 1}, {24, 8, 4, 1}, {32, 16, 2, 1}, {48, 16, 6, 1}, {64, 32, 4, 1}, {96, 32, 8, 1}};
  static constexpr LaunchShape invert[] = {{2, 1, 1, 1}, {3, 1, 1, 1}, {4, 2, 1, 1}, {8, 8, 1, 1}, {12, 4, 2, 1}, {16, 8, 2, 1}, {24, 8, 4, 1}, {32, 16, 2, 1}, {48, 16, 6, 1}, {64, 32, 4, 1}, {96, 32, 8, 1}};
  static constexpr LaunchShape staged[] = {{2, 1, 1, 1}, {4, 2, 1, 1}, {8, 4, 2, 1}, {16, 4, 4, 1}, {32, 8, 8, 1}, {48, 16, 8, 1}, {64, 16, 16, 1}, {96, 16, 24, 1}};
  static constexpr LaunchShape streaming[] = {{4, 4, 1, 1}, {8, 8, 1, 1}, {16, 8, 1, 1}, {32, 16, 1, 1}, {64, 32, 1, 1}, {128, 32, 1, 1}};
};
// clang-format on

}  // namespace myriad::detail::gpu
