// Products, triangular solves and condition numbers of matrices that are small enough to share a block.
#pragma once

#include "../algorithm/condition.hpp"
#include "../algorithm/divisor.hpp"
#include "../algorithm/norm.hpp"
#include "../algorithm/product.hpp"
#include "../core/matrix_jobs.hpp"
#include "block_stage.hpp"
#include "launch.hpp"

namespace myriad::detail::gpu {

/// A thread takes a tile of the result. The second factor is staged transposed, so that both are read in runs.
/// With a conjugate first factor, it forms the conjugate product.
template <class S>
struct SmallProductKernel : StagingKernel<S> {
  static constexpr int rows = staged_run;
  static constexpr int cols = sizeof(S) > 8 ? 2 : 4;

  GemmJob<S> job;
  BlockStage<S> a{job.m, job.k, job.a.row_major};
  BlockStage<S> b{job.n, job.k, !job.b.row_major, &a};
  BlockStage<S> last{job.m, job.n, job.c.row_major, &b};
  IntegerDivisor tiles_down{divide_up(job.m, rows)};
  IntegerDivisor tiles{tiles_down.value() * divide_up(job.n, cols)};

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, typename StagingKernel<S>::Shared& shared) const {
    this->start_loading(threads, block, shared, a, job.a);
    this->start_loading(threads, block, shared, b, job.b);
    this->work_on(threads, block, shared, tiles, [&](Index, S* matrix, int tile) {
      const Division place = tiles_down.divide(tile);
      multiply_tile(matrix, place.remainder * unit, place.quotient * cols);
    });
    this->for_each(threads, block, shared, last, job.c, [&](S negated, S& stored) {
      finish_product(job.alpha, conjugate_if(job.conjugate_a, negated), job.beta, stored);
    });
  }

 private:
  /// A tile's rows are dealt out in units of 16 bytes, so that neighbouring threads read from different banks.
  static constexpr int unit = 16 / sizeof(S);
  static constexpr int units = rows / unit;

  MYRIAD_INLINE void multiply_tile(S* matrix, int top, int left) const {
    const auto row_of = [&](int part) { return top + part * tiles_down.value() * unit; };
    Packed<S, unit> sums[cols][units]{};
    MYRIAD_UNROLL_BY(4)
    for (int k = 0; k < job.k; ++k) {
      Packed<S, unit> column[units];
      MYRIAD_UNROLL
      for (int part = 0; part < units; ++part) column[part] = run_at<unit>(matrix + a.offset(row_of(part), k));
      const Packed<S, cols> row = run_at<cols>(matrix + b.offset(left, k));
      back_and_forth<cols, rows>([&](int j, int i) {
        S& sum = sums[j][i / unit].at[i % unit];
        sum = subtract_product(sum, column[i / unit].at[i % unit],
                               conjugate_if(job.conjugate_a != job.conjugate_b, row.at[j]));
      });
    }
    MYRIAD_UNROLL
    for (int e = 0; e < cols * units; ++e) {
      if (left + e / units < job.n)
        run_at<unit>(matrix + last.offset(row_of(e % units), left + e / units)) = sums[e / units][e % units];
    }
  }
};

/// One thread's substitution with a staged triangle, a run of rows at a time. `x(i)` is a reference to an unknown.
/// Returns false if the diagonal has a zero.
template <bool Upper, class S, class Unknown>
MYRIAD_INLINE bool substitute_staged(S* matrix, const BlockStage<S>& t, int n, bool unit_diagonal, Unknown x) {
  bool regular = true;
  MYRIAD_UNROLL_BY(1)
  for (int done = 0; done < n; done += staged_run) {
    const int top = Upper ? round_up(n, staged_run) - staged_run - done : done;
    S own[staged_run];
    MYRIAD_UNROLL
    for (int i = 0; i < staged_run; ++i) own[i] = x(smaller(top + i, n - 1));
    const auto eliminate = [&](const Packed<S, staged_run>& column, S known, int first, int last) {
      MYRIAD_UNROLL
      for (int i = first; i < last; ++i) own[i] = subtract_product(own[i], column.at[i], known);
    };
    MYRIAD_UNROLL_BY(4)
    for (int step = 0; step < (Upper ? n - top - staged_run : top); ++step) {
      const int k = Upper ? n - 1 - step : step;
      const Packed<S, staged_run> column = run_at<staged_run>(matrix + t.offset(top, k));
      eliminate(column, x(k), 0, staged_run);
    }
    MYRIAD_UNROLL
    for (int step = 0; step < staged_run; ++step) {
      const int k = Upper ? staged_run - 1 - step : step;
      if (top + k >= n) continue;
      const Packed<S, staged_run> column = run_at<staged_run>(matrix + t.offset(top, top + k));
      if (!unit_diagonal) {
        regular &= !is_zero(column.at[k]);
        own[k] = Divisor<S>(column.at[k]).divide(own[k]);
      }
      x(top + k) = own[k];
      eliminate(column, own[k], Upper ? 0 : k + 1, Upper ? k : staged_run);
    }
  }
  return regular;
}

