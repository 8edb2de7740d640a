// Least squares in one launch. The right-hand sides go through the factorisation as further columns.
#pragma once

#include "../algorithm/divisor.hpp"
#include "../algorithm/householder_tile.hpp"
#include "../algorithm/tile_substitution.hpp"
#include "../core/qr_jobs.hpp"
#include "assignment.hpp"

namespace myriad::detail::gpu {

template <class S, class Shape, int MinBlocks>
struct FitKernel : Packing<Shape::team_size> {
  static constexpr int min_blocks = MinBlocks;
  struct Room : HouseholderExchange<S, Shape> {
    /// The leading rows, which hold R and then Q^H b.
    S columns[Shape::width][Shape::width - 1];
  };
  struct Shared {
    Room of_team[FitKernel::teams_per_block];
  };

  FitJob<S> job;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Members = Team<Threads, Shape::lanes, Shape::groups>;
    const Members team(threads);
    const Assignment<Shape::team_size> work(threads.index(), block, job.batch);
    if (work.warp_is_idle) return;
    Room& room = shared.of_team[work.slot];
    HouseholderTile<S, Shape, Members> tile(team);
    const Matrix<const S> a = job.a[work.index];
    const Matrix<const S> b = job.b[work.index];
    tile.load_columns(job.rows, job.cols + job.nrhs,
                      [&](int col) { return col < job.cols ? a.from(0, col) : b.from(0, col - job.cols); });
    tile.factor(room, job.cols);
    back_and_forth<divide_up(Shape::width - 1, Shape::lanes), Shape::cols>([&](int i, int j) {
      if (tile.row(i) < job.cols && tile.col(j) < Shape::width) room.columns[tile.col(j)][tile.row(i)] = tile.at[i][j];
    });
    team.sync();
    if (!work.live) return;
    if (team.rank() == 0) job.info[work.index] = room.info;
    MYRIAD_UNROLL_BY(1)
    for (int j = team.rank(); j < job.nrhs; j += Members::size) substitute(room, j, job.x[work.index]);
  }

 private:
  /// One thread is enough for so few unknowns.
  MYRIAD_INLINE void substitute(Room& room, int j, Matrix<S> x) const {
    S* const unknowns = room.columns[job.cols + j];
    MYRIAD_UNROLL_BY(1)
    for (int i = job.cols - 1; i >= 0; --i) {
      S sum = unknowns[i];
      MYRIAD_UNROLL_BY(2)
      for (int k = job.cols - 1; k > i; --k) sum = subtract_product(sum, room.columns[k][i], unknowns[k]);
      unknowns[i] = Divisor<S>(room.columns[i][i]).divide(sum);
      x(i, j) = solution(room.info == 0, unknowns[i]);
    }
  }
};

}  // namespace myriad::detail::gpu
