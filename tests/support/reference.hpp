// Test matrices and LAPACK's acceptance ratios. A ratio passes if it is below `ratio_limit`, so that NaN fails.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "dense.hpp"

namespace test {

using Engine = std::mt19937_64;

inline constexpr double ratio_limit = 30;

/// What the generators and ratios need to know of an element type.
struct Precision {
  double eps;
  double smallest_normal;
  bool complex;

  [[nodiscard]] Dense round(const Dense& a) const { return eps > 1e-10 ? a.rounded_to<std::complex<float>>() : a; }
};

template <class T>
inline constexpr Precision precision{eps<T>, std::numeric_limits<RealOf<T>>::min(), is_complex<T>};

/// Entries uniform in [-0.5, 0.5).
Dense random_matrix(Precision type, int rows, int cols, Engine& engine);
Matrices random_matrices(Precision type, int batch, int rows, int cols, Engine& engine);

/// Near a permutation, so that it needs pivoting, is well conditioned, and has a determinant in range.
Matrices tame_matrices(Precision type, int batch, int n, Engine& engine);

/// min(i, j), with row 1 times 1 + k mod 7 and then the rows reversed: it needs pivoting and is full of ties.
Dense staircase(int n, long long k);
double staircase_det(int n, long long k);

/// Hermitian, with eigenvalues falling geometrically from 1 to 1 / condition.
Dense positive_definite(Precision type, int n, double condition, Engine& engine);

struct Specimen {
  std::string kind;
  Dense matrix;
  double condition;
  /// LAPACK's info.
  int info;
  bool extreme_scale;
};

/// LAPACK's eleven kinds, and a matrix with one singular value of 1 and the rest tiny.
std::vector<Specimen> specimens(Precision type, int n, Engine& engine);

/// Partial pivoting in extended precision.
struct Elimination {
  Value sign;
  double log_abs;
  /// How close the runner-up came to a pivot, relative to it, at the closest.
  double closest_margin;
};
Elimination eliminate(const Dense& a);

double factor_ratio(Precision type, const Dense& a, const Dense& lu, const int* pivots);
double solve_ratio(Precision type, const Dense& a, const Dense& x, const Dense& b);
/// The worse of the left and the right residual.
double inverse_ratio(Precision type, const Dense& a, const Dense& inverse);
double cholesky_ratio(Precision type, const Dense& a, const Dense& lower);
double qr_ratio(Precision type, const Dense& a, const Dense& q, const Dense& r);
double orthogonality_ratio(Precision type, const Dense& q);
/// For a tall matrix, how far the residual is from orthogonal to its columns. For a wide one, the worse of the residual
/// and how far x is from the space of its rows.
double least_squares_ratio(Precision type, const Dense& a, const Dense& x, const Dense& b);

/// The first columns of the Q that geqrf's output stands for.
Dense product_of_reflectors(const Dense& factors, const std::vector<Value>& tau, int cols);

}  // namespace test
