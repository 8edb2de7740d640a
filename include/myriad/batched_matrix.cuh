// BatchedMatrix: owns a batch of matrices.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "copy.cuh"
#include "core/array.hpp"
#include "core/view.hpp"

namespace myriad {
namespace detail {

/// Lives on the heap, so that slices stay valid when their owner moves.
template <class T>
class MatrixStorage {
 public:
  MatrixStorage(const Context& context, Extents extents)
      : extents_(extents), elements_(context, checked_size(extents), Uninitialized{}) {}

  [[nodiscard]] const Context& context() const { return elements_.context(); }

  [[nodiscard]] Geometry geometry() const { return Geometry::packed(extents_, elements_.data(), context().state()); }

  /// Made on first use, so that those who never ask do not pay.
  [[nodiscard]] CudaElement<T>** pointers() const {
    using S = Scalar<T>;
    const std::scoped_lock lock(mutex_);
    if (!pointers_) {
      Array<CudaElement<T>*> made(context(), extents_.batch, Uninitialized{});
      void* const room = static_cast<void*>(made.data());
      run_native(context(),
                 PointerJob<S>{each_of(extents_.batch, static_cast<const S**>(room)), to_operand<const S>(geometry())});
      pointers_ = std::move(made);
    }
    return pointers_->data();
  }

 private:
  static Index checked_size(Extents extents) {
    check_extents("BatchedMatrix", extents, sizeof(T));
    return extents.elements();
  }

  Extents extents_;
  Array<T> elements_;
  mutable std::mutex mutex_;
  mutable std::optional<Array<CudaElement<T>*>> pointers_;
};

}  // namespace detail

/// Consecutive matrices of a BatchedMatrix: a view that also knows their context and pointer array.
/// It is valid until the owner is resized or destroyed.
template <class T>
class BatchedSlice : public BatchedView<T> {
  using Storage = detail::MatrixStorage<std::remove_const_t<T>>;

 public:
  /// For the library's own use.
  BatchedSlice(const BatchedView<T>& view, const Storage& storage, Index first)
      : BatchedView<T>(view), storage_(&storage), first_(first) {}

  [[nodiscard]] const Context& context() const { return storage_->context(); }

  [[nodiscard]] BatchedSlice slice(Index first, Index count) const {
    return {BatchedView<T>::slice(first, count), *storage_, first_ + first};
  }

  [[nodiscard]] auto pointers() const {
    using Pointers = std::conditional_t<std::is_const_v<T>, detail::CudaElement<T>* const*, detail::CudaElement<T>**>;
    return static_cast<Pointers>(storage_->pointers() + first_);
  }

  template <class Range = std::initializer_list<std::remove_const_t<T>>>
  void copy_from(const Range& values, Layout layout = Layout::column_major) const {
    copy_from_host(context(), *this, values, layout);
  }

  [[nodiscard]] auto to_host(Layout layout = Layout::column_major) const {
    return myriad::to_host(context(), *this, layout);
  }

 private:
  const Storage* storage_;
  Index first_;
};

/// `batch` column-major matrices, packed one after another in a context's memory. Move-only; `clone` copies.
/// A moved-from object is an empty batch.
template <class T>
class BatchedMatrix {
  static_assert(detail::require_element_type<T>());
  static_assert(std::is_same_v<T, detail::Element<T>> || !detail::TraitsOf<T>::supported,
                "myriad: a BatchedMatrix holds float, double or std::complex; other complex types can be viewed");
  using Storage = detail::MatrixStorage<T>;

 public:
  using value_type = T;

  /// Zero-filled.
  BatchedMatrix(const Context& context, Index batch, Index rows, Index cols)
      : BatchedMatrix(context, {batch, rows, cols}, detail::Uninitialized{}) {
    detail::set_bytes(context, data(), 0, static_cast<std::size_t>(size()) * sizeof(T));
  }

  BatchedMatrix(const Context& context, detail::Extents extents, detail::Uninitialized)
      : context_(context), storage_(std::make_unique<Storage>(context, extents)) {}

  [[nodiscard]] const Context& context() const noexcept { return context_; }
  [[nodiscard]] Index batch() const noexcept { return geometry().batch; }
  [[nodiscard]] Index rows() const noexcept { return geometry().rows; }
  [[nodiscard]] Index cols() const noexcept { return geometry().cols; }
  /// The elements in the whole batch.
  [[nodiscard]] Index size() const noexcept { return geometry().elements(); }
  [[nodiscard]] T* data() noexcept { return view().data(); }
  [[nodiscard]] const T* data() const noexcept { return view().data(); }

