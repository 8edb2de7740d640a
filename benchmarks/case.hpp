// One line of the benchmark's output.
#pragma once

#include <algorithm>
#include <iterator>
#include <myriad/core/config.hpp>
#include <optional>
#include <string>

#include "card.hpp"
#include "in_kernel.hpp"

namespace benchmark {

/// The operations that `Routine` times.
inline constexpr const char* routines =
    "ger,trsm,geam,transpose,identity,convert,norm,rcond,refine,row_ratio,row_update,column_update,rank_update,"
    "shifted_getrf,masked_getrs,mixed_getrf,mixed_getrs,mixed_inverse,mixed_solve,mixed_slogdet,inverse_in_double,"
    "slogdet_in_double,solve_in_kernel";

/// Those that `Decomposition` times.
inline constexpr const char* decompositions = "potrf,potrs,potri,solve_positive_definite,geqrf,thin_qr,least_squares";

struct Case {
  std::string op;
  /// A way in other than the plain call on packed column-major matrices.
  std::string variant;
  char type;
  int n;
  myriad::Index batch;
  int nrhs;
  /// For the QR family: the rows, as a multiple of n.
  int aspect = 1;

  [[nodiscard]] bool mentions(const char* word) const { return op.contains(word); }
  [[nodiscard]] bool has_right_sides() const {
    return mentions("getrs") || mentions("solve") || is_among("potrs,least_squares");
  }
  [[nodiscard]] bool is_mixed() const { return mentions("mixed"); }
  [[nodiscard]] bool is_widened() const { return mentions("in_double"); }
  [[nodiscard]] bool is_among(const std::string& list) const { return (',' + list + ',').contains(',' + op + ','); }
  [[nodiscard]] bool is_routine() const { return is_among(routines); }
  [[nodiscard]] bool is_qr() const { return is_among("geqrf,thin_qr,least_squares"); }
  [[nodiscard]] int rows() const { return aspect * n; }
  [[nodiscard]] bool is_transfer() const { return op == "copy_from" || op == "copy_to"; }

  [[nodiscard]] bool is_streamed() const { return mentions("streamed"); }

  [[nodiscard]] bool makes_sense() const {
    const bool is_product = op == "gemm" || op == "gemv";
    if (nrhs != 1 && !has_right_sides() && op != "trsm" && op != "refine" && op != "rank_update") return false;
    if (aspect != 1 && !is_qr()) return false;
    if (is_among(decompositions)) return variant != "allocating" && variant != "transposed" && variant != "broadcast";
    if (op == "solve_in_kernel" &&
        (nrhs != 1 || std::count(std::begin(sizes_in_kernel), std::end(sizes_in_kernel), n) == 0))
      return false;
    if (is_streamed()) return variant == "plain";
    if (is_routine()) return variant == "plain" && (!is_widened() || type == 's' || type == 'c');
    if (is_transfer() && (variant == "allocating" || variant == "vendor" || variant == "native")) return false;
    if (variant == "transposed") return op == "getrs" || is_product;
    return variant != "broadcast" || has_right_sides() || is_product;
  }

  [[nodiscard]] std::string name() const {
    return op + (variant == "plain" ? "" : "_" + variant) + (nrhs == 1 ? "" : "_nrhs" + std::to_string(nrhs)) +
           (aspect == 1 ? "" : "_aspect" + std::to_string(aspect));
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
