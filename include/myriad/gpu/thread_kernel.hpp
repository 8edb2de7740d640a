// Every job of the LU family for the smallest matrices: a thread to each, and its warp to move them.
#pragma once

#include <type_traits>

#include "../algorithm/determinant.hpp"
#include "../algorithm/elementwise.hpp"
#include "../algorithm/team.hpp"
#include "../algorithm/thread_lu.hpp"
#include "../core/jobs.hpp"
#include "../core/options.hpp"
#include "assignment.hpp"

namespace myriad::detail::gpu {

/// A square in shared memory for each thread of a warp. The warp fills and empties them together, so that neighbouring
/// lanes reach neighbouring addresses however the matrices are stored.
template <class T, int Side, int Cols, class Threads>
class WarpStage {
 public:
  /// The padding spreads the threads over the banks.
  using Squares = T[warp_size][Side * Cols + 1];

  MYRIAD_INLINE WarpStage(Threads threads, Squares& squares) : warp_(threads), squares_(squares) {}

  [[nodiscard]] MYRIAD_INLINE T& own(int row, int col) const { return squares_[warp_.lane()][row + col * Side]; }

  /// Copies each thread's matrix to the last `rows` rows of its square, from column `first_col`. That of lane t has
  /// `cols_of(t)` columns, and at most `Width`.
  template <int Width = Cols, class ColsOf>
  MYRIAD_INLINE void load(Matrix<const T> from, int rows, int first_col, ColsOf cols_of) const {
    warp_.sync();
    for_each<Width>(from, rows, first_col, cols_of,
                    [&](T& staged, const T& element) { warp_.threads().start_copy(&staged, &element); });
    warp_.threads().finish_copies();
    warp_.sync();
  }

  template <int Width = Cols, class ColsOf>
  MYRIAD_INLINE void store(Matrix<T> to, int rows, int first_col, ColsOf cols_of) const {
    warp_.sync();
    for_each<Width>(to, rows, first_col, cols_of, [](const T& staged, T& element) { element = staged; });
  }

 private:
  template <int Width, class Element, class ColsOf, class Visit>
  MYRIAD_INLINE void for_each(Matrix<Element> own, int rows, int first_col, ColsOf cols_of, Visit visit) const {
    constexpr int line = Side <= 2 ? 2 : Side <= 4 ? 4 : 8;
    static_assert(Side <= line);
    constexpr int lanes_each = Width == 1 ? line : smaller(warp_size, line * line);
    const int inner = warp_.lane() % line;
    const bool by_rows = Width > 1 && own.row_step != 1;
    MYRIAD_UNROLL_BY(4)
    for (int done = 0; done < warp_size; done += warp_size / lanes_each) {
      const int thread = done + warp_.lane() / lanes_each;
      const Matrix<Element> matrix{in_global_memory(warp_.broadcast(own.origin, thread)), own.row_step, own.col_step};
      const int cols = cols_of(thread);
      MYRIAD_UNROLL
      for (int first = 0; first < Width; first += lanes_each / line) {
        const int outer = first + warp_.lane() % lanes_each / line;
        const int row = by_rows ? outer : inner;
        const int col = by_rows ? inner : outer;
        if (row < rows && col < cols)
          visit(squares_[thread][Side - rows + row + (first_col + col) * Side], matrix(row, col));
      }
    }
  }

  Team<Threads, warp_size, 1> warp_;
  Squares& squares_;
};

/// A thread takes up to `Shape::capacity` right-hand sides; for more, several threads factor the same matrix.
template <class Job, class Shape, int N, int MinBlocks>
struct ThreadKernel {
  using S = typename Job::Scalar;
  static constexpr int side = Shape::capacity;
  static constexpr bool is_factored = std::is_base_of_v<FactoredJob<S>, Job>;

  static constexpr int warps = side * side * sizeof(S) <= 64 ? 8 : side * side * sizeof(S) <= 256 ? 4 : 2;
  using Work = Assignment<1, warps>;
  static constexpr int block_size = warps * warp_size;
  static constexpr int min_blocks = MinBlocks;
  static constexpr bool takes_workspace = false;

  struct Shared {
    S squares[warps][warp_size][side * side + 1];
    int pivots[is_job<FactorJob, Job> ? warps : 1][warp_size][side + 1];
  };

  Job job;

  [[nodiscard]] MYRIAD_INLINE int tiles() const {
    if constexpr (has_right_sides<Job>) {
      return larger(1, divide_up(job.nrhs, side));
    } else {
      return 1;
    }
  }

