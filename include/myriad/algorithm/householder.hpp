// Householder's reflectors as LAPACK defines them, and the QR family for one group on a matrix in memory.
#pragma once

#include <type_traits>

#include "../core/config.hpp"
#include "../core/qr_jobs.hpp"
#include "arithmetic.hpp"
#include "determinant.hpp"
#include "in_memory.hpp"
#include "root.hpp"
#include "team.hpp"

namespace myriad::detail {

/// The adjoint of I - tau v v^H leaves `beta` at the top of its column, and zeros below.
template <class S>
struct Reflector {
  S beta, tau;
};

template <class S>
MYRIAD_INLINE Real<S> add_square(Real<S> sum, S x) {
  if constexpr (is_complex<S>) {
    return add_square(add_square(sum, x.re), x.im);
  } else {
    return multiply_add(x, x, sum);
  }
}

/// Finds the reflector for a group's column, whose top is `alpha`, and turns the rest into v. `below(visit)` passes a
/// reference to each of the lane's other elements. Groups that only keep their warp whole say that it is not `wanted`.
template <class Team, class S, class Below>
MYRIAD_INLINE Reflector<S> make_reflector(const Team& team, S alpha, bool wanted, Below below) {
  using R = Real<S>;
  constexpr bool single = std::is_same_v<R, float>;
  constexpr auto least = static_cast<R>(single ? 0x1p-80 : 0x1p-800);
  constexpr auto most = static_cast<R>(single ? 0x1p+120 : 0x1p+1000);
  constexpr auto up = static_cast<R>(single ? 0x1p+86 : 0x1p+600);
  const auto squares_below = [&] {
    R own = 0;
    below([&](const S& x) { own = add_square(own, x); });
    return team.sum_in_group(own);
  };
  S top = alpha;
  R tail = squares_below();
  R unscale = 1;
  const bool small = magnitude(add_square(tail, top)) < magnitude(least);
  const bool large = magnitude(add_square(tail, top)) > magnitude(most);
  if (team.any_in_warp(wanted && (small || large))) {
    const R scale = small ? up : large ? 1 / up : 1;
    unscale = small ? 1 / up : large ? up : 1;
    top = times_real(top, scale);
    below([&](S& x) { x = times_real(x, scale); });
    tail = squares_below();
  }

  const Root<R> norm(add_square(tail, top));
  const R sign = is_negative(real_part(top)) ? 1 : -1;
  const R beta = multiply(sign, norm.value);
  const bool is_identity = is_zero(tail) && is_zero(imaginary_part(top));
  const S factor = select(is_identity, S{}, reciprocal(add(top, from_real<S>(negate(beta)))));
  below([&](S& x) { x = multiply(x, factor); });
  const S tau = subtract_product(from_real<S>(1), top, from_real<S>(multiply(sign, norm.reciprocal)));
  return {select(is_identity, alpha, from_real<S>(multiply(beta, unscale))), select(is_identity, S{}, tau)};
}

/// As many columns in memory as share one pass over a reflector.
inline constexpr int reflected_together = 4;

/// Applies I - tau v v^H to the first `cols` columns of c, `reflected_together` at most. v(0, 0) stands for 1.
template <class Team, class S>
MYRIAD_INLINE void reflect_in_memory(const Team& team, int rows, Matrix<const S> v, S tau, Matrix<S> c, int cols) {
  // Columns past the end repeat the last, so that the loops have no branches.
  const auto for_each_row = [&](auto visit) {
    MYRIAD_UNROLL_BY(4)
    for (Index i = team.lane(); i < rows; i += Team::lanes) {
      const S own = select(i == 0, from_real<S>(1), v(i, 0));
      S row[reflected_together];
      unrolled<reflected_together>([&](auto j) { row[j] = c(i, smaller<int>(j, cols - 1)); });
      unrolled<reflected_together>([&](auto j) { visit(i, j, own, row[j]); });
    }
  };
  S sums[reflected_together]{};
  for_each_row([&](Index, int j, S own, S x) { sums[j] = multiply_add(conjugate_if(true, own), x, sums[j]); });
  team.sum_each_in_group(sums, 0);
  unrolled<reflected_together>([&](auto j) { sums[j] = multiply(tau, sums[j]); });
  for_each_row([&](Index i, int j, S own, S x) {
    if (j < cols) c(i, j) = subtract_product(x, own, sums[j]);
  });
  team.sync_warp();
}

template <class Team, class S>
MYRIAD_INLINE void run_in_team(const Team& team, NoExchange&, const RankJob<S>& job, Index index, bool live) {
  const int info = first_zero_pivot(team, job.steps, [r = job.r[index]](int k) { return r(k, k); });
  if (live && team.rank() == 0) job.info[index] = info;
}

template <class S>
MYRIAD_INLINE S starting_element(const ReflectJob<S>& job, Index index, int row, Index col) {
  return row < job.from_rows ? job.from[index](row, col) : from_real<S>(job.of_identity && row == col ? 1 : 0);
}

/// For one thread, or a block that acts as one group. It leaves out info.
template <class Team, class S>
MYRIAD_INLINE void run_in_group(const Team& team, const GeqrfJob<S>& job, Index index) {
  copy_in_team(team, job.from[index], job.a[index], job.rows, job.cols);
  for (int k = 0; k < job.steps(); ++k) {
    const Matrix<S> rest = job.a[index].from(k, k);
    team.sync_warp();
    const Reflector<S> found = make_reflector(team, rest(0, 0), true, [&](auto visit) {
      MYRIAD_UNROLL_BY(4)
      for (Index i = 1 + team.lane(); i < job.rows - k; i += Team::lanes) visit(rest(i, 0));
    });
    if (team.lane() == 0) {
      rest(0, 0) = found.beta;
      job.tau[index](k, 0) = found.tau;
    }
    team.sync_warp();
    for (Index j = 1; j < job.cols - k; j += reflected_together) {
      reflect_in_memory(team, job.rows - k, rest.as_const(), conjugate_if(true, found.tau), rest.from(0, j),
                        static_cast<int>(smaller<Index>(reflected_together, job.cols - k - j)));
    }
  }
}

/// The same. `item` counts the groups of `reflected_together` columns in the whole batch.
template <class Team, class S>
MYRIAD_INLINE void run_in_group(const Team& team, const ReflectJob<S>& job, Index item) {
  const int tiles = divide_up(job.cols, reflected_together);
  const Index index = item / tiles;
  const auto first = static_cast<int>(item - index * tiles) * reflected_together;
  const int cols = smaller(reflected_together, job.cols - first);
  const Matrix<S> c = job.to[index].from(0, first);
  assign_in_team(team, c, job.rows, cols, [&](int i, Index j) {
    return conjugate_if(job.conjugate, starting_element(job, index, i, first + j));
  });
  team.sync_warp();
  const int steps = job.steps_for(first + cols);
  for (int done = 0; done < steps; ++done) {
    const int k = job.step_after(done, steps);
    const S tau = conjugate_if(job.adjoint, job.tau[index](k, 0));
    reflect_in_memory(team, job.rows - k, job.v[index].from(k, k), tau, c.from(k, 0), cols);
  }
  if (job.conjugate)
    assign_in_team(team, c, job.rows, cols, [&](int i, Index j) { return conjugate_if(true, c(i, j)); });
}

}  // namespace myriad::detail
