// Batches whose matrices differ in size: their sizes, a view and an owner.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/array.hpp"
#include "core/partial_jobs.hpp"
#include "core/view.hpp"

namespace myriad {

/// The n of each matrix of a batch, and the tables that kernels need for them. Copies share those, so make them once.
class MixedSizes {
 public:
  /// From any host range of integers. Waits.
  template <class Range = std::initializer_list<int>>
  MixedSizes(const Context& context, const Range& sizes) {
    static_assert(std::is_integral_v<std::decay_t<decltype(*std::begin(sizes))>>, "myriad: sizes must be integers");
    context.refuse_capture("MixedSizes");
    std::vector<MixedPlace> places;
    MixedPlace next{};
    for (const auto size : sizes) {
      const auto n = static_cast<Index>(size);
      if (n < 0 || n > largest)
        detail::fail("MixedSizes: size ", next.index, " is ", size, ", expected 0 to ", largest);
      next.n = static_cast<int>(n);
      places.push_back(next);
      next = {next.index + 1, next.first_row + n, next.first_element + n * n, 0};
      detail::byte_count("MixedSizes", {next.first_element}, 64);
    }
    auto made = std::make_shared<Tables>(Tables{places, next, {}, {context, next.index, detail::Uninitialized{}}});
    // The host's threads take equal runs of the table, and share the work best in the order given.
    if (context.is_gpu()) std::stable_sort(places.begin(), places.end(), [](auto& a, auto& b) { return a.n < b.n; });
    Index position = 0;
    for (const MixedPlace& place : places) {
      if (made->groups.empty() || made->groups.back().n != place.n) made->groups.push_back({place.n, position, 0});
      ++made->groups.back().count;
      ++position;
    }
    made->table.copy_from(places);
    tables_ = std::move(made);
  }

  // Moves copy, so that no sizes are ever empty.
  MixedSizes(const MixedSizes&) = default;
  MixedSizes& operator=(const MixedSizes&) = default;

  [[nodiscard]] const Context& context() const noexcept { return tables_->table.context(); }
  [[nodiscard]] Index batch() const noexcept { return tables_->end.index; }
  /// The sum of n: the length of a list of pivots, or of one right-hand side for each matrix.
  [[nodiscard]] Index total_rows() const noexcept { return tables_->end.first_row; }
  /// The sum of n * n.
  [[nodiscard]] Index total_elements() const noexcept { return tables_->end.first_element; }

  [[nodiscard]] MixedPlace place(Index index) const {
    detail::check_range("place", "matrices", index, 1, batch());
    return tables_->places[detail::to_size(index)];
  }

  /// The place of every matrix, in the context's memory and in no promised order: for your own kernels.
  [[nodiscard]] ArrayView<const MixedPlace> places() const { return tables_->table; }

  /// For the library's own use.
  [[nodiscard]] const std::vector<detail::SizeGroup>& groups() const noexcept { return tables_->groups; }

  /// The index of the first matrix whose size differs, if any does, in a batch of the same length.
  [[nodiscard]] std::optional<Index> first_difference(const MixedSizes& other) const {
    for (Index index = 0; tables_ != other.tables_ && index < batch(); ++index) {
      if (place(index).n != other.place(index).n) return index;
    }
    return std::nullopt;
  }

 private:
  static constexpr int largest = 1 << 28;

  struct Tables {
    std::vector<MixedPlace> places;
    MixedPlace end;
    std::vector<detail::SizeGroup> groups;
    Array<MixedPlace> table;
  };

  std::shared_ptr<const Tables> tables_;
};

namespace detail {

inline Index mixed_elements(const MixedSizes& sizes, std::optional<Index> cols) {
  if (!cols) return sizes.total_elements();
  check_extents("a mixed batch", {sizes.total_rows(), 1, *cols}, 64);
  return sizes.total_rows() * *cols;
}

}  // namespace detail

/// Column-major matrices of n x n, or with `cols` of n x `cols`, packed one after another in anyone's memory.
template <class T>
class MixedView {
  static_assert(detail::require_element_type<T>());

 public:
  using value_type = detail::Element<T>;

  template <class U, std::enable_if_t<detail::is_viewable_as<U, T>, int> = 0>
  MixedView(const MixedSizes& sizes, U* data, std::optional<Index> cols = {})
      : MixedView(sizes, ArrayView<T>(data, detail::mixed_elements(sizes, cols)), cols) {}

