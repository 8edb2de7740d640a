// BatchedView: matrices in anyone's memory.
#pragma once

#include <cstddef>
#include <limits>
#include <type_traits>

#include "array.hpp"
#include "config.hpp"
#include "element.hpp"
#include "error.hpp"

namespace myriad {
namespace detail {

struct Extents {
  Index batch = 0;
  Index rows = 0;
  Index cols = 0;

  [[nodiscard]] bool empty() const { return batch == 0 || rows == 0 || cols == 0; }
  [[nodiscard]] Index elements() const { return batch * rows * cols; }
  [[nodiscard]] Extents oriented(Op op) const { return op == Op::none ? *this : Extents{batch, cols, rows}; }
};

inline void check_extents(const char* call, Extents extents, std::size_t element_bytes) {
  byte_count(call, {extents.batch, extents.rows, extents.cols}, element_bytes);
  constexpr Index limit = std::numeric_limits<int>::max();
  if (extents.rows > limit || extents.cols > limit) {
    fail(call, ": a matrix of ", extents.rows, " x ", extents.cols, " exceeds the limit of ", limit, " a side");
  }
}

/// A view without its element type. Distances are in elements.
struct Geometry : Extents {
  /// The first matrix, or with `indirect` an array of pointers to the matrices.
  const void* address = nullptr;
  bool indirect = false;
  Layout layout = Layout::column_major;
  /// From `address`, or from each pointer, to element (0, 0).
  Index offset = 0;
  Index ld = 0;
  Index stride = 0;
  /// The owner's context, or null for foreign memory.
  const ContextState* home = nullptr;

  /// The length of a contiguous line: a column, or in row-major storage a row.
  [[nodiscard]] Index line_length() const { return layout == Layout::column_major ? rows : cols; }
  [[nodiscard]] Index line_count() const { return layout == Layout::column_major ? cols : rows; }
  [[nodiscard]] Index row_step() const { return layout == Layout::column_major ? 1 : ld; }
  [[nodiscard]] Index col_step() const { return layout == Layout::column_major ? ld : 1; }

  /// Whether the elements have no gaps between them.
  [[nodiscard]] bool is_contiguous() const {
    return !indirect && (line_count() == 1 || ld == line_length()) && (batch == 1 || stride == rows * cols);
  }

  [[nodiscard]] Geometry slice(Index first, Index count) const {
    check_range("slice", "matrices", first, count, batch);
    Geometry part = *this;
    part.batch = count;
    if (part.empty()) return part;
    if (indirect) part.address = static_cast<const void*>(static_cast<const void* const*>(address) + first);
    part.offset += first * stride;
    return part;
  }

  /// Column-major matrices that an owner holds.
  static Geometry packed(Extents extents, const void* address, const ContextState& home) {
    return {extents, address, false, Layout::column_major, 0, extents.rows, extents.rows * extents.cols, &home};
  }

  void validate(std::size_t element_bytes, const char* call = "BatchedView", const char* name = "the matrices") const {
    check_extents(call, *this, element_bytes);
    if (ld < line_length())
      fail(call, ": the leading dimension of ", name, " is ", ld, ", expected at least ", line_length());
    if (stride < 0) fail(call, ": the batch stride of ", name, " is ", stride, ", expected at least 0");
    if (empty()) return;
    if (address == nullptr) fail(call, ": the pointer to ", name, " is null, for a batch of ", batch);
    // With room to spare, so that sums of spans cannot overflow either.
    byte_count(call, {line_count(), ld}, 4 * element_bytes);
    byte_count(call, {batch, stride}, 4 * element_bytes);
  }
};

}  // namespace detail

/// A batch of equally shaped matrices that someone else owns. `BatchedView<const T>` only reads.
template <class T>
class BatchedView {
  static_assert(detail::require_element_type<T>());

  template <class U>
  using IfViewable = std::enable_if_t<detail::is_viewable_as<U, T>, int>;

