// getrf, determinant, solve and inverse in one launch, with the matrix in registers or shared memory.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../algorithm/determinant.hpp"
#include "../algorithm/panel_elimination.hpp"
#include "../algorithm/team.hpp"
#include "../algorithm/tile_elimination.hpp"
#include "../core/jobs.hpp"
#include "substitution_kernels.hpp"
#include "tile_io.hpp"

namespace myriad::detail::gpu {

template <class Job, class Shape, int N, int MinBlocks>
struct EliminationKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  static constexpr bool inverts = std::is_same_v<Job, InverseJob<S>>;
  static constexpr bool in_panels = Shape::panel_width > 0;
  static constexpr int teams = Stage<S, Shape>::teams;

  struct Shared {
    std::conditional_t<in_panels, PanelExchange<S, Shape>, ExchangeFor<S, Shape>> exchange[teams];
    Stage<S, Shape> stage;
    std::uint8_t swapped_from[teams][Shape::capacity];
  };

  Job job;

  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch; }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Eliminators = Team<Threads, Shape::lanes, Shape::groups>;
    const Eliminators team(threads);
    const Assignment<Eliminators::size> work(threads.index(), block, items());
    if (work.warp_is_idle()) return;
    const int n = N == any_size ? job.n : N;
    const TileIo<S, Shape, Eliminators> io(team, shared.stage, work, n);
    const S* const pivots = shared.exchange[work.slot].pivot;
    std::uint8_t* const swapped_from = shared.swapped_from[work.slot];

    const auto pivot = [&](int k) { return pivots[k]; };

    // Says where the rows and columns of the result are. `column_of_step` is needed for an inverse only.
    const auto record = [&](const auto& order, auto column_of_step) {
      MYRIAD_UNROLL
      for (int i = 0; i < Shape::rows; ++i) {
        if (io.row(i) >= n) continue;
        const int step = order.step(i);
        io.row_of(step) = static_cast<std::uint8_t>(io.row(i));
        io.col_of(io.row(i)) = static_cast<std::uint8_t>(inverts ? column_of_step(step) : io.row(i));
        swapped_from[step] = static_cast<std::uint8_t>(order.swapped_from(i));
      }
    };
    int info = 0;
    if constexpr (in_panels) {
      io.load_to_stage(job.a, 1);
      PanelElimination<S, Shape, Eliminators, Stage<S, Shape>::ld>(team, shared.exchange[0], &io.staged(0, 0), n)
          .template run<inverts>([&](const auto& order) { record(order, [](int step) { return step; }); });
      info = first_zero_pivot(team, n, pivot);
      if constexpr (inverts) divide_staged_rows(team, io, n, info, pivots);
    } else {
      TileElimination<S, Shape, Eliminators> tile(team, shared.exchange[work.slot], n);
      io.load(job.a, tile.a);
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

    if constexpr (inverts) {
      io.store(job.inverse);
    } else if constexpr (std::is_same_v<Job, SolveJob<S>>) {
      solve(team, io, work, n);
    } else if (job.factors) {
      io.store(job.factors);
      MYRIAD_UNROLL_BY(1)
      for (int k = team.rank(); work.live && k < n; k += Eliminators::size) {
        job.pivots[work.index * n + k] = swapped_from[k] + 1;
      }
    }
    write_report(team, job.report, work.index, work.live, n, info, pivot, [&](int k) { return swapped_from[k] != k; });
  }

 private:
  template <class Team, class Io>
  MYRIAD_INLINE static void divide_staged_rows(const Team& team, const Io& io, int n, int info, const S* pivots) {
    constexpr int together = 4;
    MYRIAD_UNROLL_BY(1)
    for (int k = team.lane(); k < n; k += Team::lanes) {
      const Divisor<S> divisor(info == 0 ? pivots[k] : not_a_number<S>());
      const int row = io.row_of(k);
      MYRIAD_UNROLL_BY(1)
      for (int first = team.group() * together; first < n; first += Team::groups * together) {
        S values[together];
        MYRIAD_UNROLL
        for (int j = 0; j < together; ++j) values[j] = io.staged(row, first + j);
        divisor.divide_each(values);
        MYRIAD_UNROLL
        for (int j = 0; j < together; ++j) io.staged(row, first + j) = values[j];
      }
    }
    static_assert(Shape::side % together == 0);
  }

  /// The rare careful division runs as a loop over the stage, which keeps it out of the unrolled code.
  template <class Staged>
  MYRIAD_INLINE static void divide_into_stage(Divisor<S> divisor, const S (&row)[Shape::cols], Staged staged) {
    const S factor = divisor.is_ordinary() ? divisor.divide(from_real<S>(1)) : from_real<S>(1);
    MYRIAD_UNROLL
    for (int j = 0; j < Shape::cols; ++j) staged(j) = multiply(row[j], factor);
    if (divisor.is_ordinary()) return;
    MYRIAD_UNROLL_BY(1)
    for (int j = 0; j < Shape::cols; ++j) staged(j) = divisor.divide(staged(j));
  }

  template <class Team, class Io>
  MYRIAD_INLINE void solve(const Team& team, const Io& io, const Assignment<Team::size>& work, int n) const {
    constexpr int wide = smaller(4, Shape::cols);
    const TileSubstitution<S, Shape::rows, int, 1, Team> substitution(
        team, n, Op::none, [&](int row) { return &io.staged(io.row_of(row), 0); }, Stage<S, Shape>::ld);
    int source[Shape::rows];
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) source[i] = io.row_of(smaller(io.row(i), n - 1));

    if (job.nrhs <= Team::groups) {
      if (team.first_group_in_warp() >= job.nrhs) return;
      solve_columns<1>(team, substitution, source, Op::none, true, job, n, work.index, team.group(), work.live);
    } else {
      for (Index first = 0; first < job.nrhs; first += wide * Team::groups) {
        solve_columns<wide>(team, substitution, source, Op::none, true, job, n, work.index, first + team.group(),
                            work.live);
      }
    }
  }
};

}  // namespace myriad::detail::gpu
