// Checks every matrix of a batch too long to judge by residuals one by one.
#pragma once

#include "checks.hpp"

namespace test {

/// Staircase k is a batch's matrix k. They repeat with this period.
inline constexpr Index staircase_period = 7;

template <class T>
BatchedMatrix<T> staircases(Index batch, int n) {
  BatchedMatrix<T> a(context(), batch, n, n);
  const Index each = Index{n} * n;
  for (Index k = 0; k < std::min(batch, staircase_period); ++k) {
    const BatchedView<T> every_seventh(a.data() + k * each, (batch - k - 1) / staircase_period + 1, n, n, n,
                                       staircase_period * each);
    myriad::copy(context(), upload<T>({staircase(n, k)}), every_seventh);
  }
  return a;
}

/// The condition number of a staircase is about 2 n^2.
template <class T>
double staircase_tolerance(int n) {
  return ratio_limit * 2 * n * n * eps<T>;
}

/// Checks that each determinant is that of its staircase, to the given power.
template <class T>
void check_staircase_dets(const Array<T>& dets, int n, int power = 1) {
  Index k = 0;
  Index wrong = 0;
  for (const T det : dets.to_host()) {
    const double exact = staircase_det(n, k++);
    wrong += std::abs(Value(det) * (power == 1 ? 1 / exact : exact) - 1.0) < staircase_tolerance<T>(n) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

/// Runs every operation on a batch of staircases.
template <class T>
void check_staircases(Index batch, int n) {
  auto a = staircases<T>(batch, n);
  check_staircase_dets(myriad::det(a, backend()), n);
  check_staircase_dets(myriad::det(context(), BatchedView<const T>(a.pointers(), batch, n, n), backend()), n);
  check_staircase_dets(myriad::det(myriad::inverse(a, backend()).inverse, backend()), n, -1);

  BatchedMatrix<T> ones(context(), batch, n, 1);
  ones.fill(1);
  const auto b = myriad::matmul(a, ones, backend());
  const auto check_ones = [&](const BatchedMatrix<T>& x) {
    const std::vector<T> values = x.to_host();
    const double squared = std::pow(staircase_tolerance<T>(n), 2);
    CHECK(std::ranges::all_of(values, [&](T value) { return std::norm(value - T(1)) < squared; }));
  };
  check_ones(myriad::solve(a, b, backend()).x);

  const myriad::Lu<T> lu(std::move(a), backend());
  CHECK(lu.info().failures().get().count == 0);
  check_staircase_dets(lu.det(), n);
  check_staircase_dets(myriad::det(lu.inverse(backend()), backend()), n, -1);
  check_ones(lu.solve(b, backend()));
}

}  // namespace test
