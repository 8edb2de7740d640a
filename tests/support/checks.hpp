// What most test files include.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "batches.hpp"
#include "catch.hpp"
#include "myriad/detail/compiled.hpp"
#include "myriad/gpu/tuning.hpp"
#include "path.hpp"
#include "reference.hpp"

namespace test {

using myriad::Array;
using myriad::BatchedMatrix;
using myriad::BatchedView;
using myriad::Index;
using myriad::Layout;
using myriad::Op;

template <class T>
BatchedMatrix<T> upload(const Matrices& matrices) {
  return upload<T>(context(), matrices);
}

template <class T>
Array<T> upload_array(const std::vector<T>& values) {
  Array<T> array(context(), static_cast<Index>(values.size()));
  array.copy_from(values);
  return array;
}

template <class T>
auto operand(BatchedMatrix<T>& owner) {
  return myriad::detail::to_operand<myriad::detail::Scalar<T>>(owner.view().geometry());
}

/// Accepts runs of matrices and single ones, and rejects whole warps of them.
inline std::vector<int> ragged_mask(int batch) {
  std::vector<int> mask(static_cast<std::size_t>(batch));
  for (int i = 0; i < batch; ++i) mask[static_cast<std::size_t>(i)] = i % 7 % 3 != 1 && i / 32 != 1 ? i - 100 : 0;
  return mask;
}

/// Sizes past this are slow to check, and thresholds only for myriad's kernels on a GPU.
inline constexpr int largest_quick_size = 257;

/// Both sides of every size at which the choice of kernel changes.
template <class T>
std::set<int> threshold_sizes(bool slow_ones_too = true) {
  using Tuning = myriad::detail::gpu::Tuning<myriad::detail::Scalar<T>>;
  const bool all = slow_ones_too && is_real_gpu() && !is_vendor();
  std::set<int> sizes{1, 145};
  const auto add = [&](const auto& table) {
    for (const auto& row : table) {
      if (all || row.capacity < largest_quick_size) sizes.insert({row.capacity, row.capacity + 1});
    }
  };
  add(Tuning::alone);
  add(Tuning::factor);
  add(Tuning::invert);
  add(Tuning::staged);
  add(Tuning::streaming);
  add(Tuning::strips);
  return sizes;
}

/// Those of them that a path has time for: on the slow ones, a kernel for large matrices gets only its first size.
template <class T>
std::set<int> affordable_sizes() {
  const std::set<int> all = threshold_sizes<T>();
  std::set<int> sizes;
  for (const int n : all) {
    if (!is_slow() || n <= 64 || all.contains(n - 1)) sizes.insert(n);
  }
  return sizes;
}

/// The first size of each kernel.
template <class T>
std::set<int> first_sizes() {
  const std::set<int> all = threshold_sizes<T>(false);
  std::set<int> sizes;
  for (const int n : all) {
    if (n == 1 || all.contains(n - 1)) sizes.insert(n);
  }
  return sizes;
}

/// One size for each kind of team: a thread, part of a warp, a warp, a block, and a block with workspace.
inline constexpr int size_classes[] = {3, 7, 13, 31, 70, 130};

/// A small matrix that needs pivoting: det -6, pivots (3, 3, 3), and it takes (1, 2, 3) to (7, 3, 8).
inline Dense small_matrix() { return {{0, 2, 1}, {1, 1, 0}, {2, 0, 2}}; }

/// Whether two matrices agree to a few roundings of `T`.
template <class T>
bool is_close(const Dense& actual, const Dense& expected) {
  return (actual - expected).norm() <= ratio_limit * eps<T> * expected.norm();
}

template <class T>
bool is_close(T actual, Value expected) {
  return is_close<T>(Dense(1, 1, Value(actual)), Dense(1, 1, expected));
}

/// The message of the `Exception` that `action` throws.
template <class Exception = myriad::InvalidArgument, class Action>
std::string thrown_by(Action action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline bool contains(const std::string& text, const std::string& part) {
  return !std::ranges::search(text, part).empty();
}

}  // namespace test

#define CHECK_REFUSED(call, message) CHECK(thrown_by([&] { static_cast<void>(call); }) == "myriad: " message)
