// The jobs outside the LU family that take a matrix as a whole.
#pragma once

#include <cstdint>

#include "config.hpp"
#include "element.hpp"
#include "integer_divisor.hpp"
#include "operand.hpp"
#include "partial_jobs.hpp"

namespace myriad {

/// The largest sum of moduli in a column or in a row, the root of the sum of their squares, or the largest modulus.
enum class Norm : std::uint8_t { one, infinity, frobenius, max };

namespace detail {

/// c = alpha a b + beta c, with a of m x k and b of k x n. Transposes are already folded into the operands.
template <class S>
struct GemmJob {
  Index batch;
  int m, n, k;
  S alpha, beta;
  Batch<const S> a, b;
  bool conjugate_a, conjugate_b;
  Batch<S> c;

  [[nodiscard]] int longest_side() const { return larger(m, larger(n, k)); }
};

/// Overwrites x, of n x `cols`, with the solution of t x = alpha x; or with NaN, if the diagonal has a zero.
/// Unless it `scales`, alpha is 1.
template <class S>
struct TrsmJob {
  Index batch;
  int n, cols;
  S alpha;
  Batch<const S> t;
  bool conjugate, upper, unit_diagonal;
  Batch<S> x;
  bool scales;
};

/// Any norm but `infinity`, of each strip of `strip_width` columns.
template <class S>
struct NormJob {
  Index batch;
  int rows, cols, strip_width;
  Norm kind;
  Batch<const S> a;
  Real<S>* norms;

  [[nodiscard]] MYRIAD_INLINE int strips() const { return larger(1, divide_up(cols, strip_width)); }
};

/// The reciprocal condition number in the 1-norm, from LU factors of n > 0.
template <class S>
struct ConditionJob {
  Index batch;
  int n;
  Batch<const S> lu;
  Real<S>* rcond;
};

/// Finds r = b - a x and the backward error, and whether to go on. If it `corrects`, it first adds r to x.
template <class S>
struct ResidualJob {
  Index batch;
  int n, nrhs;
  Batch<const S> a;
  bool conjugate;
  Batch<const S> b;
  Batch<S> x, r;
  Real<S>* error;
  int* unfinished;
  bool corrects;

  [[nodiscard]] Mask mask() const { return {corrects ? unfinished : nullptr}; }
};

/// Adds u v to a matrix, with u of n x k and v of k x n; or, without u, replaces its `row` with v.
template <class S>
struct Change {
  int k;
  Batch<const S> u, v;
  PerMatrix<int> row;

  [[nodiscard]] Change skip(Index count) const { return {k, u.skip(count), v.skip(count), row.skip(count)}; }
};

/// Finds the factor by which a change multiplies the determinant, or else applies it to the inverse.
template <class S>
struct UpdateJob {
  Index batch;
  int n;
  Batch<S> inverse;
  Change<S> change;
  S* ratio;
  int* info;
  Mask mask;
  IntegerDivisor by_n{n};

  [[nodiscard]] bool is_row_ratio() const { return ratio != nullptr && !change.u; }
};

/// A GPU has kernels for small matrices up to here, and takes a `ConditionJob` no further.
inline constexpr int largest_staged = 32;

/// An `UpdateJob` finds the ratio for a row in n steps, and takes other changes up to these limits.
inline constexpr int highest_fused_rank = 4;
inline constexpr int largest_fused_update = 256;

}  // namespace detail
}  // namespace myriad
