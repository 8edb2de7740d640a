// Matrices of similar sizes that no single kernel takes: a plain job runs on copies, padded with the identity.
//
// The padding comes first. Its steps then change nothing, and no NaN can make one of its rows a pivot.
#pragma once

#include <type_traits>

#include "../algorithm/elementwise.hpp"
#include "../core/context.hpp"
#include "../core/options.hpp"
#include "../core/partial_jobs.hpp"
#include "../core/temporary.hpp"
#include "elementwise_kernel.hpp"
#include "run.hpp"

namespace myriad::detail::gpu {

/// Four sizes to an octave.
inline int padded_size(int n) {
  int step = 8;
  while (step < n / 8) step *= 2;
  return round_up(n, step);
}

/// Copies between an operand of a mixed job and its padded form, towards whichever `Stored` is not const. Elements of
/// type int are pivots.
template <class Stored, class T = std::remove_const_t<Stored>>
struct PaddingJob : ElementwiseJob<T> {
  static constexpr bool pads = std::is_const_v<Stored>;
  const MixedPlace* places;
  Stored* stored;
  bool square;

  [[nodiscard]] MYRIAD_INLINE T value(Index index, int row, int col) const {
    if constexpr (pads) {
      const Stored* const element = find(index, row, col);
      const T found = load_if(element != nullptr, element);
      if constexpr (std::is_same_v<T, int>) {
        return element == nullptr ? row + 1 : smaller(found, this->rows + 1) + padding(index);
      } else {
        return select(element == nullptr && square && row == col, from_real<T>(1), found);
      }
    } else {
      return this->to[index](row, col);
    }
  }

  MYRIAD_INLINE void put(Index index, int row, int col, T value) const {
    if constexpr (pads) {
      this->to[index](row, col) = value;
    } else {
      if constexpr (std::is_same_v<T, int>) value -= padding(index);
      if (Stored* const element = find(index, row, col)) *element = value;
    }
  }

 private:
  [[nodiscard]] MYRIAD_INLINE int padding(Index index) const { return this->rows - places[index].n; }

  /// Null for the padding.
  [[nodiscard]] MYRIAD_INLINE Stored* find(Index index, int row, int col) const {
    const MixedPlace& place = places[index];
    row -= padding(index);
    col -= square ? padding(index) : 0;
    const Index first = square ? place.first_element : place.first_row * this->cols;
    return row >= 0 && col >= 0 ? stored + (first + row + Index{col} * place.n) : nullptr;
  }
};

/// Passes on the report of padded matrices, whose info is `to`.
template <class S>
struct PaddedReportJob : ElementwiseJob<int> {
  const MixedPlace* places;
  int n;
  Report<S> padded, report;

  [[nodiscard]] MYRIAD_INLINE int value(Index index, int, int) const { return to[index](0, 0); }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): jobs are resolved at compile time
  MYRIAD_INLINE void put(Index index, int, int, int info) const {
    const Report<S> own = report.skip(places[index].index);
    if (own.info != nullptr) *own.info = info == 0 ? 0 : info - (n - places[index].n);
    if (own.det != nullptr) *own.det = padded.det[index];
    if (own.sign == nullptr) return;
    *own.sign = padded.sign[index];
    *own.log_abs = padded.log_abs[index];
  }
};

/// Runs the job of a mixed batch on `count` of its places, padded to n x n.
template <class Job>
void run_padded(const Context& context, const Job& job, int n, const MixedPlace* places, Index count) {
  using S = typename Job::Scalar;
  const int nrhs = right_sides_of(job);
  const Index piece = items_in_temporary(count, n, factor_scratch_bytes<S>(n) + sizeof(S) * to_size(Index{n} * nrhs));
  const Temporary<S> a(context, piece, n, n);
  const Temporary<S> x(context, piece, n, nrhs);
  const Temporary<int> pivots(context, piece, n);
  const Temporary<int> info(context, piece);
  const TemporaryReport<S> determinants(context, piece, job.report);

  for_each_piece(count, piece, [&](Index first, Index some) {
    const auto move = [&](auto* stored, auto padded, int cols, bool square = false) {
      using Stored = std::remove_pointer_t<decltype(stored)>;
      launch_elementwise(context, PaddingJob<Stored>{{some, n, cols, padded}, places + first, stored, square});
    };
    const SquareJob<S> squares{some, n, a.input(), determinants.with_info(info.data())};
    move(job.a.base, a.batch(), n, true);
    if constexpr (is_job<FactorJob, Job>) {
      run<any_size>(context, FactorJob<S>{squares, a.batch(), pivots.data()});
      if (job.factors) move(job.factors.base, a.batch(), n, true);
      if (job.factors) move(job.pivots, pivots.batch(), 1);
    } else if constexpr (is_job<InverseJob, Job>) {
      run<any_size>(context, InverseJob<S>{squares, a.batch()});
      move(job.inverse.base, a.batch(), n, true);
    } else {
      move(job.b.base, x.batch(), nrhs);
      if constexpr (is_job<SolveJob, Job>) {
        run<any_size>(context, SolveJob<S>{squares, nrhs, x.input(), x.batch()});
      } else {
        move(job.pivots.base, pivots.batch(), 1);
        run<any_size>(context,
                      GetrsJob<S>{{{some, n, a.input(), {}}, {pivots.data(), n}}, job.op, nrhs, x.input(), x.batch()});
      }
      move(job.x.base, x.batch(), nrhs);
    }
    if constexpr (!is_job<GetrsJob, Job>) {
      launch_elementwise(context,
                         PaddedReportJob<S>{each_of(some, info.data()), places + first, n, squares.report, job.report});
    }
  });
}

}  // namespace myriad::detail::gpu
