// The Sherman-Morrison-Woodbury formula, by a team of any size, on an inverse B that stays in memory.
//
// With Y = B u, W = v B and C = I + v Y, the determinant grows by det C and the inverse becomes B - Y (C \ W). To
// replace row r is to add e_r (v - row r), and row r times B is row r of the identity.
#pragma once

#include "../core/config.hpp"
#include "../core/matrix_jobs.hpp"
#include "arithmetic.hpp"
#include "determinant.hpp"
#include "divisor.hpp"
#include "elementwise.hpp"
#include "line_sums.hpp"
#include "team.hpp"
#include "thread_lu.hpp"

namespace myriad::detail {

/// The `info` of a change to a row that the matrix does not have.
inline constexpr int no_such_row = -1;

MYRIAD_INLINE bool is_row_of(int row, int n) { return 0 <= row && row < n; }

/// The ratio alone, for a change of a row.
template <class Team, class S>
MYRIAD_INLINE void find_row_ratio(const Team& team, const UpdateJob<S>& job, Index index, bool live) {
  const int row = job.change.row[index];
  const bool valid = is_row_of(row, job.n);
  const Matrix<const S> v = job.change.v[index];
  const Matrix<S> column = job.inverse[index].from(0, valid ? row : 0).transposed();
  sum_lines<Sums<S, 1>, warp_size>(
      team, column, 1, valid ? job.n : 0,
      [&](Sums<S, 1>& sum, S element, int i) { sum.at[0] = multiply_add(v(0, i), element, sum.at[0]); },
      [&](int, Sums<S, 1> sum) {
        if (live) job.ratio[index] = select(valid, sum.at[0], not_a_number<S>());
      });
}

/// What a team keeps in shared memory for a change of rank up to `Rank`.
template <class S, int Rank, int Capacity>
struct UpdateExchange {
  S y[Rank][Capacity], w[Rank][Capacity];
  /// With padding, which spreads the teams of a warp over the banks.
  S c[Rank * Rank + 1];
};

template <class S, int Rank, int Capacity, class Team>
class InverseUpdate {
  using Sum = Sums<S, Rank>;

 public:
  MYRIAD_INLINE InverseUpdate(const Team& team, UpdateExchange<S, Rank, Capacity>& exchange, const UpdateJob<S>& job,
                              Index index)
      : team_(team), exchange_(exchange), job_(job), index_(index), b_(job.inverse[index]), v_(job.change.v[index]) {}

  MYRIAD_INLINE void run(bool live) const {
    const bool replaces = !job_.change.u;
    const int row = job_.change.row[index_];
    const bool valid = is_row_of(row, job_.n);
    if (replaces) {
      for (int i = team_.rank(); i < job_.n; i += Team::size)
        exchange_.y[0][i] = load_if(valid, &b_(i, valid ? row : 0));
    } else {
      multiply_lines(b_, job_.change.u[index_], exchange_.y);
    }
    if (job_.ratio == nullptr) multiply_lines(b_.transposed(), v_.transposed(), exchange_.w);
    team_.sync();
    if (replaces) {
      if (team_.rank() == 0) exchange_.c[0] = exchange_.w[0][valid ? row : 0];
    } else {
      multiply_v_and_y();
    }
    team_.sync();

    ThreadLu<S, Rank> lu(Rank);
    MYRIAD_UNROLL
    for (int e = 0; e < Rank * Rank; ++e) {
      const S identity = from_real<S>(!replaces && e % Rank == e / Rank ? 1 : 0);
      lu.a[e % Rank][e / Rank] = add(load_if(e % Rank < job_.change.k, exchange_.c + e), identity);
    }
    lu.factor();
    const int info = lu.report(Report<S>{nullptr, job_.ratio}, index_, live && team_.rank() == 0);
    if (job_.ratio != nullptr) return;
    if (live && team_.rank() == 0) job_.info[index_] = valid ? info : no_such_row;

    lu.prepare_to_solve();
    MYRIAD_UNROLL_BY(1)
    for (int j = team_.rank(); j < job_.n; j += Team::size) {
      S z[Rank];
      MYRIAD_UNROLL
      for (int t = 0; t < Rank; ++t) z[t] = exchange_.w[lu.source(t)][j];
      if (replaces && j == row) z[0] = add(z[0], from_real<S>(-1));
      lu.solve(z, false);
      MYRIAD_UNROLL
      for (int t = 0; t < Rank; ++t) exchange_.w[t][j] = select(info == 0, z[t], not_a_number<S>());
    }
    team_.sync();
    if (live && valid) subtract();
  }

