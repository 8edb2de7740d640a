// Matrices as the algorithms address them: trivially copyable, and already checked.
#pragma once

#include <type_traits>

#include "config.hpp"

namespace myriad::detail {

/// One matrix. Steps may be negative, so transposing and reversing it cost nothing.
template <class S>
struct Matrix {
  S* origin;
  Index row_step;
  Index col_step;

  MYRIAD_INLINE S& operator()(Index row, Index col) const { return origin[row * row_step + col * col_step]; }

  /// The part whose first element is (row, col).
  [[nodiscard]] MYRIAD_INLINE Matrix from(Index row, Index col) const {
    return {&(*this)(row, col), row_step, col_step};
  }
  [[nodiscard]] MYRIAD_INLINE Matrix transposed() const { return {origin, col_step, row_step}; }
  [[nodiscard]] MYRIAD_INLINE Matrix rows_reversed(Index rows) const {
    return {&(*this)(rows - 1, 0), -row_step, col_step};
  }
  [[nodiscard]] MYRIAD_INLINE Matrix reversed(Index n) const { return {&(*this)(n - 1, n - 1), -row_step, -col_step}; }
  [[nodiscard]] MYRIAD_INLINE Matrix<const S> as_const() const { return {origin, row_step, col_step}; }
};

/// Steps through memory with one addition. Counting in elements, the compiler would scale every offset anew.
template <class S>
class Cursor {
 public:
  MYRIAD_INLINE Cursor(S* first, Index step) : at_(reinterpret_cast<Byte*>(first)), step_(step * Index{sizeof(S)}) {}

  MYRIAD_INLINE S* next() {
    at_ += step_;
    return reinterpret_cast<S*>(at_ - step_);
  }

 private:
  using Byte = std::conditional_t<std::is_const_v<S>, const char, char>;

  Byte* at_;
  Index step_;
};

/// The first `count` elements of a row, padded with zeros.
template <class S, int Size, class Stored>
MYRIAD_INLINE void load_row(S (&values)[Size], Matrix<Stored> from, int count) {
  Cursor<Stored> row(from.origin, from.col_step);
  MYRIAD_UNROLL
  for (int j = 0; j < Size; ++j) {
    const S* const element = row.next();
    values[j] = S{};
    if (j < count) values[j] = *element;
  }
}

/// Unless told, the compiler takes a pointer read from memory to be perhaps to shared memory, which is slower to use.
template <class S>
MYRIAD_INLINE S* in_global_memory(S* address) {
#if defined(__CUDA_ARCH__) && defined(__NVCC__)
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// A batch of matrices, strided or behind pointers. A stride of 0 repeats one matrix.
template <class S>
struct Batch {
  S* base = nullptr;
  S* const* pointers = nullptr;
  /// Between matrices in `base`, or between entries of `pointers`.
  Index stride = 0;
  /// Added to each entry of `pointers`.
  Index offset = 0;
  Index ld = 0;
  bool row_major = false;

  static Batch packed(S* data, Index rows, Index cols) { return {data, nullptr, rows * cols, 0, rows, false}; }

  MYRIAD_INLINE explicit operator bool() const { return base != nullptr || pointers != nullptr; }

  [[nodiscard]] MYRIAD_INLINE S* origin(Index index) const {
    return in_global_memory(pointers != nullptr ? pointers[index * stride] + offset : base + index * stride);
  }

  MYRIAD_INLINE Matrix<S> operator[](Index index) const {
    return {origin(index), row_major ? ld : 1, row_major ? 1 : ld};
  }

  /// The batch without its first `count` matrices.
  [[nodiscard]] Batch skip(Index count) const {
    if (pointers != nullptr) return {base, pointers + count * stride, stride, offset, ld, row_major};
    return shifted(count * stride);
  }

  /// The matrices that start `elements` further on.
  [[nodiscard]] Batch shifted(Index elements) const {
    if (pointers != nullptr) return {base, pointers, stride, offset + elements, ld, row_major};
    return {base + elements, pointers, stride, offset, ld, row_major};
  }

  /// The parts whose first element is (row, col).
  [[nodiscard]] Batch from(Index row, Index col) const { return shifted(row_major ? row * ld + col : row + col * ld); }

  /// Operands that start together are the same: calls refuse any other overlap.
  [[nodiscard]] bool starts_with(const Batch& other) const {
    return base == other.base && pointers == other.pointers && offset == other.offset;
  }

  [[nodiscard]] Batch transposed() const { return {base, pointers, stride, offset, ld, !row_major}; }
  [[nodiscard]] Batch oriented(Op op) const { return op == Op::none ? *this : transposed(); }
  [[nodiscard]] MYRIAD_INLINE Batch<const S> as_const() const {
    return {base, pointers, stride, offset, ld, row_major};
  }

  [[nodiscard]] auto as_mutable() const {
    using Plain = std::remove_const_t<S>;
    return Batch<Plain>{const_cast<Plain*>(base), const_cast<Plain* const*>(pointers), stride, offset, ld, row_major};
  }
};

/// LAPACK's 1-based swap lists, one for each matrix. A stride of 0 repeats one list.
struct PivotLists {
  const int* base = nullptr;
  Index stride = 0;

  MYRIAD_INLINE const int* operator[](Index index) const { return base + index * stride; }
  [[nodiscard]] PivotLists skip(Index count) const { return {(*this)[count], stride}; }
};

}  // namespace myriad::detail
