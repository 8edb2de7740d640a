// Flat arrays: pivots, info, determinants.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "config.hpp"
#include "context.hpp"
#include "element.hpp"
#include "transfer.hpp"

namespace myriad {
namespace detail {

/// Selects the constructors that leave memory unwritten, for results about to be computed.
struct Uninitialized {};

inline void check_range(const char* call, const char* what, Index first, Index count, Index available) {
  if (first < 0 || count < 0 || count > available - first) {
    fail(call, ": ", count, " ", what, " from index ", first, " do not lie within the ", available, " there are");
  }
}

}  // namespace detail

template <class T>
class Array;

/// Contiguous elements in anyone's memory.
template <class T>
class ArrayView {
  template <class U>
  using IfViewable = std::enable_if_t<detail::is_viewable_as<U, T>, int>;

 public:
  ArrayView() = default;

  template <class U, IfViewable<U> = 0>
  ArrayView(U* data, Index size) : data_(reinterpret_cast<T*>(data)), size_(size) {
    if (detail::byte_count("ArrayView", {size}, sizeof(T)) != 0 && data == nullptr) {
      detail::fail("ArrayView: the pointer to ", size, " elements is null");
    }
  }

  template <class U, IfViewable<U> = 0>
  ArrayView(const ArrayView<U>& other) : ArrayView(other.data(), other.size(), other.home()) {}
  template <class U, IfViewable<U> = 0>
  ArrayView(Array<U>& owner) : ArrayView(owner.data(), owner.size(), &owner.context().state()) {}
  template <class U, IfViewable<const U> = 0>
  ArrayView(const Array<U>& owner) : ArrayView(owner.data(), owner.size(), &owner.context().state()) {}
  template <class U>
  ArrayView(const Array<U>&& temporary) = delete;

  [[nodiscard]] T* data() const noexcept { return data_; }
  [[nodiscard]] Index size() const noexcept { return size_; }

  [[nodiscard]] ArrayView slice(Index first, Index count) const {
    detail::check_range("slice", "elements", first, count, size_);
    return {data_ + first, count, home_};
  }

  /// For the library's own use: `home` is the owner's context, or null for foreign memory.
  template <class U>
  ArrayView(U* data, Index size, const detail::ContextState* home)
      : data_(reinterpret_cast<T*>(data)), size_(size), home_(home) {}
  [[nodiscard]] const detail::ContextState* home() const noexcept { return home_; }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
  const detail::ContextState* home_ = nullptr;
};

template <class T>
ArrayView(T*, Index) -> ArrayView<T>;

/// Owns contiguous elements in a context's memory. Move-only; `clone` copies.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>, "myriad: an Array's elements must be trivially copyable");

 public:
  using value_type = T;

  /// Zero-filled.
  Array(const Context& context, Index size) : Array(context, size, detail::Uninitialized{}) {
    detail::set_bytes(context_, data_, 0, bytes_);
  }

  Array(const Context& context, Index size, detail::Uninitialized)
      : context_(context),
        bytes_(detail::byte_count("Array", {size}, sizeof(T))),
        data_(static_cast<T*>(context.state().memory.allocate(bytes_))) {}

  Array(Array&& other) noexcept
      : context_(other.context_), bytes_(std::exchange(other.bytes_, 0)), data_(std::exchange(other.data_, nullptr)) {}

  Array& operator=(Array&& other) noexcept {
    Array taken(std::move(other));
    std::swap(context_, taken.context_);
    std::swap(data_, taken.data_);
    std::swap(bytes_, taken.bytes_);
    return *this;
  }

  ~Array() { context_.state().memory.deallocate(data_, bytes_); }

  [[nodiscard]] const Context& context() const noexcept { return context_; }
  [[nodiscard]] Index size() const noexcept { return static_cast<Index>(bytes_ / sizeof(T)); }
  [[nodiscard]] T* data() noexcept { return data_; }
  [[nodiscard]] const T* data() const noexcept { return data_; }

  [[nodiscard]] ArrayView<T> slice(Index first, Index count) & { return ArrayView<T>(*this).slice(first, count); }
  [[nodiscard]] ArrayView<const T> slice(Index first, Index count) const& {
    return ArrayView<const T>(*this).slice(first, count);
  }
  void slice(Index, Index) const&& = delete;

  [[nodiscard]] Array clone() const {
    Array copy(context_, size(), detail::Uninitialized{});
    detail::copy_bytes(context_, copy.data_, data_, bytes_);
    return copy;
  }

  /// From any contiguous host range of exactly `size()` elements. Waits.
  template <class Range = std::initializer_list<T>>
  void copy_from(const Range& values) {
    const auto* from = detail::checked_host_data<T>("copy_from", values, size());
    detail::copy_bytes_and_wait(context_, "copy_from", data_, from, bytes_);
  }

  /// Into any contiguous host range of exactly `size()` elements. Waits.
  template <class Range>
  void copy_to(Range&& values) const {
    auto* to = detail::checked_host_data<T>("copy_to", values, size());
    detail::copy_bytes_and_wait(context_, "copying to the host", to, data_, bytes_);
  }

  /// Waits.
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(static_cast<std::size_t>(size()));
    copy_to(values);
    return values;
  }

 private:
  Context context_;
  std::size_t bytes_;
  T* data_;
};

}  // namespace myriad