  [[nodiscard]] MYRIAD_INLINE Index items() const { return job.batch * tiles(); }
  static Index blocks(Index items) { return divide_up<Index>(items, block_size); }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared& shared) const {
    const Team<Threads, warp_size, 1> warp(threads);
    const int warp_in_block = threads.index() / warp_size;
    const Work work(threads, block, job, tiles());
    if (work.warp_is_idle) return;
    const Index matrix = matrix_of(work.index, tiles());
    const Index first_col = (work.index - matrix * tiles()) * side;

    const int n = N == any_size ? job.n : N;
    const auto square_if_live = [&](int thread) { return thread < work.live_in_warp ? n : 0; };
    const WarpStage<S, side, side, Threads> stage(threads, shared.squares[warp_in_block]);
    ThreadLu<S, side> lu(n);
    const int first = lu.first();

    [[maybe_unused]] const bool valid = read_pivots(matrix, n, lu);
    stage.load(oriented_matrix(job, matrix), n, first, [&](int) { return n; });
    for_each([&](int i, int j) { lu.a[i][j] = stage.own(i, j); });
    if constexpr (is_job<ShiftedFactorJob, Job>) {
      for_each([&, alpha = job.alpha[matrix], beta = job.beta[matrix]](int i, int j) {
        lu.a[i][j] = shifted(alpha, lu.a[i][j], beta, i == j);
      });
    }
    if constexpr (!is_factored) lu.factor();
    const int info = report(threads, lu, stage, matrix, work.live && first_col == 0);

    if constexpr (is_job<FactorJob, Job>) {
      if (!job.factors) return;
      const WarpStage<int, side, 1, Threads> pivots(threads, shared.pivots[warp_in_block]);
      for_each([&](int i, int j) {
        stage.own(i, j) = lu.a[i][j];
        if (j == 0) pivots.own(i, 0) = lu.chosen[i] - first + 1;
      });
      stage.store(job.factors[matrix], n, first, square_if_live);
      pivots.store({job.pivots + matrix * n, 1, n}, n, 0, square_if_live);
    } else if constexpr (has_right_sides<Job>) {
      const auto cols = static_cast<int>(smaller<Index>(side, job.nrhs - first_col));
      const auto cols_of = [&](int thread) { return warp.broadcast(work.live ? cols : 0, thread); };
      const Matrix<const S> b = job.b[matrix].from(0, first_col);
      const Matrix<S> x = job.x[matrix].from(0, first_col);
      job.nrhs == 1 ? stage.template load<1>(b, n, 0, cols_of) : stage.load(b, n, 0, cols_of);
      solve(lu, stage, cols, info == 0 && valid, [&](int i, int j) { return stage.own(i, j); });
      job.nrhs == 1 ? stage.template store<1>(x, n, 0, cols_of) : stage.store(x, n, 0, cols_of);
    } else {
      solve(lu, stage, n, info == 0 && valid, [&](int i, int j) { return from_real<S>(i == first + j ? 1 : 0); });
      stage.store(job.inverse[matrix], n, 0, square_if_live);
    }
  }

 private:
  template <class Visit>
  MYRIAD_INLINE static void for_each(Visit visit) {
    MYRIAD_UNROLL
    for (int e = 0; e < side * side; ++e) visit(e % side, e / side);
  }

  /// An invalid entry swaps nothing. Returns whether all are valid, as they are in a job with none.
  MYRIAD_INLINE bool read_pivots([[maybe_unused]] Index matrix, [[maybe_unused]] int n,
                                 [[maybe_unused]] ThreadLu<S, side>& lu) const {
    if constexpr (!is_factored) {
      return true;
    } else {
      const int* const pivots = job.pivots[matrix];
      bool all_valid = true;
      MYRIAD_UNROLL
      for (int i = 0; i < side; ++i) {
        const int k = i - lu.first();
        const int pivot = k < 0 ? k + 1 : pivots[k];
        const bool valid = is_valid_pivot(pivot, k, n);
        lu.chosen[i] = valid ? lu.first() + pivot - 1 : i;
        all_valid &= valid;
      }
      return all_valid;
    }
  }

  /// Returns info. The diagonal passes through the stage, where a loop can index it.
  template <class Threads, class Stage>
  MYRIAD_INLINE int report(Threads threads, const ThreadLu<S, side>& lu, const Stage& stage, Index matrix,
                           bool wanted) const {
    unsigned swaps = 0;
    MYRIAD_UNROLL
    for (int k = 0; k < side; ++k) {
      if (!is_factored) stage.own(k, k) = lu.a[k][k];
      if (lu.chosen[k] != k) swaps |= 1U << k;
    }
    const Team<Threads, 1, 1> alone(threads);
    const int first = lu.first();
    const auto pivot = [&](int k) { return stage.own(first + k, first + k); };
    const int info = first_zero_pivot(alone, side - first, pivot);
    write_report(alone, job.report, matrix, wanted, side - first, info, pivot,
                 [&](int k) { return (swaps >> (first + k) & 1U) != 0; });
    return info;
  }

  /// Leaves the solutions in the stage. The adjoint system is the conjugate of a transposed one.
  template <class Stage, class RightSide>
  MYRIAD_INLINE void solve(ThreadLu<S, side>& lu, const Stage& stage, int cols, bool solvable, RightSide b) const {
    const Op op = op_of(job);
    lu.prepare_to_solve();
    MYRIAD_UNROLL_BY(1)
    for (int j = 0; j < cols; ++j) {
      S x[side];
      MYRIAD_UNROLL
      for (int i = 0; i < side; ++i) x[i] = conjugate_if(op == Op::adjoint, b(op == Op::none ? lu.source(i) : i, j));
      lu.solve(x, op != Op::none);
      MYRIAD_UNROLL
      for (int i = 0; i < side; ++i) {
        stage.own(op == Op::none ? i : lu.source(i), j) =
            select(solvable, conjugate_if(op == Op::adjoint, x[i]), not_a_number<S>());
      }
    }
  }
};

}  // namespace myriad::detail::gpu