 private:
  /// Row i of `left` times the columns of `right`, padded with zeros.
  MYRIAD_INLINE void multiply_lines(Matrix<S> left, Matrix<const S> right, S (&to)[Rank][Capacity]) const {
    sum_lines<Sum>(
        team_, left, job_.n, job_.n,
        [&](Sum& sum, S element, int j) {
          MYRIAD_UNROLL
          for (int t = 0; t < Rank; ++t) {
            if (t == 0 || t < job_.change.k) sum.at[t] = multiply_add(element, right(j, t), sum.at[t]);
          }
        },
        [&](int i, const Sum& sum) {
          MYRIAD_UNROLL
          for (int t = 0; t < Rank; ++t) to[t][i] = sum.at[t];
        });
  }

  MYRIAD_INLINE void multiply_v_and_y() const {
    sum_lines<Sum, larger(1, smaller(warp_size, Team::size / Rank))>(
        team_, v_, job_.change.k, job_.n,
        [&](Sum& sum, S element, int i) {
          MYRIAD_UNROLL
          for (int t = 0; t < Rank; ++t) sum.at[t] = multiply_add(element, exchange_.y[t][i], sum.at[t]);
        },
        [&](int row, const Sum& sum) {
          MYRIAD_UNROLL
          for (int t = 0; t < Rank; ++t) exchange_.c[row + t * Rank] = sum.at[t];
        });
  }

  /// From the end, where the cache is most likely to hold what was read.
  MYRIAD_INLINE void subtract() const {
    constexpr int together = smaller(8, 64 / int{sizeof(S)});
    const bool by_rows = job_.inverse.row_major;
    const auto for_each = [&](int last, auto visit) {
      MYRIAD_UNROLL
      for (int e = 0; e < together; ++e) {
        const auto [line, at] = job_.by_n.divide(larger(0, last - e * Team::size));
        if (last >= e * Team::size)
          visit(e, by_rows ? line : at, by_rows ? at : line, b_.origin + line * job_.inverse.ld + at);
      }
    };
    MYRIAD_UNROLL_BY(1)
    for (int last = job_.n * job_.n - Team::size + team_.rank(); last >= 0; last -= together * Team::size) {
      S values[together]{};
      for_each(last, [&](int e, int, int, const S* element) { values[e] = *element; });
      for_each(last, [&](int e, int i, int j, S* element) {
        MYRIAD_UNROLL
        for (int t = 0; t < Rank; ++t) values[e] = subtract_product(values[e], exchange_.y[t][i], exchange_.w[t][j]);
        *element = values[e];
      });
    }
  }

  const Team& team_;
  UpdateExchange<S, Rank, Capacity>& exchange_;
  const UpdateJob<S>& job_;
  Index index_;
  Matrix<S> b_;
  Matrix<const S> v_;
};

template <class Team, class S, int Rank, int Capacity>
MYRIAD_INLINE void run_in_team(const Team& team, UpdateExchange<S, Rank, Capacity>& exchange, const UpdateJob<S>& job,
                               Index index, bool live) {
  InverseUpdate<S, Rank, Capacity, Team>(team, exchange, job, index).run(live);
}

template <class Team, class S>
MYRIAD_INLINE void run_in_team(const Team& team, NoExchange&, const UpdateJob<S>& job, Index index, bool live) {
  find_row_ratio(team, job, index, live);
}

// The elementwise steps of an update that is made of products.

/// For a change of a row, given W transposed: Y in column 0, and C \ W transposed in column 1. Writes the info too.
template <class S>
struct RowFactorsJob : ElementwiseJob<S> {
  Batch<const S> inverse, w;
  PerMatrix<int> row;
  int* info;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int i, int col) const {
    const int r = row[index];
    if (!is_row_of(r, this->rows)) return S{};
    if (col == 0) return inverse[index](i, r);
    const S ratio = w[index](r, 0);
    const S entry = add(w[index](i, 0), from_real<S>(i == r ? -1 : 0));
    return select(is_zero(ratio), not_a_number<S>(), Divisor<S>(ratio).divide(entry));
  }

  MYRIAD_INLINE void put(Index index, int i, int col, S value) const {
    this->to[index](i, col) = value;
    if (i != 0 || col != 0) return;
    const int r = row[index];
    info[index] = !is_row_of(r, this->rows) ? no_such_row : is_zero(w[index](r, 0)) ? 1 : 0;
  }
};

/// cuBLAS has no mask, so the factors of a rejected update become zero.
template <class S>
struct ZeroRejectedJob : ElementwiseJob<S> {
  Mask accepted;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    return load_if(accepted.accepts(index), &this->to[index](row, col));
  }
};

}  // namespace myriad::detail
