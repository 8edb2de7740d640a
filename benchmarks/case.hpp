// One line of the benchmark's output.
#pragma once

#include <myriad/core/config.hpp>
#include <optional>
#include <string>

#include "card.hpp"

namespace benchmark {

struct Case {
  std::string op;
  /// A way in other than the plain call on packed column-major matrices.
  std::string variant;
  char type;
  int n;
  myriad::Index batch;
  int nrhs;

  [[nodiscard]] bool has_right_sides() const { return op == "getrs" || op == "solve"; }

  [[nodiscard]] bool is_transfer() const { return op == "copy_from" || op == "copy_to"; }

  [[nodiscard]] bool makes_sense() const {
    const bool is_product = op == "gemm" || op == "gemv";
    if (nrhs != 1 && !has_right_sides()) return false;
    if (is_transfer() && (variant == "allocating" || variant == "vendor")) return false;
    if (variant == "transposed") return op == "getrs" || is_product;
    return variant != "broadcast" || has_right_sides() || is_product;
  }

  [[nodiscard]] std::string name() const {
    return op + (variant == "plain" ? "" : "_" + variant) + (nrhs == 1 ? "" : "_nrhs" + std::to_string(nrhs));
  }
};

struct Result {
  Timing ours;
  std::optional<double> vendor_microseconds;
  double floor_microseconds;
  /// The residual of what was timed, in LAPACK's units.
  double error_ratio;
};

}  // namespace benchmark
