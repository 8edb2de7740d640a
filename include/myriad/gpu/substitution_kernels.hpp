// getrs and getri.
#pragma once

#include <cstddef>
#include <type_traits>

#include "../algorithm/panel_substitution.hpp"
#include "../algorithm/team.hpp"
#include "../algorithm/tile_substitution.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "streamed_factors.hpp"
#include "tile_io.hpp"

namespace myriad::detail::gpu {

/// What the kernels on tiles have in common. Their parameter `N` is the job's size, if that is known at compile time.
template <class Shape, int MinBlocks>
struct TileKernel : Packing<Shape::team_size> {
  static constexpr int min_blocks = MinBlocks;
  static constexpr bool takes_workspace = Shape::in_workspace;
};

/// As many right-hand sides as can share one pass over the factors. The fused solve takes no more.
inline constexpr int few_right_sides = 4;

/// What getrs stores. Its kernels differ only in the signs of zeros, which must not tell which one a batch took.
template <class S>
MYRIAD_INLINE S solution(bool solved, S value) {
  return select(solved, unsigned_zeros(value), not_a_number<S>());
}

/// Solves for columns `first`, `first + Team::groups`, ... of one matrix's right-hand sides, `Cols` in all.
/// Row i of PB is row `source[i]` of B.
template <int Cols, class Team, class Substitution, int Rows, class Job>
MYRIAD_INLINE void solve_columns(const Team& team, const Substitution& substitution, const int (&source)[Rows],
                                 bool valid, const Job& job, int n, Index matrix, Index first, bool live) {
  using S = typename Job::Scalar;
  const Op op = op_of(job);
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
      if (live && inside(i, j)) x(row, first + j * Team::groups) = solution(solved, values[i][j]);
    }
  }
}

/// getrs for a few right-hand sides: a group takes `Cols` of them, and the factors pass by.
template <int Cols, class Job, class Shape, int N, int MinBlocks>
struct StreamingKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  struct Shared {
    FactorWindow<S, Shape> windows[Packing<Shape::lanes>::teams_per_block];
  };

  Job job;

  [[nodiscard]] MYRIAD_INLINE int tiles() const { return Cols == 1 ? 1 : divide_up(job.nrhs, Cols); }
  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch * tiles(); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    using Group = Team<Threads, Shape::lanes, 1>;
    const Group team(threads);
    const Assignment<Group::size> work(threads.index(), block, items());
    if (work.warp_is_idle) return;
    const int n = N == any_size ? job.n : N;
    const Index matrix = matrix_of(work.index, tiles());

    const StreamedFactors<S, Shape, Group> factors(team, shared.windows[work.slot], n,
                                                   job.op == Op::none ? job.a[matrix] : job.a[matrix].transposed());
    int source[Shape::rows];
    const bool valid = trace_swaps(team, n, job.pivots[matrix], source);
    solve_columns<Cols>(team, tile_substitution<FactorWindow<S, Shape>::width>(team, n, job.op, factors), source, valid,
                        job, n, matrix, (work.index - matrix * tiles()) * Cols, work.live);
  }
};

template <class Job, class Shape, int N, int MinBlocks>
using OneColumnKernel = StreamingKernel<1, Job, Shape, N, MinBlocks>;
template <class Job, class Shape, int N, int MinBlocks>
using FewColumnsKernel = StreamingKernel<few_right_sides, Job, Shape, N, divide_up(2 * MinBlocks, 3)>;

/// What the kernels for getri, and for getrs with many right-hand sides, share: a team takes a tile of columns.
template <class Job, class Shape, int MinBlocks>
struct ColumnTileKernel : TileKernel<Shape, MinBlocks> {
  using S = typename Job::Scalar;
  static constexpr bool inverts = is_job<GetriJob, Job>;
  static constexpr int tile_width = Shape::panel_width > 0 ? Shape::slab : Shape::cols* Shape::groups;

  Job job;

