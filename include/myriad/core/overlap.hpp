// An exact test of whether two strided regions of memory share a byte.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "config.hpp"

namespace myriad::detail {

/// `count` copies of something, `step` bytes apart.
struct Repeat {
  Index step;
  Index count;

  [[nodiscard]] Index reach() const { return step * (count - 1); }
};

/// Runs of `run_bytes` contiguous bytes, repeated along two dimensions. Not empty.
struct Region {
  std::uintptr_t start;
  Index run_bytes;
  Repeat lines;
  Repeat matrices;

  [[nodiscard]] Index reach() const { return run_bytes - 1 + lines.reach() + matrices.reach(); }
};

using Repeats = std::array<Repeat, 4>;

/// Whether `target` is a sum of one offset from each repeat from `level` on, plus at most `slack`.
/// With steps in descending order only a few multiples of each can lead to the target.
inline bool is_reachable(Index target, const Repeats& repeats, std::size_t level, Index slack) {
  if (level == repeats.size() || repeats[level].step == 0) return target <= slack;
  Index rest = slack;
  for (std::size_t next = level + 1; next < repeats.size(); ++next) rest += repeats[next].reach();
  const auto [step, count] = repeats[level];
  const Index last = smaller(count - 1, target / step);
  for (Index multiple = divide_up(larger<Index>(0, target - rest), step); multiple <= last; ++multiple) {
    if (is_reachable(target - multiple * step, repeats, level + 1, slack)) return true;
  }
  return false;
}

inline bool overlap(const Region& a, const Region& b) {
  // A byte counted up from a's start meets one counted down from b's end.
  const auto target = static_cast<Index>(b.start - a.start) + b.reach();
  if (target < 0 || target > a.reach() + b.reach()) return false;

  Repeats repeats{a.lines, a.matrices, b.lines, b.matrices};
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    for (std::size_t j = i + 1; j < repeats.size(); ++j) {
      if (repeats[j].step > repeats[i].step) std::swap(repeats[i], repeats[j]);
    }
    for (std::size_t j = i + 1; j < repeats.size(); ++j) {
      if (repeats[j].step == repeats[i].step) repeats[i].count += std::exchange(repeats[j].count, 1) - 1;
    }
  }
  return is_reachable(target, repeats, 0, a.run_bytes + b.run_bytes - 2);
}

/// Whether two matrices of one region share a byte.
inline bool overlaps_itself(const Region& region) {
  if (region.matrices.count < 2) return false;
  Region first = region;
  first.matrices.count = 1;
  Region others = region;
  others.start += static_cast<std::uintptr_t>(region.matrices.step);
  others.matrices.count -= 1;
  return overlap(first, others);
}

}  // namespace myriad::detail
