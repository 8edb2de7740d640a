// Outputs and inputs in randomly laid out foreign memory, surrounded by values that must survive.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "checks.hpp"

namespace test {

inline int draw(Engine& engine, int lowest, int highest) {
  return std::uniform_int_distribution<int>(lowest, highest)(engine);
}

/// Matrices with a random layout, leading dimension, stride and offset, perhaps behind a shuffled pointer array.
/// The guards are NaN, so that reading one spoils a result just as writing one is noticed.
template <class T>
class GuardedMatrices {
 public:
  GuardedMatrices(const Matrices& matrices, Engine& engine)
      : batch_(static_cast<Index>(matrices.size())),
        rows_(matrices.front().rows()),
        cols_(matrices.front().cols()),
        layout_(draw(engine, 0, 1) == 0 ? Layout::column_major : Layout::row_major),
        ld_((is_row_major() ? cols_ : rows_) + padding(engine)),
        stride_(ld_ * (is_row_major() ? rows_ : cols_) + padding(engine)),
        offset_(draw(engine, 1, 9)),
        memory_(context(), offset_ + batch_ * stride_ + 9),
        order_(matrices.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    if (draw(engine, 0, 2) == 0) {
      std::ranges::shuffle(order_, engine);
      std::vector<T*> addresses;
      addresses.reserve(order_.size());
      for (const Index place : order_) addresses.push_back(memory_.data() + offset_ + place * stride_);
      pointers_.emplace(context(), batch_).copy_from(addresses);
    }
    std::vector<T> image = guards();
    for_each([&](std::size_t index, int i, int j, std::size_t at) { image[at] = rounded<T>(matrices[index](i, j)); });
    memory_.copy_from(image);
  }

  [[nodiscard]] BatchedView<T> view() {
    if (pointers_) return {pointers_->data(), batch_, rows_, cols_, ld_, layout_};
    return {memory_.data() + offset_, batch_, rows_, cols_, ld_, stride_, layout_};
  }

  /// Also checks the guards.
  [[nodiscard]] Matrices read() const {
    std::vector<T> image = memory_.to_host();
    Matrices matrices(order_.size(), Dense(rows_, cols_));
    for_each([&](std::size_t index, int i, int j, std::size_t at) {
      matrices[index](i, j) = Value(std::exchange(image[at], guard()));
    });
    CHECK(same_bits(image, guards()));
    return matrices;
  }

 private:
  /// A NaN that no computation makes.
  static T guard() {
    T value;
    std::memset(static_cast<void*>(&value), 0xFF, sizeof(T));
    return value;
  }

  static int padding(Engine& engine) { return std::max(0, draw(engine, -3, 5)); }
  [[nodiscard]] bool is_row_major() const { return layout_ == Layout::row_major; }
  [[nodiscard]] std::vector<T> guards() const {
    return std::vector<T>(static_cast<std::size_t>(memory_.size()), guard());
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t index = 0; index < order_.size(); ++index) {
      for (int j = 0; j < cols_; ++j) {
        for (int i = 0; i < rows_; ++i) {
          const Index at = offset_ + order_[index] * stride_ + (is_row_major() ? i * ld_ + j : i + j * ld_);
          visit(index, i, j, static_cast<std::size_t>(at));
        }
      }
    }
  }

  Index batch_;
  int rows_, cols_;
  Layout layout_;
  Index ld_, stride_, offset_;
  Array<T> memory_;
  std::vector<Index> order_;
  std::optional<Array<T*>> pointers_;
};

template <class T>
class GuardedArray {
 public:
  explicit GuardedArray(Index size) : memory_(context(), size + 2 * margin) {
    memory_.copy_from(std::vector<T>(static_cast<std::size_t>(memory_.size()), guard));
  }

  [[nodiscard]] myriad::ArrayView<T> view() { return {memory_.data() + margin, memory_.size() - 2 * margin}; }

  /// Also checks the guards.
  [[nodiscard]] std::vector<T> read() const {
    const std::vector<T> all = memory_.to_host();
    CHECK(std::count(all.begin(), all.begin() + margin, guard) + std::count(all.end() - margin, all.end(), guard) ==
          2 * margin);
    return {all.begin() + margin, all.end() - margin};
  }

 private:
  static constexpr Index margin = 67;
  static constexpr T guard = -77;
  Array<T> memory_;
};

}  // namespace test