  [[nodiscard]] MYRIAD_INLINE int tiles() const {
    if constexpr (inverts) {
      return 1;
    } else {
      return divide_up(job.nrhs, tile_width);
    }
  }

  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch * tiles(); }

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
    io.hold(job.a[matrix], n);
    int source[Shape::rows];
    const bool valid = !inverts || team.in_first_warp() ? trace_swaps(team, n, job.pivots[matrix], source)
                                                        : are_valid_pivots(team, n, job.pivots[matrix]);
    const Op op = op_of(job);
    const ResidentFactors<S, Shape::rows> factors(
        team, n, [&](int row) { return op == Op::none ? &io.staged(row, 0) : &io.staged(0, row); },
        op == Op::none ? Shared::ld : 1);
    const auto substitution = tile_substitution<1>(team, n, op, factors);

    if constexpr (inverts) {
      if (team.group() == 0) Base::record_swaps(io, n, source);
      S x[Shape::rows][Shape::cols];
      io.for_each([&](int i, int j) { x[i][j] = from_real<S>(io.row(i) == io.col(j) ? 1 : 0); });
      const int info = substitution.template solve<true>(x);
      if (info != 0 || !valid) io.for_each([&](int i, int j) { x[i][j] = not_a_number<S>(); });
      if (work.live && team.rank() == 0) job.report.info[matrix] = info;
      team.sync();
      io.stage(x, false);
      io.store(job.inverse);
    } else {
      const Index first = (work.index - matrix * this->tiles()) * Base::tile_width + team.group();
      solve_columns<Shape::cols>(team, substitution, source, valid, job, n, matrix, first, work.live);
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

  /// An inverse may overwrite its factors, so it waits in the workspace until it is whole.
  static constexpr bool takes_workspace = inverts && Shape::in_workspace;
  [[nodiscard]] static std::size_t workspace_each() { return Stage<S, Shape>::workspace_bytes; }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared, std::byte* workspace = nullptr) const {
    using Solvers = Team<Threads, warp_size, Shape::groups>;
    const Solvers team(threads);
    const Assignment<Solvers::size> work(threads.index(), block, this->items());
    const int n = N == any_size ? job.n : N;
    const Index matrix = matrix_of(work.index, this->tiles());
    const TileIo<S, Shape, Solvers> io(team, shared.stage, work, n, workspace);
    const Op op = op_of(job);
    const Matrix<const S> lu = op == Op::none ? job.a[matrix] : job.a[matrix].transposed();

    for (int k = team.rank(); k < n; k += Solvers::size) shared.exchange.diagonal[k] = lu(k, k);
    int source[Shape::rows];
    const bool valid = !inverts || team.in_first_warp() ? trace_swaps(team, n, job.pivots[matrix], source)
                                                        : are_valid_pivots(team, n, job.pivots[matrix]);
    const auto solve = [&](int cols, int diagonal_from, auto right_side) {
      const int padded = smaller(Shape::capacity, round_up(n, warp_size));
      MYRIAD_UNROLL_BY(1)
      for (int j = team.group(); j < cols; j += Solvers::groups) {
        S values[Shape::rows]{};
        io.for_each_row(n, [&](int i) { values[i] = right_side(i, j); });
        io.for_each_row(padded, [&](int i) { io.held(io.row(i), j) = values[i]; });
      }
      team.sync();
      PanelSubstitution<S, Shape, Solvers>(team, shared.exchange, n, lu, op != Op::none)
          .solve(&io.held(0, 0), cols, diagonal_from);
    };
    const auto find_info = [&] {
      return first_zero_pivot(team, n, [&](int k) { return shared.exchange.diagonal[k]; });
    };

    if constexpr (inverts) {
      if (team.group() == 0) Base::record_swaps(io, n, source);
      MYRIAD_UNROLL_BY(1)
      for (int first = 0; first < n; first += Shape::slab) {
        const int cols = smaller(Shape::slab, n - first);
        solve(cols, first, [&](int i, int j) { return from_real<S>(io.row(i) == first + j ? 1 : 0); });
        io.put_away(first, cols);
        if (!Shape::in_workspace) break;
      }
      const int info = find_info();
      if (team.rank() == 0) job.report.info[matrix] = info;
      for (int j = team.group(); (info != 0 || !valid) && j < n; j += Solvers::groups) {
        io.for_each_row(n, [&](int i) { io.staged(io.row(i), j) = not_a_number<S>(); });
      }
      io.store(job.inverse);
    } else {
      const Index first = (work.index - matrix * this->tiles()) * Base::tile_width;
      const auto cols = static_cast<int>(smaller<Index>(Base::tile_width, job.nrhs - first));
      const Matrix<const S> b = job.b[matrix].from(0, first);
      const Matrix<S> x = job.x[matrix].from(0, first);
      // The adjoint system is the conjugate of a transposed one.
      solve(cols, -cols, [&](int i, int j) {
        return conjugate_if(op == Op::adjoint, b(op == Op::none ? source[i] : io.row(i), j));
      });
      const int info = find_info();
      MYRIAD_UNROLL_BY(1)
      for (int j = team.group(); j < cols; j += Solvers::groups) {
        S values[Shape::rows]{};
        io.for_each_row(n, [&](int i) { values[i] = conjugate_if(op == Op::adjoint, io.held(io.row(i), j)); });
        io.for_each_row(
            n, [&](int i) { x(op == Op::none ? io.row(i) : source[i], j) = solution(info == 0 && valid, values[i]); });
      }
    }
  }
};

template <class Job, class Shape, int N, int MinBlocks>
using StagedSubstitutionKernel =
    std::conditional_t<Shape::panel_width == 0, TileSubstitutionKernel<Job, Shape, N, MinBlocks>,
                       PanelSubstitutionKernel<Job, Shape, N, MinBlocks>>;

}  // namespace myriad::detail::gpu
