// The bodies of `TeamLu`: the eliminations and substitutions of the library's kernels, on elements that functions give.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../core/config.hpp"
#include "../core/jobs.hpp"
#include "determinant.hpp"
#include "panel_elimination.hpp"
#include "team.hpp"
#include "thread_lu.hpp"
#include "tile_elimination.hpp"
#include "tile_substitution.hpp"

namespace myriad::detail {

template <class S>
struct Determinant {
  S det, sign;
  Real<S> log_abs;

  [[nodiscard]] MYRIAD_INLINE Report<S> report(bool logarithm) {
    return logarithm ? Report<S>{nullptr, nullptr, &sign, &log_abs} : Report<S>{nullptr, &det};
  }
};

template <class S, int N>
class LuByThread {
 public:
  template <class Element>
  MYRIAD_INLINE LuByThread(OneThread, NoExchange*, Element element) {
    MYRIAD_UNROLL
    for (int e = 0; e < N * N; ++e) lu_.a[e % N][e / N] = element(e % N, e / N);
    lu_.factor();
    lu_.prepare_to_solve();
  }

  [[nodiscard]] MYRIAD_INLINE static int rank() { return 0; }
  [[nodiscard]] MYRIAD_INLINE int info() const { return lu_.report({}, 0, false); }
  [[nodiscard]] MYRIAD_INLINE S factor(int row, int col) const { return lu_.a[row][col]; }
  [[nodiscard]] MYRIAD_INLINE int pivot(int step) const { return lu_.chosen[step] + 1; }

  [[nodiscard]] MYRIAD_INLINE Determinant<S> determinant(bool logarithm) const {
    Determinant<S> found{};
    static_cast<void>(lu_.report(found.report(logarithm), 0, true));
    return found;
  }

  /// The indices are constants once the loops are unrolled, so the caller's arrays can stay in registers.
  template <int Cols, class RightSide, class Put>
  MYRIAD_INLINE void solve(RightSide b, Put put) const {
    const bool solvable = info() == 0;
    MYRIAD_UNROLL
    for (int j = 0; j < Cols; ++j) {
      S x[N];
      MYRIAD_UNROLL
      for (int i = 0; i < N; ++i) x[i] = b(i, j);
      MYRIAD_UNROLL
      for (int e = 0; e < N * N; ++e) {
        if (e % N > e / N) swap_if(lu_.chosen[e / N] == e % N, x[e / N], x[e % N]);
      }
      lu_.solve(x, false);
      MYRIAD_UNROLL
      for (int i = 0; i < N; ++i) put(i, j, solution(solvable, x[i]));
    }
  }

 private:
  ThreadLu<S, N> lu_{N};
};

/// Up to a warp eliminates in its registers. Whole warps take a larger matrix in panels.
template <class S, int N, int Size>
struct TeamStorage {
  static constexpr bool in_panels = Size > warp_size || (Size == warp_size && N > (sizeof(S) == 4 ? 32 : 24));
  static constexpr int capacity = round_up(N, 16);
  using Shape = std::conditional_t<in_panels, PanelShape<capacity, divide_up(Size, warp_size), 8, capacity>,
                                   TileShape<N, smaller(Size, warp_size), 1>>;
  static constexpr int ld = Shape::template ld<S>;

  std::conditional_t<in_panels, PanelExchange<S, Shape>, TileExchange<S, N>> exchange;
  /// The factors, with their rows unswapped.
  alignas(16) S at[ld * (in_panels ? capacity : round_up(N, 4))];
  Determinant<S> found;
  std::uint8_t row_of[N], swapped_from[N];
};

template <class S, int N, int Size, class Threads>
class LuByTeam {
  using Storage = TeamStorage<S, N, Size>;
  using Shape = typename Storage::Shape;
  using Members = Team<Threads, Shape::lanes, Shape::groups>;
  static constexpr int ld = Storage::ld;

 public:
  template <class Element>
  MYRIAD_INLINE LuByTeam(Threads threads, Storage* storage, Element element) : team_(threads), storage_(*storage) {
    team_.sync();
    eliminate(element);
    info_ = first_zero_pivot(team_, N, [&](int k) { return storage_.exchange.pivot[k]; });
  }

  [[nodiscard]] MYRIAD_INLINE int rank() const { return team_.rank(); }
  [[nodiscard]] MYRIAD_INLINE int info() const { return info_; }
  [[nodiscard]] MYRIAD_INLINE S factor(int row, int col) const { return storage_.at[storage_.row_of[row] + col * ld]; }
  [[nodiscard]] MYRIAD_INLINE int pivot(int step) const { return storage_.swapped_from[step] + 1; }

  [[nodiscard]] MYRIAD_INLINE Determinant<S> determinant(bool logarithm) const {
    write_report(
        team_, storage_.found.report(logarithm), 0, true, N, info_, [&](int k) { return storage_.exchange.pivot[k]; },
        [&](int k) { return storage_.swapped_from[k] != k; });
    team_.sync();
    const Determinant<S> found = storage_.found;
    team_.sync();
    return found;
  }

  template <int Cols, class RightSide, class Put>
  MYRIAD_INLINE void solve(RightSide b, Put put) const {
    constexpr int together = smaller(divide_up(Cols, Members::groups), larger(1, 128 / int{Shape::rows * sizeof(S)}));
    const ResidentFactors<S, Shape::rows> factors(
        team_, N, [&](int row) { return storage_.at + storage_.row_of[row]; }, ld);
    const auto substitution = tile_substitution<together == 1 ? 4 : 1>(team_, N, Op::none, factors);
    int source[Shape::rows];
    MYRIAD_UNROLL
    for (int i = 0; i < Shape::rows; ++i) source[i] = storage_.row_of[smaller(substitution.row(i), N - 1)];
    team_.sync();
    MYRIAD_UNROLL_BY(1)
    for (int first = team_.group(); first < Cols; first += together * Members::groups) {
      substitution.template solve_columns<together>(
          source, first, Cols, [&](int i, Index j) { return b(i, static_cast<int>(j)); },
          [&](int i, Index j, bool solved, S value) { put(i, static_cast<int>(j), solution(solved, value)); });
    }
    team_.sync();
  }

 private:
  template <class Element>
  MYRIAD_INLINE void eliminate(Element element) {
    const auto record = [&](const auto& order) {
      order.for_each_retired(N, [&](int row, int step, int from) {
        storage_.row_of[step] = static_cast<std::uint8_t>(row);
        storage_.swapped_from[step] = static_cast<std::uint8_t>(from);
      });
    };
    if constexpr (Storage::in_panels) {
      PanelElimination<S, Shape, Members, false> panels(team_, storage_.exchange, storage_.at, N);
      MYRIAD_UNROLL_BY(8)
      for (int e = team_.rank(); e < N * N; e += Size) storage_.at[e % N + e / N * ld] = element(e % N, e / N);
      team_.sync();
      panels.run(0, N);
      panels.report(record);
    } else {
      TileElimination<S, Shape, Members> tile(team_, storage_.exchange, N);
      MYRIAD_UNROLL
      for (int e = 0; e < Shape::rows * N; ++e) {
        S& own = tile.a[e % Shape::rows][e / Shape::rows] = S{};
        if (const int row = tile.order.row(e % Shape::rows); row < N) own = element(row, e / Shape::rows);
      }
      tile.factor(0, N,
                  [&](int i, int k, Emitted<S> emitted) { storage_.at[tile.order.row(i) + k * ld] = emitted.factor; });
      record(tile.order);
      team_.sync();
    }
  }

  Members team_;
  Storage& storage_;
  int info_;
};

}  // namespace myriad::detail