  MixedView(const MixedSizes& sizes, ArrayView<T> elements, std::optional<Index> cols = {})
      : sizes_(sizes), elements_(elements), cols_(cols) {
    if (const Index expected = detail::mixed_elements(sizes, cols); elements.size() != expected) {
      detail::fail("MixedView: the array has ", elements.size(), " elements, expected ", expected);
    }
  }

  [[nodiscard]] const MixedSizes& sizes() const noexcept { return sizes_; }
  [[nodiscard]] const Context& context() const noexcept { return sizes_.context(); }
  [[nodiscard]] Index batch() const noexcept { return sizes_.batch(); }
  /// Empty for square matrices.
  [[nodiscard]] std::optional<Index> cols() const noexcept { return cols_; }
  [[nodiscard]] ArrayView<T> elements() const noexcept { return elements_; }
  [[nodiscard]] MixedView view() const noexcept { return *this; }

  /// A batch of one.
  [[nodiscard]] BatchedView<T> matrix(Index index) const {
    const MixedPlace place = sizes_.place(index);
    detail::Geometry one = BatchedView<T>(elements_.data() + (cols_ ? place.first_row * *cols_ : place.first_element),
                                          1, place.n, cols_.value_or(place.n))
                               .geometry();
    one.home = elements_.home();
    return BatchedView<T>(one);
  }

 private:
  MixedSizes sizes_;
  ArrayView<T> elements_;
  std::optional<Index> cols_;
};

template <class T, class... Cols>
MixedView(const MixedSizes&, T*, Cols...) -> MixedView<T>;

/// Owns what a `MixedView` describes, in the context of its sizes. Move-only; `clone` copies.
template <class T>
class MixedBatch {
  static_assert(detail::require_element_type<T>());

 public:
  using value_type = T;

  /// Zero-filled.
  explicit MixedBatch(const MixedSizes& sizes, std::optional<Index> cols = {})
      : MixedBatch(sizes, cols, {sizes.context(), detail::mixed_elements(sizes, cols)}) {}

  MixedBatch(const MixedSizes& sizes, std::optional<Index> cols, detail::Uninitialized raw)
      : MixedBatch(sizes, cols, {sizes.context(), detail::mixed_elements(sizes, cols), raw}) {}

  [[nodiscard]] const MixedSizes& sizes() const noexcept { return sizes_; }
  [[nodiscard]] const Context& context() const noexcept { return sizes_.context(); }
  [[nodiscard]] Index batch() const noexcept { return sizes_.batch(); }
  [[nodiscard]] std::optional<Index> cols() const noexcept { return cols_; }
  /// The elements in the whole batch.
  [[nodiscard]] Index size() const noexcept { return elements_.size(); }
  [[nodiscard]] T* data() noexcept { return elements_.data(); }
  [[nodiscard]] const T* data() const noexcept { return elements_.data(); }

  [[nodiscard]] MixedView<T> view() & { return {sizes_, elements_, cols_}; }
  [[nodiscard]] MixedView<const T> view() const& { return {sizes_, elements_, cols_}; }
  [[nodiscard]] BatchedView<T> matrix(Index index) & { return view().matrix(index); }
  [[nodiscard]] BatchedView<const T> matrix(Index index) const& { return view().matrix(index); }

  // A view of a temporary would dangle.
  void view() const&& = delete;
  void matrix(Index) const&& = delete;

  [[nodiscard]] MixedBatch clone() const { return {sizes_, cols_, elements_.clone()}; }

  /// From any contiguous host range of exactly `size()` elements. Waits.
  template <class Range = std::initializer_list<T>>
  void copy_from(const Range& values) {
    elements_.copy_from(values);
  }

  /// Into any contiguous host range of exactly `size()` elements. Waits.
  template <class Range>
  void copy_to(Range&& values) const {
    elements_.copy_to(std::forward<Range>(values));
  }

  /// Waits.
  [[nodiscard]] std::vector<T> to_host() const { return elements_.to_host(); }

 private:
  MixedBatch(const MixedSizes& sizes, std::optional<Index> cols, Array<T> elements)
      : sizes_(sizes), cols_(cols), elements_(std::move(elements)) {}

  MixedSizes sizes_;
  std::optional<Index> cols_;
  Array<T> elements_;
};

}  // namespace myriad