 public:
  using value_type = detail::Element<T>;

  BatchedView() = default;

  /// Matrices packed one after another.
  template <class U, IfViewable<U> = 0>
  BatchedView(U* data, Index batch, Index rows, Index cols, Layout layout = Layout::column_major)
      : BatchedView(data, batch, rows, cols, packed_ld(rows, cols, layout), packed_stride(batch, rows, cols), layout) {}

  /// Matrices `stride` elements apart, whose columns (rows, if row-major) are `ld` elements apart.
  template <class U, IfViewable<U> = 0>
  BatchedView(U* data, Index batch, Index rows, Index cols, Index ld, Index stride,
              Layout layout = Layout::column_major)
      : geometry_{{batch, rows, cols}, data, false, layout, 0, ld, stride} {
    geometry_.validate(sizeof(T));
  }

  /// Matrices found through an array of pointers, which lies in the same memory space as they do.
  template <class U, IfViewable<U> = 0>
  BatchedView(U* const* pointers, Index batch, Index rows, Index cols, Layout layout = Layout::column_major)
      : BatchedView(pointers, batch, rows, cols, packed_ld(rows, cols, layout), layout) {}

  template <class U, IfViewable<U> = 0>
  BatchedView(U* const* pointers, Index batch, Index rows, Index cols, Index ld, Layout layout = Layout::column_major)
      : geometry_{{batch, rows, cols}, static_cast<const void*>(pointers), true, layout, 0, ld, 0} {
    geometry_.validate(sizeof(T));
  }

  template <class U, IfViewable<U> = 0>
  BatchedView(const BatchedView<U>& other) : geometry_(other.geometry()) {}

  /// For the library's own use.
  explicit BatchedView(const detail::Geometry& geometry) : geometry_(geometry) {}

  [[nodiscard]] Index batch() const noexcept { return geometry_.batch; }
  [[nodiscard]] Index rows() const noexcept { return geometry_.rows; }
  [[nodiscard]] Index cols() const noexcept { return geometry_.cols; }
  [[nodiscard]] Index ld() const noexcept { return geometry_.ld; }
  [[nodiscard]] Index stride() const noexcept { return geometry_.stride; }
  [[nodiscard]] Layout layout() const noexcept { return geometry_.layout; }

  /// The first element of the first matrix; null for a view of a pointer array.
  [[nodiscard]] T* data() const noexcept {
    if (geometry_.indirect || geometry_.address == nullptr) return nullptr;
    return static_cast<T*>(const_cast<void*>(geometry_.address)) + geometry_.offset;
  }

  /// `count` consecutive matrices.
  [[nodiscard]] BatchedView slice(Index first, Index count) const { return BatchedView(geometry_.slice(first, count)); }

  /// The same block of every matrix.
  [[nodiscard]] BatchedView block(Index first_row, Index first_col, Index row_count, Index col_count) const {
    detail::check_range("block", "rows", first_row, row_count, rows());
    detail::check_range("block", "columns", first_col, col_count, cols());
    detail::Geometry part = geometry_;
    part.rows = row_count;
    part.cols = col_count;
    if (!part.empty()) part.offset += first_row * part.row_step() + first_col * part.col_step();
    return BatchedView(part);
  }

  [[nodiscard]] BatchedView view() const noexcept { return *this; }

  /// For the library's own use.
  [[nodiscard]] const detail::Geometry& geometry() const noexcept { return geometry_; }

 private:
  static Index packed_ld(Index rows, Index cols, Layout layout) { return layout == Layout::column_major ? rows : cols; }

  static Index packed_stride(Index batch, Index rows, Index cols) {
    detail::check_extents("BatchedView", {batch, rows, cols}, sizeof(T));
    return rows * cols;
  }

  detail::Geometry geometry_;
};

template <class T, class... Shape>
BatchedView(T*, Index, Shape...) -> BatchedView<std::remove_pointer_t<T>>;

}  // namespace myriad
