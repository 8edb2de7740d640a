// Norms of a matrix in memory, with no overflow or underflow on the way.
#pragma once

#include <cmath>
#include <type_traits>

#include "../core/config.hpp"
#include "../core/matrix_jobs.hpp"
#include "arithmetic.hpp"
#include "line_sums.hpp"

namespace myriad::detail {

/// Unlike `std::hypot`, it keeps a NaN beside an infinity.
MYRIAD_OUT_OF_LINE double root_of_squares(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? a + b : std::hypot(a, b);
}

template <class S>
MYRIAD_INLINE double modulus(S x) {
  const Wide<S> wide = widen(x);
  if constexpr (is_complex<S>) {
    const double square = multiply_add(wide.im, wide.im, multiply(wide.re, wide.re));
    const bool in_range = std::is_same_v<Real<S>, float> || (0x1p-900 < square && square < 0x1p+900);
    return in_range ? std::sqrt(square) : root_of_squares(wide.re, wide.im);
  } else {
    return std::fabs(wide);
  }
}

/// A sum of squares in three parts, for small, ordinary and large numbers, each scaled to stay in range.
struct SumOfSquares : Sums<double, 3> {
  static constexpr double limit = 0x1p+480, scale = 0x1p+600;

  template <class S>
  MYRIAD_INLINE void take(S x) {
    if constexpr (is_complex<S>) {
      take(x.re);
      take(x.im);
    } else {
      const double size = std::fabs(widen(x));
      const int part = std::is_same_v<S, float> ? 1 : size < 1 / limit ? 0 : size > limit ? 2 : 1;
      const double scaled = multiply(size, part == 0 ? scale : part == 2 ? 1 / scale : 1);
      MYRIAD_UNROLL
      for (int i = 0; i < 3; ++i) at[i] = i == part ? multiply_add(scaled, scaled, at[i]) : at[i];
    }
  }

  [[nodiscard]] MYRIAD_INLINE double root() const {
    const double ordinary = std::sqrt(at[1]);
    if (at[0] == 0 && at[2] == 0) return ordinary;
    return root_of_squares(ordinary, at[2] != 0 ? std::sqrt(at[2]) * scale : std::sqrt(at[0]) / scale);
  }
};

struct Largest {
  double value;

  template <class Team>
  MYRIAD_INLINE void merge(const Team& team, int mask) {
    value = dominant(value, team.exchange(value, mask));
  }
};

/// `item` counts the strips of the whole batch.
template <class Team, class S>
MYRIAD_INLINE void run_in_team(const Team& team, TeamValues<Team::size>& values, const NormJob<S>& job, Index item,
                               bool live) {
  const int strips = job.strips();
  const Index index = strips == 1 ? item : item / strips;
  const auto first = static_cast<int>(item - index * strips) * job.strip_width;
  const int cols = smaller(job.strip_width, job.cols - first);
  const Matrix<const S> columns = job.a[index].from(0, first).transposed();
  double norm = 0;
  if (job.kind == Norm::frobenius) {
    SumOfSquares total{};
    sum_lines<SumOfSquares>(
        team, columns, cols, job.rows, [&](SumOfSquares& sum, S element, int) { sum.take(element); },
        [&](int, const SumOfSquares& sum) {
          MYRIAD_UNROLL
          for (int part = 0; part < 3; ++part) total.at[part] += sum.at[part];
        });
    MYRIAD_UNROLL
    for (double& part : total.at) {
      part = combine_in_team(team, values, part, [](double x, double y) { return x + y; });
      team.sync();
    }
    norm = total.root();
  } else {
    if (job.kind == Norm::one) {
      using Sum = Sums<double, 1>;
      sum_lines<Sum>(
          team, columns, cols, job.rows, [&](Sum& sum, S element, int) { sum.at[0] += modulus(element); },
          [&](int, Sum sum) { norm = dominant(norm, sum.at[0]); });
    } else {
      sum_lines<Largest>(
          team, columns, cols, job.rows,
          [&](Largest& most, S element, int) { most.value = dominant(most.value, modulus(element)); },
          [&](int, Largest most) { norm = dominant(norm, most.value); });
    }
    norm = combine_in_team(team, values, norm, [](double x, double y) { return dominant(x, y); });
  }
  if (live && team.rank() == 0) job.norms[item] = narrow<Real<S>>(norm);
}

}  // namespace myriad::detail