  /// The address of each matrix, in the context's memory and typed as cuBLAS expects. The first call allocates the
  /// array and fills it on the context's stream; it is valid until this object is resized or destroyed.
  [[nodiscard]] detail::CudaElement<T>** pointers() { return storage_ ? storage_->pointers() : nullptr; }
  [[nodiscard]] const detail::CudaElement<T>* const* pointers() const {
    return storage_ ? storage_->pointers() : nullptr;
  }

  [[nodiscard]] BatchedView<T> view() & { return BatchedView<T>(geometry()); }
  [[nodiscard]] BatchedView<const T> view() const& { return BatchedView<const T>(geometry()); }
  operator BatchedView<T>() & { return view(); }
  operator BatchedView<const T>() const& { return view(); }

  [[nodiscard]] BatchedSlice<T> slice(Index first, Index count) & {
    return {view().slice(first, count), storage(), first};
  }
  [[nodiscard]] BatchedSlice<const T> slice(Index first, Index count) const& {
    return {view().slice(first, count), storage(), first};
  }

  /// The same block of every matrix.
  [[nodiscard]] BatchedView<T> block(Index row, Index col, Index row_count, Index col_count) & {
    return view().block(row, col, row_count, col_count);
  }
  [[nodiscard]] BatchedView<const T> block(Index row, Index col, Index row_count, Index col_count) const& {
    return view().block(row, col, row_count, col_count);
  }

  // A view of a temporary would dangle.
  void view() const&& = delete;
  operator BatchedView<const T>() const&& = delete;
  void slice(Index, Index) const&& = delete;
  void block(Index, Index, Index, Index) const&& = delete;

  [[nodiscard]] BatchedMatrix clone() const {
    BatchedMatrix result(context_, geometry(), detail::Uninitialized{});
    detail::copy_bytes(context_, result.data(), data(), static_cast<std::size_t>(size()) * sizeof(T));
    return result;
  }

  /// Keeps the elements that both shapes have and zero-fills the rest. If it throws, nothing has changed.
  void resize(Index new_batch, Index new_rows, Index new_cols) {
    if (new_batch == batch() && new_rows == rows() && new_cols == cols()) return;
    BatchedMatrix resized(context_, new_batch, new_rows, new_cols);
    const auto shared_part = [&](BatchedView<T> whole) {
      return whole.slice(0, detail::smaller(batch(), new_batch))
          .block(0, 0, detail::smaller(rows(), new_rows), detail::smaller(cols(), new_cols));
    };
    copy(context_, shared_part(view()), shared_part(resized.view()));
    *this = std::move(resized);
  }

  void resize(Index new_batch) { resize(new_batch, rows(), cols()); }

  void fill(detail::Number<T> value) { myriad::fill(context_, *this, value); }
  void set_identity() { myriad::set_identity(context_, *this); }

  /// From any contiguous host range of exactly `size()` elements. Waits.
  template <class Range = std::initializer_list<T>>
  void copy_from(const Range& values, Layout layout = Layout::column_major) {
    copy_from_host(context_, *this, values, layout);
  }

  /// Into any contiguous host range of exactly `size()` elements. Waits.
  template <class Range>
  void copy_to(Range&& values, Layout layout = Layout::column_major) const {
    copy_to_host(context_, *this, std::forward<Range>(values), layout);
  }

  /// Waits.
  [[nodiscard]] std::vector<T> to_host(Layout layout = Layout::column_major) const {
    return myriad::to_host(context_, *this, layout);
  }

  void swap(BatchedMatrix& other) noexcept { std::swap(*this, other); }
  friend void swap(BatchedMatrix& a, BatchedMatrix& b) noexcept { a.swap(b); }

 private:
  [[nodiscard]] detail::Geometry geometry() const noexcept {
    return storage_ ? storage_->geometry() : detail::Geometry{};
  }

  [[nodiscard]] const Storage& storage() const {
    if (!storage_) detail::fail("slice: this BatchedMatrix has been moved from");
    return *storage_;
  }

  Context context_;
  std::unique_ptr<Storage> storage_;
};

}  // namespace myriad
