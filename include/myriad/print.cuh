// Printing with operator<<, in the stream's number format. It waits, and fetches only what it shows.
#pragma once

#include <cstddef>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "batched_matrix.cuh"
#include "core/array.hpp"

namespace myriad {
namespace detail {

/// Calls `show(index)` for `count` items, or for `edge` at each end and `skip(how many)` between them.
template <class Show, class Skip>
void abridge(Index count, Index edge, Show show, Skip skip) {
  const bool all = count <= 2 * edge + 1;
  for (Index index = 0; index < (all ? count : edge); ++index) show(index);
  if (all) return;
  skip(count - 2 * edge);
  for (Index index = count - edge; index < count; ++index) show(index);
}

template <class T>
void print_rows(std::ostream& out, const std::vector<T>& row_major, std::size_t cols) {
  std::vector<std::string> cells;
  std::size_t width = 0;
  for (const T& value : row_major) {
    std::ostringstream cell;
    cell.copyfmt(out);
    cell << value;
    width = larger(width, cells.emplace_back(cell.str()).size());
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    out << std::string(2 + width - cells[i].size(), ' ') << cells[i] << ((i + 1) % cols == 0 ? "\n" : "");
  }
}

}  // namespace detail

template <class Matrices, detail::IfMatrices<Matrices> = 0>
std::ostream& print(std::ostream& out, const Context& context, const Matrices& matrices) {
  const auto view = matrices.view();
  out << "batch of " << view.batch() << ", each " << view.rows() << " x " << view.cols() << '\n';
  detail::abridge(
      view.batch(), 2,
      [&](Index index) {
        out << '[' << index << "]\n";
        detail::print_rows(out, to_host(context, view.slice(index, 1), Layout::row_major),
                           static_cast<std::size_t>(view.cols()));
      },
      [&](Index skipped) { out << "... " << skipped << " more ...\n"; });
  return out;
}

template <class T>
std::ostream& operator<<(std::ostream& out, const BatchedMatrix<T>& matrices) {
  return print(out, matrices.context(), matrices);
}

template <class T>
std::ostream& operator<<(std::ostream& out, const BatchedSlice<T>& matrices) {
  return print(out, matrices.context(), matrices);
}

template <class T>
std::ostream& operator<<(std::ostream& out, const Array<T>& array) {
  out << '[';
  detail::abridge(
      array.size(), 8,
      [&](Index index) {
        T value{};
        detail::copy_bytes_and_wait(array.context(), "printing", &value, array.data() + index, sizeof(T));
        out << (index == 0 ? "" : ", ") << value;
      },
      [&](Index skipped) { out << ", ... " << skipped << " more ..."; });
  return out << ']';
}

}  // namespace myriad
