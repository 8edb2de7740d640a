// Cholesky factors, solves and log-determinants inside your own kernel.
#pragma once

#include <type_traits>

#include "algorithm/staged_cholesky.hpp"
#include "core/config.hpp"
#include "core/element.hpp"
#include "detail/in_kernel.hpp"

namespace myriad {

/// The factor L of one N x N Hermitian positive definite matrix of `T`, which a team of `Size` neighbouring threads
/// shares. Teams, storage and the functions that give and take elements are those of `TeamLu`.
template <class T, int N, int Size = 1, class Threads = detail::ThreadsOfTeam<Size>>
class TeamCholesky {
  static_assert(detail::require_team<T, N, Size>());
  static_assert(Size >= 32 || N <= 32, "myriad: this N needs a larger team");

  using S = detail::Scalar<T>;
  static constexpr int capacity = detail::round_up(N, 16);
  using Shape = std::conditional_t<(Size > 32 || N > 32), detail::PanelShape<capacity, (Size + 31) / 32, 8, capacity>,
                                   detail::TileShape<N, detail::smaller(Size, 32), 1>>;
  using Members = detail::Team<Threads, Shape::lanes, Shape::groups>;
  using Held = detail::CholeskyStorage<S, Shape>;

 public:
  /// Each team needs its own, in shared memory, for as long as it uses the factor.
  using Storage = std::conditional_t<Size == 1, detail::NoExchange, Held>;

  /// Factors the matrix whose lower triangle is `element(row, col)`.
  template <class Element>
  MYRIAD_INLINE TeamCholesky([[maybe_unused]] Storage& storage, Element element, Threads threads = {})
      : team_(threads) {
    if constexpr (Size > 1) held_ = &storage;
    factor_from(element);
  }

  template <class Element>
  MYRIAD_INLINE explicit TeamCholesky(Element element) : team_(Threads{}) {
    static_assert(Size == 1, "myriad: a team of several threads needs Storage");
    factor_from(element);
  }

  // The next three are not collective.

  /// This thread's number in the team.
  [[nodiscard]] MYRIAD_INLINE int rank() const { return team_.rank(); }
  /// 0, or the size of the first leading part that is not positive definite.
  [[nodiscard]] MYRIAD_INLINE int info() const { return info_; }
  /// An element of L, which is zero above the diagonal.
  [[nodiscard]] MYRIAD_INLINE T factor(int row, int col) const {
    return detail::to_element<T>(row >= col ? held().lower(row, col) : S{});
  }

  /// Every thread gets the result.
  [[nodiscard]] MYRIAD_INLINE detail::Real<T> logdet() const {
    double found = 0;
    if constexpr (Size == 1) {
      // A loop cannot index registers.
      S diagonal[N];
      MYRIAD_UNROLL
      for (int k = 0; k < N; ++k) diagonal[k] = held().lower(k, k);
      found = detail::log_determinant(team_, N, [&](int k, int) { return diagonal[k]; });
    } else {
      found = team_.broadcast(detail::log_determinant(team_, N, held().lower), 0);
    }
    return detail::narrow<detail::Real<T>>(found);
  }

  /// Calls `put(row, value)` with the solution for `b(row)`, which it may overwrite. What the team wrote before is
  /// visible to `b`, and what `put` writes is visible to the team afterwards.
  template <class RightSide, class Put>
  MYRIAD_INLINE void solve(RightSide b, Put put) const {
    solve<1>([&](int row, int) { return b(row); }, [&](int row, int, T value) { put(row, value); });
  }

  /// The same for `Cols` right-hand sides, with `b(row, col)` and `put(row, col, value)`.
  template <int Cols, class RightSide, class Put>
  MYRIAD_INLINE void solve(RightSide b, Put put) const {
    constexpr int together = Size == 1 ? Cols : detail::smaller(detail::divide_up(Cols, Shape::groups), 4);
    team_.sync();
    body().template solve<together>(
        Cols, false, info_ == 0,
        [&](int row, Index col) { return detail::from_element<T>(b(row, static_cast<int>(col))); },
        [&](int row, int col, S value) { put(row, col, detail::to_element<T>(value)); });
    team_.sync();
  }

 private:
  [[nodiscard]] MYRIAD_INLINE Held& held() const {
    if constexpr (Size == 1) {
      return held_;
    } else {
      return *held_;
    }
  }

  [[nodiscard]] MYRIAD_INLINE detail::StagedCholesky<S, Shape, Members> body() const { return {team_, held(), N}; }

  template <class Element>
  MYRIAD_INLINE void factor_from(Element element) {
    team_.sync();
    body().fill([&](int row, int col) { return detail::from_element<T>(element(row, col)); });
    team_.sync();
    body().factor();
    info_ = detail::first_failed_root<Size == 1 ? N : 1>(team_, N, held().lower);
  }

  Members team_;
  mutable std::conditional_t<Size == 1, Held, Held*> held_{};
  int info_ = 0;
};

}  // namespace myriad
