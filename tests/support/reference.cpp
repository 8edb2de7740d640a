#include "reference.hpp"

#include <utility>

namespace test {
namespace {

/// Applies I - 2 v v* / (v* v) from the left.
void reflect(Dense& a, const Dense& v) {
  const Dense v_adjoint = v.adjoint();
  const double length = (v_adjoint * v)(0, 0).real();
  if (length > 0) a = a - v * ((2 / length) * (v_adjoint * a));
}

/// Enough reflections to make a matrix dense, on both sides; they keep its singular values.
Dense scrambled(Precision type, Dense a, Engine& engine) {
  for (int side = 0; side < 2; ++side) {
    for (int k = 0; k < std::min(a.rows(), 12); ++k) reflect(a, random_matrix(type, a.rows(), 1, engine));
    a = a.adjoint();
  }
  return a;
}

/// Singular values falling geometrically from 1 to 1 / condition.
Dense graded_diagonal(int n, double condition) {
  return Dense::of(n, n, [&](int i, int j) { return i == j ? std::pow(condition, -i / std::max(1.0, n - 1.0)) : 0; });
}

Dense with_zero_columns(Dense a, int first, int last) {
  for (int j = first; j < last; ++j) {
    for (int i = 0; i < a.rows(); ++i) a(i, j) = 0;
  }
  return a;
}

/// The part of x that is orthogonal to the columns of a, by Gram and Schmidt's method, twice over.
Dense outside_range(const Dense& a, Dense x) {
  Matrices basis;
  const auto remove_basis = [&](Dense& rest) {
    for (std::size_t i = 0; i < 2 * basis.size(); ++i) {
      const Dense& unit = basis[i % basis.size()];
      rest = rest - unit * (unit.adjoint() * rest);
    }
  };
  for (int j = 0; j < a.cols(); ++j) {
    Dense column = a.column(j);
    remove_basis(column);
    basis.push_back((1.0 / std::sqrt((column.adjoint() * column)(0, 0))) * column);
  }
  remove_basis(x);
  return x;
}

double ratio(double residual, std::initializer_list<double> scales) {
  if (residual == 0) return 0;
  for (const double scale : scales) residual /= scale;
  return residual;
}

}  // namespace

Dense operator*(const Dense& a, const Dense& b) {
  Dense c(a.rows(), b.cols());
  for (int j = 0; j < b.cols(); ++j) {
    for (int k = 0; k < a.cols(); ++k) {
      const Value y = b(k, j);
      for (int i = 0; i < a.rows(); ++i) {
        // Spelled out, because std::complex's product checks each result for NaN.
        const Value x = a(i, k);
        c(i, j) += Value(x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real());
      }
    }
  }
  return c;
}

Dense random_matrix(Precision type, int rows, int cols, Engine& engine) {
  std::uniform_real_distribution<double> uniform(-0.5, 0.5);
  return type.round(
      Dense::of(rows, cols, [&](int, int) { return Value{uniform(engine), type.complex ? uniform(engine) : 0}; }));
}

Matrices random_matrices(Precision type, int batch, int rows, int cols, Engine& engine) {
  Matrices made;
  made.reserve(static_cast<std::size_t>(batch));
  for (int i = 0; i < batch; ++i) made.push_back(random_matrix(type, rows, cols, engine));
  return made;
}

Matrices tame_matrices(Precision type, int batch, int n, Engine& engine) {
  const Dense reversal = Dense::of(n, n, [&](int i, int j) { return i + j == n - 1 ? 1.0 : 0.0; });
  Matrices matrices = random_matrices(type, batch, n, n, engine);
  for (Dense& matrix : matrices) matrix = type.round(reversal - (1 / std::sqrt(n)) * matrix);
  return matrices;
}

Dense staircase(int n, long long k) {
  return Dense::of(n, n,
                   [&](int i, int j) { return static_cast<double>(i == n - 1 ? 1 + k % 7 : std::min(n - i, j + 1)); });
}

double staircase_det(int n, long long k) { return static_cast<double>((n / 2 % 2 == 0 ? 1 : -1) * (1 + k % 7)); }

Dense positive_definite(Precision type, int n, double condition, Engine& engine) {
  Dense a = graded_diagonal(n, condition);
  for (int k = 0; k < std::min(n, 4); ++k) {
    const Dense v = random_matrix(type, n, 1, engine);
    reflect(a, v);
    a = a.adjoint();
    reflect(a, v);
  }
  return type.round(0.5 * (a + a.adjoint()));
}

std::vector<Specimen> specimens(Precision type, int n, Engine& engine) {
  const auto dense = [&](double condition) { return scrambled(type, graded_diagonal(n, condition), engine); };
  const auto upper = [&] {
    const Dense full = dense(2);
    const Dense diagonal = graded_diagonal(n, 2);
    return Dense::of(n, n, [&](int i, int j) { return i < j ? 0.25 * full(i, j) : diagonal(i, j); });
  };
  const double worst = 0.05 / type.eps;
  const double tiny = 0.125 * type.smallest_normal / type.eps;
  const double spike = 9 * type.eps;
  const Dense spiked = Dense::of(n, n, [&](int i, int j) { return i != j ? 0 : i == 0 ? 1 : spike; });

  std::vector<Specimen> made{
      {"diagonal", graded_diagonal(n, 2), 2, 0, false},
      {"upper triangular", upper(), 4, 0, false},
      {"lower triangular", upper().adjoint(), 4, 0, false},
      {"condition 2", dense(2), 2, 0, false},
      {"first column zero", with_zero_columns(dense(2), 0, 1), 0, 1, false},
      {"last column zero", with_zero_columns(dense(2), n - 1, n), 0, n, false},
      {"later half zero", with_zero_columns(dense(2), n / 2, n), 0, n / 2 + 1, false},
      {"ill-conditioned", dense(std::sqrt(worst)), std::sqrt(worst), 0, false},
      {"nearly singular", dense(worst), worst, 0, false},
      {"near underflow", tiny * dense(2), 2, 0, true},
      {"near overflow", (1 / tiny) * dense(2), 2, 0, true},
      {"one large singular value", scrambled(type, spiked, engine), 1 / spike, 0, false},
  };
  for (Specimen& specimen : made) specimen.matrix = type.round(specimen.matrix);
  return made;
}

Elimination eliminate(const Dense& a) {
  using Long = std::complex<long double>;
  const auto n = static_cast<std::size_t>(a.rows());
  std::vector<std::vector<Long>> rows(n);
  for (std::size_t i = 0; i < n * n; ++i) rows[i % n].emplace_back(a.values()[i]);

  Long sign = 1;
  long double log_abs = 0;
  long double margin = 1;
  for (std::size_t k = 0; k < n; ++k) {
    const auto size = [&](std::size_t i) { return std::abs(rows[i][k].real()) + std::abs(rows[i][k].imag()); };
    std::size_t best = k;
    for (std::size_t i = k; i < n; ++i) best = size(i) > size(best) ? i : best;
    if (size(best) == 0) return {0, -std::numeric_limits<double>::infinity(), 0};
    std::swap(rows[k], rows[best]);
    const Long pivot = rows[k][k];
    sign *= (best == k ? pivot : -pivot) / std::abs(pivot);
    log_abs += std::log(std::abs(pivot));
    for (std::size_t i = k + 1; i < n; ++i) {
      margin = std::min(margin, 1 - size(i) / size(k));
      const Long multiplier = rows[i][k] / pivot;
      for (std::size_t j = k + 1; j < n; ++j) rows[i][j] -= multiplier * rows[k][j];
    }
  }
  return {Value(sign), static_cast<double>(log_abs), static_cast<double>(margin)};
}

double factor_ratio(Precision type, const Dense& a, const Dense& lu, const int* pivots) {
  const int n = a.cols();
  const int steps = std::min(a.rows(), n);
  Dense permuted = a;
  for (int k = 0; k < steps; ++k) {
    if (pivots[k] <= k || pivots[k] > a.rows()) return std::numeric_limits<double>::infinity();
    for (int j = 0; j < n; ++j) std::swap(permuted(k, j), permuted(pivots[k] - 1, j));
  }
  const Dense l = Dense::of(a.rows(), steps, [&](int i, int j) { return i > j ? lu(i, j) : Value(i == j ? 1 : 0); });
  const Dense u = Dense::of(steps, n, [&](int i, int j) { return i <= j ? lu(i, j) : Value(0); });
  return ratio((l * u - permuted).norm(), {a.norm(), static_cast<double>(n), type.eps});
}

double solve_ratio(Precision type, const Dense& a, const Dense& x, const Dense& b) {
  const Dense residual = b - a * x;
  const double norm = a.norm();
  double worst = 0;
  for (int j = 0; j < b.cols(); ++j) {
    worst = worse(worst, ratio(residual.column(j).norm(), {norm, x.column(j).norm(), type.eps}));
  }
  return worst;
}

double inverse_ratio(Precision type, const Dense& a, const Dense& inverse) {
  const Dense identity = Dense::identity(a.rows());
  const double residual = worse((identity - inverse * a).norm(), (identity - a * inverse).norm());
  return ratio(residual, {a.norm() * inverse.norm(), static_cast<double>(a.rows()), type.eps});
}

double cholesky_ratio(Precision type, const Dense& a, const Dense& lower) {
  return qr_ratio(type, a, lower, lower.adjoint());
}

double qr_ratio(Precision type, const Dense& a, const Dense& q, const Dense& r) {
  return ratio((q * r - a).norm(), {a.norm(), static_cast<double>(a.rows()), type.eps});
}

double orthogonality_ratio(Precision type, const Dense& q) {
  return ratio((q.adjoint() * q - Dense::identity(q.cols())).norm(), {static_cast<double>(q.rows()), type.eps});
}

double least_squares_ratio(Precision type, const Dense& a, const Dense& x, const Dense& b) {
  const auto longest = static_cast<double>(std::max(a.rows(), a.cols()));
  if (a.rows() > a.cols()) return ratio((a.adjoint() * (b - a * x)).norm(), {a.norm(), b.norm(), longest, type.eps});
  return worse(solve_ratio(type, a, x, b) / longest,
               ratio(outside_range(a.adjoint(), x).norm(), {x.norm(), longest, type.eps}));
}

Dense product_of_reflectors(const Dense& factors, const std::vector<Value>& tau, int cols) {
  Dense q = Dense::of(factors.rows(), cols, [](int i, int j) { return i == j ? 1.0 : 0.0; });
  for (auto k = static_cast<int>(tau.size()) - 1; k >= 0; --k) {
    const Dense v = Dense::of(q.rows(), 1, [&](int i, int) { return i > k ? factors(i, k) : Value(i == k ? 1 : 0); });
    q = q - v * (tau[static_cast<std::size_t>(k)] * (v.adjoint() * q));
  }
  return q;
}

}  // namespace test
