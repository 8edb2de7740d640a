// getrs and getri with the right-hand sides in registers.
#pragma once

#include <cstdint>

#include "../algorithm/team.hpp"
#include "../algorithm/tile_substitution.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "tile_io.hpp"

namespace myriad::detail::gpu {

/// What the kernels on tiles have in common. Their parameter `N` is the job's size, if that is known at compile time.
template <class Shape, int MinBlocks>
struct TileKernel : Packing<Shape::team_size> {
  static constexpr int min_blocks = MinBlocks;
};

/// Solves for columns `first`, `first + Team::groups`, ... of one matrix's right-hand sides, `Cols` in all.
/// Row i of PB is row `source[i]` of B.
template <int Cols, class Team, class Substitution, int Rows, class Job>
MYRIAD_INLINE void solve_columns(const Team& team, const Substitution& substitution, const int (&source)[Rows], Op op,
                                 bool valid, const Job& job, int n, Index matrix, Index first, bool live) {
  using S = typename Job::Scalar;
  const Matrix<const S> b = job.b[matrix];
  const Matrix<S> x = job.x[matrix];
  const auto inside = [&](int i, int j) { return substitution.row(i) < n && first + j * Team::groups < job.nrhs; };

  S values[Rows][Cols];
  MYRIAD_UNROLL
  for (int i = 0; i < Rows; ++i) {
    const int row = op == Op::none ? source[i] : substitution.row(i);
    MYRIAD_UNROLL
    for (int j = 0; j < Cols; ++j) values[i][j] = inside(i, j) ? b(row, first + j * Team::groups) : S{};
  }
  const bool solved = substitution.solve(values) == 0 && valid;
  team.sync_warp();  // x may be b
  MYRIAD_UNROLL
  for (int i = 0; i < Rows; ++i) {
    const int row = op == Op::none ? substitution.row(i) : source[i];
    MYRIAD_UNROLL
    for (int j = 0; j < Cols; ++j) {
      if (live && inside(i, j)) x(row, first + j * Team::groups) = solved ? values[i][j] : not_a_number<S>();
    }
  }
}

/// getrs for a few right-hand sides: one group to a column, streaming the factors from global memory.
template <class Job, class Shape, int N, int MinBlocks>
struct StreamingGetrsKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  struct Shared {};

  Job job;

  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch * job.nrhs; }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared&) const {
    using Group = Team<Threads, Shape::lanes, 1>;
    constexpr int lookahead = smaller(Shape::lanes, larger(2, smaller(8, 128 / int{Shape::rows * sizeof(S)})));
    const Group team(threads);
    const Assignment<Group::size> work(threads.index(), block, items());
    if (work.warp_is_idle()) return;
    const int n = N == any_size ? job.n : N;
    const Index matrix = matrix_of(work.index, job.nrhs);

    int source[Shape::rows];
    trace_swaps(team, n, job.pivots[matrix], source);
    const bool valid = are_valid_pivots(team, n, job.pivots[matrix]);
    const Matrix<const S> lu = job.op == Op::none ? job.a[matrix] : job.a[matrix].transposed();
    const TileSubstitution<S, Shape::rows, Index, lookahead, Group> substitution(
        team, n, job.op, [&](int row) { return &lu(row, 0); }, lu.col_step);
    solve_columns<1>(team, substitution, source, job.op, valid, job, n, matrix, work.index - matrix * job.nrhs,
                     work.live);
  }
};

/// getri, and getrs for many right-hand sides: the factors wait in shared memory, and a team takes a tile of columns.
template <class Job, class Shape, int N, int MinBlocks>
struct StagedSubstitutionKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  using Shared = Stage<S, Shape>;
  static constexpr bool inverts = std::is_same_v<Job, GetriJob<S>>;
  static constexpr int tile_width = Shape::cols * Shape::groups;

  Job job;

  [[nodiscard]] MYRIAD_INLINE int tiles() const {
    if constexpr (inverts) {
      return 1;
    } else {
      return divide_up(job.nrhs, tile_width);
    }
  }

  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch * tiles(); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& stage) const {
    using Solvers = Team<Threads, Shape::lanes, Shape::groups>;
    const Solvers team(threads);
    const Assignment<Solvers::size> work(threads.index(), block, items());
    if (work.warp_is_idle()) return;
    const int n = N == any_size ? job.n : N;
    const Index matrix = matrix_of(work.index, tiles());

    const TileIo<S, Shape, Solvers> io(team, stage, work, n);
    io.load_to_stage(job.a, tiles());
    int source[Shape::rows];
    if (!inverts || team.shares_warp_with(0)) trace_swaps(team, n, job.pivots[matrix], source);
    const bool valid = are_valid_pivots(team, n, job.pivots[matrix]);
    Op op = Op::none;
    if constexpr (!inverts) op = job.op;
    const TileSubstitution<S, Shape::rows, int, 1, Solvers> substitution(
        team, n, op, [&](int row) { return op == Op::none ? &io.staged(row, 0) : &io.staged(0, row); },
        op == Op::none ? Shared::ld : 1);

    if constexpr (inverts) {
      // The inverse is that of LU, with its columns permuted on the way out.
      MYRIAD_UNROLL
      for (int i = 0; i < Shape::rows; ++i) {
        if (team.group() == 0 && io.row(i) < n)
          io.row_of(io.row(i)) = io.col_of(source[i]) = static_cast<std::uint8_t>(io.row(i));
      }
      S x[Shape::rows][Shape::cols];
      io.for_each([&](int i, int j) { x[i][j] = from_real<S>(io.row(i) == io.col(j) ? 1 : 0); });
      const int info = substitution.template solve<true>(x);
      if (info != 0 || !valid) io.for_each([&](int i, int j) { x[i][j] = not_a_number<S>(); });
      if (work.live && team.rank() == 0) job.report.info[matrix] = info;
      team.sync();
      io.stage(x, false);
      io.store(job.inverse);
    } else {
      const Index first = (work.index - matrix * tiles()) * tile_width + team.group();
      solve_columns<Shape::cols>(team, substitution, source, op, valid, job, n, matrix, first, work.live);
    }
  }
};

}  // namespace myriad::detail::gpu
