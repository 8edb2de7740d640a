// getri, and getrs with many right-hand sides.
#pragma once

#include <type_traits>

#include "../algorithm/panel_substitution.hpp"
#include "../algorithm/team.hpp"
#include "../algorithm/tile_substitution.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "substitution_kernels.hpp"
#include "tile_io.hpp"

namespace myriad::detail::gpu {

/// What both kernels share: a team takes a tile of columns.
template <class Job, class Shape, int MinBlocks>
struct ColumnTileKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  static constexpr bool inverts = is_job<GetriJob, Job>;
  static constexpr int tile_width = Shape::panel_width > 0 ? Shape::capacity : Shape::cols* Shape::groups;

  Job job;

  [[nodiscard]] MYRIAD_INLINE int tiles() const {
    if constexpr (inverts) {
      return 1;
    } else {
      return divide_up(job.nrhs, tile_width);
    }
  }

  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch * tiles(); }

  /// An item's right-hand sides, and where their solutions go.
  struct Columns {
    Matrix<const S> b;
    Matrix<S> x;
    int count;
  };

  [[nodiscard]] MYRIAD_INLINE Columns columns_of([[maybe_unused]] Index item, [[maybe_unused]] Index matrix) const {
    if constexpr (inverts) {
      return {};
    } else {
      const Index first = (item - matrix * tiles()) * tile_width;
      return {job.b[matrix].from(0, first), job.x[matrix].from(0, first),
              static_cast<int>(smaller<Index>(tile_width, job.nrhs - first))};
    }
  }

  /// `trace_swaps`. For an inverse only the first warp needs `source`.
  template <class Team>
  MYRIAD_INLINE bool read_pivots(const Team& team, int n, Index matrix, int (&source)[Shape::rows]) const {
    return !inverts || team.in_first_warp() ? trace_swaps(team, n, job.pivots[matrix], source)
                                            : are_valid_pivots(team, n, job.pivots[matrix]);
  }

  /// The inverse is that of LU, with its columns permuted on the way out.
  template <class Io>
  MYRIAD_INLINE static void record_swaps(const Io& io, int n, const int (&source)[Shape::rows]) {
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) {
      if (io.row(i) < n) io.row_of(io.row(i)) = io.col_of(source[i]) = static_cast<typename Io::Place>(io.row(i));
    }
  }
};

/// The factors wait in shared memory, and the tile is in registers.
template <class Job, class Shape, int N, int MinBlocks>
struct TileSubstitutionKernel : ColumnTileKernel<Job, Shape, MinBlocks> {
  using Base = ColumnTileKernel<Job, Shape, MinBlocks>;
  using Base::inverts, Base::job;
  using S = typename Job::Scalar;
  using Shared = Stage<S, Shape>;

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& stage) const {
    using Solvers = Team<Threads, Shape::lanes, Shape::groups>;
    const Solvers team(threads);
    const Assignment<Solvers::size> work(threads.index(), block, this->items());
    if (work.warp_is_idle) return;
    const int n = N == any_size ? job.n : N;
    const Index matrix = matrix_of(work.index, this->tiles());

    const TileIo<S, Shape, Solvers> io(team, stage, work, n, nullptr);
    const Op op = op_of(job);
    int source[Shape::rows];
    const bool valid = this->read_pivots(team, n, matrix, source);
    [[maybe_unused]] const auto columns = this->columns_of(work.index, matrix);
    S x[Shape::rows][Shape::cols];
    if constexpr (inverts) {
      if (team.group() == 0) Base::record_swaps(io, n, source);
    } else {
      io.hold(columns.b, columns.count);
      io.for_each([&](int i, int j) { x[i][j] = io.held(op == Op::none ? source[i] : io.row(i), io.col(j)); });
      team.sync();
    }

    io.hold(job.a[matrix], n);
    if constexpr (inverts) io.for_each([&](int i, int j) { x[i][j] = from_real<S>(io.row(i) == io.col(j) ? 1 : 0); });
    const ResidentFactors<S, Shape::rows> factors(
        team, n, [&](int row) { return op == Op::none ? &io.held(row, 0) : &io.held(0, row); },
        op == Op::none ? Shared::ld : 1);
    const int info = tile_substitution<1>(team, n, op, factors).template solve<inverts>(x);
    team.sync();

    if constexpr (inverts) {
      if (info != 0 || !valid) io.for_each([&](int i, int j) { x[i][j] = not_a_number<S>(); });
      if (work.live && team.rank() == 0) job.report.info[matrix] = info;
      io.stage(x, false);
      io.store(job.inverse);
    } else {
      io.for_each([&](int i, int j) {
        io.held(op == Op::none ? io.row(i) : source[i], io.col(j)) = solution(info == 0 && valid, x[i][j]);
      });
      io.release(columns.x, columns.count);
    }
  }
};