/// A thread takes a column, so the unknowns are staged transposed. A conjugate system has the conjugate solution.
template <class S>
struct SmallTriangleKernel : StagingKernel<S> {
  TrsmJob<S> job;
  BlockStage<S> t{job.n, job.n, job.t.row_major};
  BlockStage<S> last{job.cols, job.n, !job.x.row_major, &t};
  IntegerDivisor columns{job.cols};

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, typename StagingKernel<S>::Shared& shared) const {
    this->start_loading(threads, block, shared, t, job.t,
                        [&](int i, int j) { return i == j ? !job.unit_diagonal : (i < j) == job.upper; });
    this->start_loading(threads, block, shared, last, job.x.as_const());
    this->work_on(threads, block, shared, columns, [&](Index, S* matrix, int j) {
      const auto x = [&](int i) -> S& { return matrix[last.offset(j, i)]; };
      for (int i = 0; job.scales && i < job.n; ++i) x(i) = multiply(job.alpha, x(i));
      for (int i = 0; job.conjugate && i < job.n; ++i) x(i) = conjugate_if(true, x(i));
      const bool solved = job.upper ? substitute_staged<true>(matrix, t, job.n, job.unit_diagonal, x)
                                    : substitute_staged<false>(matrix, t, job.n, job.unit_diagonal, x);
      for (int i = 0; !solved && i < job.n; ++i) x(i) = not_a_number<S>();
    });
    this->for_each(threads, block, shared, last, job.x,
                   [&](S staged, S& stored) { stored = conjugate_if(job.conjugate, staged); });
  }
};

/// A thread takes a column of LU and of its inverse, and leaves their sums where it had its first unknowns.
template <class S>
struct SmallConditionKernel : StagingKernel<S> {
  ConditionJob<S> job;
  BlockStage<S> lu{job.n, job.n, job.lu.row_major};
  BlockStage<S> last{job.n, larger(2, job.n), false, &lu};
  IntegerDivisor columns{job.n}, whole{1};

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, typename StagingKernel<S>::Shared& shared) const {
    const int n = job.n;
    this->start_loading(threads, block, shared, lu, job.lu);
    this->work_on(threads, block, shared, columns, [&](Index index, S* matrix, int j) {
      const S first_pivot = job.lu[index](0, 0);
      for (int i = 0; i <= j; ++i) matrix[lu.offset(i, j)] = normalised(matrix[lu.offset(i, j)], first_pivot);
    });
    this->work_on(threads, block, shared, columns, [&](Index, S* matrix, int j) {
      const auto x = [&](int i) -> S& { return matrix[last.offset(j, i)]; };
      for (int i = 0; i < n; ++i) x(i) = from_real<S>(i == j ? 1 : 0);
      substitute_staged<false>(matrix, lu, n, true, x);
      double sum = substitute_staged<true>(matrix, lu, n, false, x) ? 0 : not_a_number<double>();
      for (int i = 0; i < n; ++i) sum += modulus(x(i));
      x(0) = from_real<S>(narrow<Real<S>>(sum));
      x(1) = from_real<S>(narrow<Real<S>>(sum_of_product(matrix, j)));
    });
    this->work_on(threads, block, shared, whole, [&](Index index, S* matrix, int) {
      const auto largest = [&](int i) {
        Real<S> most = 0;
        for (int j = 0; j < n; ++j) most = dominant(most, *reinterpret_cast<Real<S>*>(matrix + last.offset(j, i)));
        return widen(most);
      };
      job.rcond[index] = reciprocal_condition<Real<S>>(largest(1), largest(0));
    });
  }

 private:
  MYRIAD_INLINE double sum_of_product(S* matrix, int j) const {
    double sum = 0;
    MYRIAD_UNROLL_BY(1)
    for (int top = 0; top < job.n; top += staged_run) {
      S own[staged_run]{};
      MYRIAD_UNROLL_BY(2)
      for (int k = 0; k < smaller(top + staged_run, j + 1); ++k) {
        const Packed<S, staged_run> lower = run_at<staged_run>(matrix + lu.offset(top, k));
        const S upper = matrix[lu.offset(k, j)];
        MYRIAD_UNROLL
        for (int i = 0; i < staged_run; ++i) {
          if (top + i == k) own[i] = add(own[i], upper);
          if (top + i > k) own[i] = multiply_add(lower.at[i], upper, own[i]);
        }
      }
      MYRIAD_UNROLL
      for (int i = 0; i < staged_run; ++i) {
        if (top + i < job.n) sum += modulus(own[i]);
      }
    }
    return sum;
  }
};

template <template <class> class Kernel, template <class> class Job, class S>
void launch_staged(const Context& context, const Job<S>& job) {
  Kernel<S> kernel{{job.batch}, job};
  const Index blocks = kernel.share_out(kernel.last, context.state().multiprocessors);
  launch(context, kernel, blocks);
}

}  // namespace myriad::detail::gpu
