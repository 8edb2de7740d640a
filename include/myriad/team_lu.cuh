// LU factors, solves, inverses and determinants inside your own kernel.
#pragma once

#include <type_traits>

#include "algorithm/team_lu.hpp"
#include "core/config.hpp"
#include "core/element.hpp"
#include "detail/in_kernel.hpp"

namespace myriad {

/// The factors of one N x N matrix of `T`, which a team of `Size` neighbouring threads shares.
///
/// A team is one thread, on the GPU or the host; 4, 8, 16 or 32 threads, in which case the whole warp makes each call
/// together; or a whole block of whole warps. Matrices come and go through functions, which are called once for each
/// element, by any thread of the team. Results have the guarantees of the batched calls.
template <class T, int N, int Size = 1, class Threads = detail::ThreadsOfTeam<Size>>
class TeamLu {
  static_assert(detail::require_team<T, N, Size>());

  using S = detail::Scalar<T>;
  using Body = std::conditional_t<Size == 1, detail::LuByThread<S, N>, detail::LuByTeam<S, N, Size, Threads>>;

 public:
  /// Each team needs its own, in shared memory, for as long as it uses the factors.
  using Storage = std::conditional_t<Size == 1, detail::NoExchange, detail::TeamStorage<S, N, Size>>;

  struct LogDeterminant {
    T sign;
    detail::Real<T> log_abs;
  };

  /// Factors the matrix whose elements are `element(row, col)`.
  template <class Element>
  MYRIAD_INLINE TeamLu(Storage& storage, Element element, Threads threads = {}) : TeamLu(threads, &storage, element) {}

  template <class Element>
  MYRIAD_INLINE explicit TeamLu(Element element) : TeamLu(Threads{}, nullptr, element) {
    static_assert(Size == 1, "myriad: a team of several threads needs Storage");
  }

  // The next four are not collective.

  /// This thread's number in the team.
  [[nodiscard]] MYRIAD_INLINE int rank() const { return body_.rank(); }
  /// 0, or the 1-based index of the first exactly zero pivot.
  [[nodiscard]] MYRIAD_INLINE int info() const { return body_.info(); }
  /// What getrf would write: an element of L and U, and a 1-based row swap.
  [[nodiscard]] MYRIAD_INLINE T factor(int row, int col) const { return detail::to_element<T>(body_.factor(row, col)); }
  [[nodiscard]] MYRIAD_INLINE int pivot(int step) const { return body_.pivot(step); }

  /// Every thread gets the result.
  [[nodiscard]] MYRIAD_INLINE T det() const { return detail::to_element<T>(body_.determinant(false).det); }

  [[nodiscard]] MYRIAD_INLINE LogDeterminant slogdet() const {
    const detail::Determinant<S> found = body_.determinant(true);
    return {detail::to_element<T>(found.sign), found.log_abs};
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
    body_.template solve<Cols>([&](int row, int col) { return detail::from_element<T>(b(row, col)); },
                               [&](int row, int col, S value) { put(row, col, detail::to_element<T>(value)); });
  }

  /// Calls `put(row, col, value)` for each element of the inverse.
  template <class Put>
  MYRIAD_INLINE void invert(Put put) const {
    solve<N>([](int row, int col) { return detail::to_element<T>(detail::from_real<S>(row == col ? 1 : 0)); }, put);
  }

 private:
  template <class Element>
  MYRIAD_INLINE TeamLu(Threads threads, Storage* storage, Element element)
      : body_(threads, storage, [&](int row, int col) { return detail::from_element<T>(element(row, col)); }) {}

  Body body_;
};

}  // namespace myriad
