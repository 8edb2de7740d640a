// Timing on the GPU, and the card's ceilings.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace benchmark {

using Action = std::function<void()>;

struct Timing {
  double microseconds;
  /// What the call cost the CPU.
  double host_microseconds;
};

/// The median time of `run` on the default stream, warm, with `restore` before each run and outside the timed region.
Timing measure(const Action& restore, const Action& run);

struct Ceilings {
  double launch_microseconds;
  double bytes_per_microsecond;
  double float_flops_per_microsecond;
  double double_flops_per_microsecond;

  [[nodiscard]] double floor(double bytes, double flops, bool in_double) const {
    const double peak = in_double ? double_flops_per_microsecond : float_flops_per_microsecond;
    return launch_microseconds + std::max(bytes / bytes_per_microsecond, flops / peak);
  }
};

Ceilings measure_ceilings();

/// Uniform in [-0.5, 0.5).
void fill_random(float* values, std::size_t count, unsigned seed);
void fill_random(double* values, std::size_t count, unsigned seed);

}  // namespace benchmark