/// The tile is in memory, and the factors pass by in panels.
template <class Job, class Shape, int N, int MinBlocks>
struct PanelSubstitutionKernel : ColumnTileKernel<Job, Shape, MinBlocks> {
  using Base = ColumnTileKernel<Job, Shape, MinBlocks>;
  using Base::inverts, Base::job;
  using S = typename Job::Scalar;

  struct Shared {
    SubstitutionExchange<S, Shape> exchange;
    Stage<S, Shape> stage;
  };

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Solvers = Team<Threads, warp_size, Shape::groups>;
    const Solvers team(threads);
    const Assignment<Solvers::size> work(threads.index(), block, this->items());
    const int n = N == any_size ? job.n : N;
    const Index matrix = matrix_of(work.index, this->tiles());
    const TileIo<S, Shape, Solvers> io(team, shared.stage, work, n, nullptr);
    const Op op = op_of(job);
    const Matrix<const S> lu = oriented_matrix(job, matrix);

    for (int k = team.rank(); k < n; k += Solvers::size) shared.exchange.diagonal[k] = lu(k, k);
    int source[Shape::rows];
    const bool valid = this->read_pivots(team, n, matrix, source);
    // A warp reads the whole of a column before it writes any of it.
    const auto rewrite = [&](int cols, auto value, auto new_row) {
      MYRIAD_UNROLL_BY(2)
      for (int j = team.group(); j < cols; j += Solvers::groups) {
        S values[Shape::rows]{};
        io.for_each_row(n, [&](int i) { values[i] = value(i, j); });
        team.sync_warp();
        io.for_each_row(smaller(Shape::capacity, round_up(n, warp_size)),
                        [&](int i) { io.held(new_row(i), j) = values[i]; });
      }
    };
    const auto solve = [&](int cols, auto right_side) {
      rewrite(cols, right_side, [&](int i) { return io.row(i); });
      team.sync();
      PanelSubstitution<S, Shape, Solvers>(team, shared.exchange, n, lu, op != Op::none)
          .solve(&io.held(0, 0), cols, inverts);
    };
    const auto find_info = [&] {
      return first_zero_pivot(team, n, [&](int k) { return shared.exchange.diagonal[k]; });
    };

    if constexpr (inverts) {
      if (team.group() == 0) Base::record_swaps(io, n, source);
      solve(n, [&](int i, int j) { return from_real<S>(io.row(i) == j ? 1 : 0); });
      const int info = find_info();
      if (team.rank() == 0) job.report.info[matrix] = info;
      for (int j = team.group(); (info != 0 || !valid) && j < n; j += Solvers::groups) {
        io.for_each_row(n, [&](int i) { io.staged(io.row(i), j) = not_a_number<S>(); });
      }
      io.store(job.inverse);
    } else {
      const auto columns = this->columns_of(work.index, matrix);
      io.hold(columns.b, columns.count);
      // The adjoint system is the conjugate of a transposed one.
      const auto entry = [&](int row, int j) { return conjugate_if(op == Op::adjoint, io.held(row, j)); };
      solve(columns.count, [&](int i, int j) { return entry(op == Op::none ? source[i] : io.row(i), j); });
      const bool solved = find_info() == 0 && valid;
      rewrite(
          columns.count, [&](int i, int j) { return solution(solved, entry(io.row(i), j)); },
          [&](int i) { return op == Op::none ? io.row(i) : source[i]; });
      io.release(columns.x, columns.count);
    }
  }
};

template <class Job, class Shape, int N, int MinBlocks>
using StagedSubstitutionKernel =
    std::conditional_t<Shape::panel_width == 0, TileSubstitutionKernel<Job, Shape, N, MinBlocks>,
                       PanelSubstitutionKernel<Job, Shape, N, MinBlocks>>;

}  // namespace myriad::detail::gpu
