// The operands of `stream_through`: checked with their types, and then moved as bytes.
#pragma once

#include <cstddef>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../core/arguments.hpp"
#include "../core/transfer.hpp"

namespace myriad::detail {

/// An array is a batch of columns.
struct HostOperand {
  Geometry view;
  std::size_t element_bytes;
  bool is_sent, is_fetched;
  /// Every chunk has all of it.
  bool is_whole;

  [[nodiscard]] std::size_t bytes_of(Index count) const {
    return round_up<std::size_t>(to_size((is_whole ? view.batch : count) * view.rows * view.cols) * element_bytes, 256);
  }

  [[nodiscard]] Geometry part(Index first, Index count) const { return is_whole ? view : view.slice(first, count); }

  /// A part's copy, which keeps its layout and has no gaps.
  static Geometry packed_at(void* memory, Geometry part, const Context& context) {
    return {part, memory, false, part.layout, 0, part.line_length(), part.rows * part.cols, &context.state()};
  }

  /// Copies a part to or from its packed copy, and waits. Gaps are closed on the host, in `staging`.
  void move(const Context& lane, const Geometry& part, std::byte* copy, bool send,
            std::vector<std::byte>& staging) const {
    if (part.empty()) return;
    const std::size_t bytes = to_size(part.elements()) * element_bytes;
    const bool direct = part.is_contiguous();
    if (!direct) staging.resize(bytes);
    std::byte* const packed = direct ? line_of(part, 0, 0) : staging.data();
    if (!direct && send) move_lines(part, packed, send);
    copy_bytes_and_wait(lane, "stream_through", send ? copy : packed, send ? packed : copy, bytes);
    if (!direct && !send) move_lines(part, packed, send);
  }

 private:
  [[nodiscard]] std::byte* line_of(const Geometry& part, Index matrix, Index line) const {
    const void* const base = part.indirect ? static_cast<const void* const*>(part.address)[matrix] : part.address;
    return static_cast<std::byte*>(const_cast<void*>(base)) +
           to_size(part.offset + matrix * part.stride + line * part.ld) * element_bytes;
  }

  void move_lines(const Geometry& part, std::byte* packed, bool pack) const {
    const std::size_t bytes = to_size(part.line_length()) * element_bytes;
    for (Index matrix = 0; matrix < part.batch; ++matrix) {
      for (Index line = 0; line < part.line_count(); ++line, packed += bytes) {
        std::byte* const stored = line_of(part, matrix, line);
        std::memcpy(pack ? packed : stored, pack ? stored : packed, bytes);
      }
    }
  }
};

template <class View>
struct Streamed {
  using Value = std::remove_pointer_t<decltype(std::declval<View>().data())>;
  static constexpr bool is_array = std::is_same_v<View, ArrayView<Value>>;
  static constexpr bool is_writable = !std::is_const_v<Value>;

  View view;
  bool is_sent = true, is_whole = false;

  /// An array has no say in the batch.
  [[nodiscard]] Index batch() const {
    if constexpr (is_array) {
      return 1;
    } else {
      return view.batch();
    }
  }

  [[nodiscard]] HostOperand checked(ArgumentChecks& checks, const char* name, Index all) const {
    if constexpr (is_array) {
      const Index parts = is_whole ? 1 : all;
      const Index each = view.size() / larger<Index>(1, parts);
      if (each * parts != view.size()) {
        fail(checks.call(), ": ", name, " has ", view.size(), " elements, expected the same number for each of ", all,
             " matrices; or mark it whole()");
      }
      checks.array(name, view, view.size());
      const Geometry columns{{parts, each, 1}, view.data(), false, Layout::column_major, 0, each, each};
      return {columns, sizeof(Value), is_sent, is_writable, is_whole};
    } else {
      if constexpr (is_writable) {
        checks.output(name, view, {all, view.rows(), view.cols()});
      } else {
        checks.input(name, view, {all, view.rows(), view.cols()});
      }
      return {view.geometry(), sizeof(Value), is_sent, is_writable, view.batch() != all};
    }
  }

  static View view_of(const Geometry& part) {
    if constexpr (is_array) {
      return {static_cast<Value*>(const_cast<void*>(part.address)) + part.offset, part.elements(), part.home};
    } else {
      return View(part);
    }
  }
};

template <class Operand, class = int>
inline constexpr bool is_matrices = false;
template <class Operand>
inline constexpr bool is_matrices<Operand, IfMatrices<Operand>> = true;

template <class Operand, class = void>
inline constexpr bool is_marked = false;
template <class Operand>
inline constexpr bool is_marked<Operand, std::void_t<decltype(std::declval<Operand>().is_sent)>> = true;

/// Takes matrices, or any contiguous range.
template <class Operand>
auto as_streamed(Operand&& operand) {
  if constexpr (is_marked<Operand>) {
    return operand;
  } else if constexpr (is_matrices<Operand>) {
    return Streamed<decltype(operand.view())>{std::forward<Operand>(operand).view()};
  } else {
    using View = ArrayView<std::remove_pointer_t<decltype(std::data(operand))>>;
    if constexpr (std::is_convertible_v<Operand&, View>) {
      return Streamed<View>{View(std::forward<Operand>(operand))};
    } else {
      static_assert(std::is_lvalue_reference_v<Operand>, "myriad: a view of a temporary range would dangle");
      return Streamed<View>{{std::data(operand), static_cast<Index>(std::size(operand))}};
    }
  }
}

template <class... Views>
class HostOperands {
  static_assert(!(Streamed<Views>::is_array && ...), "myriad: stream_through needs an operand of matrices");
  static_assert(sizeof...(Views) <= 8, "myriad: stream_through takes at most 8 operands");

 public:
  explicit HostOperands(const Streamed<Views>&... operands) {
    static constexpr const char* names[] = {"operand 1", "operand 2", "operand 3", "operand 4",
                                            "operand 5", "operand 6", "operand 7", "operand 8"};
    const Context host = Context::host();
    ArgumentChecks checks(host, "stream_through");
    ((batch_ = broadcast_batch(batch_, operands.batch())), ...);
    (untyped_.push_back(operands.checked(checks, names[untyped_.size()], batch_)), ...);
  }

  [[nodiscard]] Index batch() const { return batch_; }
  [[nodiscard]] const std::vector<HostOperand>& untyped() const { return untyped_; }

  template <class Work>
  static void call(Work& work, const Context& context, const std::vector<Geometry>& parts) {
    auto part = parts.begin();
    std::tuple<Views...> views{Streamed<Views>::view_of(*part++)...};
    std::apply([&](auto&... each) { work(context, each...); }, views);
  }

 private:
  Index batch_ = 1;
  std::vector<HostOperand> untyped_;
};

}  // namespace myriad::detail
