// getrf, determinant, solve and inverse in one launch, with the matrix in registers, shared memory or the workspace.
#pragma once

#include <cstddef>
#include <type_traits>

#include "../algorithm/determinant.hpp"
#include "../algorithm/slab_elimination.hpp"
#include "../algorithm/team.hpp"
#include "../algorithm/tile_elimination.hpp"
#include "../core/jobs.hpp"
#include "substitution_kernels.hpp"
#include "tile_io.hpp"

namespace myriad::detail::gpu {

template <class Job, class Shape, int N, int MinBlocks>
struct EliminationKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  static constexpr bool inverts = is_job<InverseJob, Job>;
  static constexpr bool shifts = is_job<ShiftedFactorJob, Job>;
  static constexpr bool in_panels = Shape::panel_width > 0;
  static constexpr int teams = Stage<S, Shape>::teams;
  using Place = typename Stage<S, Shape>::Place;

  struct Shared {
    std::conditional_t<in_panels, PanelExchange<S, Shape>, TileExchange<S, Shape::capacity>> exchange[teams];
    Stage<S, Shape> stage;
    Place swapped_from[teams][Shape::capacity];
  };

  Job job;

  [[nodiscard]] MYRIAD_INLINE static int tiles() { return 1; }
  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch; }
  [[nodiscard]] static std::size_t workspace_each() { return Stage<S, Shape>::workspace_bytes; }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared, std::byte* workspace = nullptr) const {
    using Eliminators = Team<Threads, Shape::lanes, Shape::groups>;
    const Eliminators team(threads);
    const Assignment<Eliminators::size> work(threads, block, job, 1);
    if (work.warp_is_idle) return;
    const int n = N == any_size ? job.n : N;
    const TileIo<S, Shape, Eliminators> io(team, shared.stage, work, n, workspace);
    const S* const pivots = shared.exchange[work.slot].pivot;
    Place* const swapped_from = shared.swapped_from[work.slot];

    const auto pivot = [&](int k) { return pivots[k]; };

    // Says where the rows and columns of the result are. `column_of_step` is needed for an inverse only.
    const auto record = [&](const auto& order, auto column_of_step) {
      order.for_each_retired(n, [&](int row, int step, int from) {
        io.row_of(step) = static_cast<Place>(row);
        io.col_of(row) = static_cast<Place>(inverts ? column_of_step(step) : row);
        swapped_from[step] = static_cast<Place>(from);
      });
    };
    int info = 0;
    if constexpr (in_panels) {
      const auto hold = [&](int first, int cols) {
        io.hold(job.a[work.index].from(0, first), cols);
        if constexpr (shifts) io.shift_held(job.alpha[work.index], job.beta[work.index], first, cols);
      };
      eliminate_in_slabs<Shape, inverts>(team, shared.exchange[work.slot], io, hold, n, is_job<SolveJob, Job>,
                                         [&](const auto& order) { record(order, [](int step) { return step; }); });
      info = first_zero_pivot(team, n, pivot);
    } else {
      TileElimination<S, Shape, Eliminators> tile(team, shared.exchange[work.slot], n);
      io.load(job.a, tile.a);
      if constexpr (shifts) io.shift(job.alpha[work.index], job.beta[work.index], tile.a);
      if constexpr (inverts) {
        tile.invert();
      } else {
        tile.factor(0, n, [&](int i, int k, Emitted<S> emitted) { io.staged(io.row(i), k) = emitted.factor; });
      }
      if (team.group() == 0) record(tile.order, [&](int step) { return tile.column_after_inversion(step); });
      team.sync();
      info = first_zero_pivot(team, n, pivot);
      if constexpr (inverts) {
        MYRIAD_UNROLL
        for (int i = 0; i < Shape::rows; ++i) {
          const S divisor = info == 0 ? pivots[tile.order.step(i)] : not_a_number<S>();
          divide_into_stage(Divisor<S>(divisor), tile.a[i],
                            [&](int j) -> S& { return io.staged(io.row(i), io.col(j)); });
        }
      }
    }

    write_report(team, job.report, work.index, work.live, n, info, pivot, [&](int k) { return swapped_from[k] != k; });
    if constexpr (inverts && in_panels) {
      team.sync();
      io.store_divided(job.inverse, shared.exchange[work.slot].pivot,
                       [&](int k) { return info == 0 ? pivots[k] : not_a_number<S>(); });
    } else if constexpr (inverts) {
      io.store(job.inverse);
    } else if constexpr (is_job<SolveJob, Job>) {
      solve(team, io, work, n);
    } else if (job.factors) {
      io.store(job.factors, nullptr, /*still_held=*/true);
      MYRIAD_UNROLL_BY(1)
      for (int k = team.rank(); work.live && k < n; k += Eliminators::size) {
        job.pivots[work.index * n + k] = swapped_from[k] + 1;
      }
    }
  }

 private:
  /// The rare careful division runs as a loop over the stage, which keeps it out of the unrolled code.
  template <class Staged>
  MYRIAD_INLINE static void divide_into_stage(Divisor<S> divisor, const S (&row)[Shape::cols], Staged staged) {
    const S factor = divisor.factor_or_one();
    MYRIAD_UNROLL
    for (int j = 0; j < Shape::cols; ++j) staged(j) = multiply(row[j], factor);
    if (divisor.is_ordinary()) return;
    MYRIAD_UNROLL_BY(1)
    for (int j = 0; j < Shape::cols; ++j) staged(j) = divisor.divide(staged(j));
  }

  template <class Team, class Io>
  MYRIAD_INLINE void solve(const Team& team, const Io& io, const Assignment<Team::size>& work, int n) const {
    constexpr int wide = divide_up(few_right_sides, Team::groups);
    // The further away the factors, the more of their columns are read at once.
    constexpr int fitting = 256 / int{round_up(Shape::rows, 4) * sizeof(S)};
    constexpr int at_once = Shape::in_workspace ? smaller(Shape::panel_width, fitting) : 4;
    const ResidentFactors<S, Shape::rows> factors(
        team, n, [&](int row) { return &io.staged(io.row_of(row), 0); }, Io::ld);
    const auto substitution = tile_substitution<at_once>(team, n, Op::none, factors);
    int source[Shape::rows];
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) source[i] = io.row_of(smaller(io.row(i), n - 1));

    if (team.first_group_in_warp() >= job.nrhs) return;
    if (wide == 1 || job.nrhs <= Team::groups) {
      solve_columns<1>(substitution, source, true, job, work.index, team.group(), work.live);
    } else {
      solve_columns<wide>(substitution, source, true, job, work.index, team.group(), work.live);
    }
  }
};

}  // namespace myriad::detail::gpu
