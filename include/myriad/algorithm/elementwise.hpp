// The jobs that treat each element on its own.
#pragma once

#include <type_traits>

#include "../core/cholesky_jobs.hpp"
#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "../core/partial_jobs.hpp"
#include "arithmetic.hpp"

namespace myriad::detail {

/// What such a job writes. Each kind adds `value(index, row, col)`.
template <class T>
struct ElementwiseJob {
  using Value = T;
  Index batch;
  int rows, cols;
  Batch<T> to;
  Mask mask{};

  /// Whether its input lies the other way round in memory.
  [[nodiscard]] static bool reads_across() { return false; }

  MYRIAD_INLINE void put(Index index, int row, int col, T value) const { to[index](row, col) = value; }
};

template <class Job, class = void>
inline constexpr bool is_elementwise = false;
template <class Job>
inline constexpr bool is_elementwise<Job, std::void_t<typename Job::Value>> = true;

template <class T>
ElementwiseJob<T> each_of(Index count, T* values, Mask mask = {}) {
  return {count, 1, 1, Batch<T>::packed(values, 1, 1), mask};
}

template <class From, class To>
struct ConvertJob : ElementwiseJob<To> {
  Batch<const From> from;
  bool conjugate = false;

  [[nodiscard]] bool reads_across() const { return from.row_major != this->to.row_major; }

  [[nodiscard]] MYRIAD_INLINE To value(Index index, int row, int col) const {
    const From element = conjugate_if(conjugate, from[index](row, col));
    if constexpr (std::is_same_v<From, To>) {
      return element;
    } else if constexpr (is_complex<From> == is_complex<To>) {
      return narrow<To>(widen(element));
    } else {
      return from_real<To>(narrow<Real<To>>(widen(element)));
    }
  }
};

template <class S>
using CopyJob = ConvertJob<S, S>;

template <class S>
struct FillJob : ElementwiseJob<S> {
  S diagonal, elsewhere;

  [[nodiscard]] MYRIAD_INLINE S value(Index, int row, int col) const { return select(row == col, diagonal, elsewhere); }
};

/// Copies the lower triangle or trapezoid, and reads nothing else.
template <class S>
struct TriangleJob : ElementwiseJob<S> {
  Batch<const S> from;
  Rest rest;

  [[nodiscard]] bool reads_across() const { return from.row_major != this->to.row_major || rest == Rest::mirrored; }

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    const S* const element = &from[index](larger(row, col), smaller(row, col));
    return conjugate_if(row < col && rest == Rest::mirrored, load_if(row >= col || rest == Rest::mirrored, element));
  }

  MYRIAD_INLINE void put(Index index, int row, int col, S value) const {
    if (row >= col || rest != Rest::kept) this->to[index](row, col) = value;
  }
};

/// The same from the negated conjugate of a Hermitian matrix.
template <class S>
struct NegatedMirrorJob : TriangleJob<S> {
  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    const S element = negate(conjugate_if(true, TriangleJob<S>::value(index, row, col)));
    return unsigned_zeros(select(row == col, from_real<S>(real_part(element)), element));
  }
};

/// Makes the Cholesky factors of another library NaN from the column that its info names.
template <class S>
struct FailedColumnsJob : ElementwiseJob<S> {
  const int* info;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int, int col) const {
    return select(info[index] > 0 && col + 1 >= info[index], not_a_number<S>(), S{});
  }

  MYRIAD_INLINE void put(Index index, int row, int col, S value) const {
    if (!is_zero(value)) this->to[index](row, col) = value;
  }
};

/// Lists the address of each matrix.
template <class S>
struct PointerJob : ElementwiseJob<const S*> {
  Batch<const S> matrices;

  [[nodiscard]] MYRIAD_INLINE const S* value(Index index, int, int) const { return matrices.origin(index); }
};

/// alpha a + beta b.
template <class S>
struct SumJob : ElementwiseJob<S> {
  struct Term {
    PerMatrix<S> factor;
    Batch<const S> matrices;
    bool conjugate;

    /// As in the BLAS, a factor of zero hides what the matrix holds.
    [[nodiscard]] MYRIAD_INLINE S added_to(S sum, Index index, int row, int col) const {
      const S scale = factor[index];
      return multiply_add(scale, conjugate_if(conjugate, load_if(!is_zero(scale), &matrices[index](row, col))), sum);
    }
  };
  Term a, b;

  [[nodiscard]] bool reads_across() const {
    return a.matrices.row_major != this->to.row_major || b.matrices.row_major != this->to.row_major;
  }

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    return b.added_to(a.added_to(S{}, index, row, col), index, row, col);
  }
};

/// Adds alpha x y, for a column x and a row y.
template <class S>
struct RankOneJob : ElementwiseJob<S> {
  S alpha;
  Batch<const S> x, y;
  bool conjugate_y;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    const S scaled = multiply(alpha, conjugate_if(conjugate_y, y[index](0, col)));
    return multiply_add(x[index](row, 0), scaled, this->to[index](row, col));
  }
};

/// An element of alpha a + beta I.
template <class S>
MYRIAD_INLINE S shifted(S alpha, S element, S beta, bool on_diagonal) {
  return multiply_add(alpha, element, select(on_diagonal, beta, S{}));
}

template <class S>
struct ShiftJob : ElementwiseJob<S> {
  PerMatrix<S> alpha, beta;
  Batch<const S> a;

  [[nodiscard]] MYRIAD_INLINE S value(Index index, int row, int col) const {
    return shifted(alpha[index], a[index](row, col), beta[index], row == col);
  }
};

}  // namespace myriad::detail
