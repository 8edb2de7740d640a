// Plain matrices on the host, in complex double whatever the type under test. Nothing here uses myriad.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <vector>

namespace test {

using Value = std::complex<double>;

template <class T>
using RealOf = decltype(std::abs(T{}));

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, RealOf<T>>;

/// LAPACK's epsilon: the unit roundoff.
template <class T>
inline constexpr double eps = std::numeric_limits<RealOf<T>>::epsilon() / 2;

template <class T>
T rounded(Value value) {
  if constexpr (is_complex<T>) {
    return {rounded<RealOf<T>>(value.real()), rounded<RealOf<T>>(value.imag())};
  } else {
    // GCC 12's vectoriser drops a conversion to float that is followed by one back to double.
    const volatile T narrowed = static_cast<T>(value.real());
    return narrowed;
  }
}

inline bool is_nan(Value value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

/// Unlike std::max, keeps a NaN.
inline double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

class Dense {
 public:
  Dense(int rows, int cols, Value fill = 0) : rows_(rows), cols_(cols), values_(offset(0, cols), fill) {}

  Dense(std::initializer_list<std::initializer_list<Value>> by_rows)
      : Dense(static_cast<int>(by_rows.size()), static_cast<int>(by_rows.begin()->size())) {
    assign([&](int i, int j) { return by_rows.begin()[i].begin()[j]; });
  }

  template <class Entry>
  static Dense of(int rows, int cols, const Entry& entry) {
    Dense made(rows, cols);
    made.assign(entry);
    return made;
  }

  static Dense identity(int n) {
    return of(n, n, [](int i, int j) { return i == j ? 1.0 : 0.0; });
  }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int cols() const { return cols_; }
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }
  Value& operator()(int i, int j) { return values_[offset(i, j)]; }
  Value operator()(int i, int j) const { return values_[offset(i, j)]; }

  template <class Function>
  [[nodiscard]] Dense map(Function function) const {
    return of(rows_, cols_, [&](int i, int j) { return function((*this)(i, j)); });
  }

  template <class T>
  [[nodiscard]] Dense rounded_to() const {
    return map([](Value value) { return Value(rounded<T>(value)); });
  }

  [[nodiscard]] Dense transposed() const {
    return of(cols_, rows_, [&](int i, int j) { return (*this)(j, i); });
  }
  [[nodiscard]] Dense adjoint() const {
    return transposed().map([](Value value) { return std::conj(value); });
  }
  [[nodiscard]] Dense column(int j) const {
    return of(rows_, 1, [&](int i, int) { return (*this)(i, j); });
  }

  /// The 1-norm.
  [[nodiscard]] double norm() const {
    double largest = 0;
    for (int j = 0; j < cols_; ++j) {
      double sum = 0;
      for (int i = 0; i < rows_; ++i) sum += std::abs((*this)(i, j));
      largest = worse(largest, sum);
    }
    return largest;
  }

  [[nodiscard]] bool all_nan() const { return std::ranges::all_of(values_, is_nan); }
  [[nodiscard]] bool any_nan() const { return std::ranges::any_of(values_, is_nan); }

  friend bool operator==(const Dense& a, const Dense& b) { return a.rows_ == b.rows_ && a.values_ == b.values_; }

  friend Dense operator-(const Dense& a, const Dense& b) {
    return of(a.rows_, a.cols_, [&](int i, int j) { return a(i, j) - b(i, j); });
  }

  friend Dense operator+(const Dense& a, const Dense& b) {
    return of(a.rows_, a.cols_, [&](int i, int j) { return a(i, j) + b(i, j); });
  }

  friend Dense operator*(Value factor, const Dense& a) {
    return a.map([&](Value value) { return factor * value; });
  }

  friend Dense operator*(const Dense& a, const Dense& b);

 private:
  [[nodiscard]] std::size_t offset(int i, int j) const {
    return static_cast<std::size_t>(i) + static_cast<std::size_t>(j) * static_cast<std::size_t>(rows_);
  }

  template <class Entry>
  void assign(const Entry& entry) {
    for (int j = 0; j < cols_; ++j) {
      for (int i = 0; i < rows_; ++i) (*this)(i, j) = entry(i, j);
    }
  }

  int rows_, cols_;
  std::vector<Value> values_;
};

using Matrices = std::vector<Dense>;

}  // namespace test
