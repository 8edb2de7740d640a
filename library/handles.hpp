// What the C interface's handles hold, and the way from its arguments to those of C++.
#pragma once

#include <myriad/myriad.h>

#include <complex>
#include <cstddef>
#include <memory>
#include <myriad/core/array.hpp>
#include <myriad/core/options.hpp>
#include <myriad/core/view.hpp>
#include <type_traits>

// NOLINTBEGIN(readability-identifier-naming): C names them
struct myriad_context : myriad::Context {};

struct myriad_batch {
  myriad_context context;
  int type;
  myriad::detail::Geometry geometry;
  /// Null for the caller's memory.
  std::shared_ptr<myriad::Array<std::byte>> memory = nullptr;
  /// If not null, why this batch cannot be used.
  const char* fault = nullptr;
};
// NOLINTEND(readability-identifier-naming)

namespace myriad::library {

using detail::fail;

/// The status for the exception being handled, whose message it keeps for `myriad_last_error`.
int report_exception() noexcept;

template <class Body>
int status_of(Body body) noexcept {
  try {
    body();
    return MYRIAD_SUCCESS;
  } catch (...) {
    return report_exception();
  }
}

template <class T>
inline constexpr int type_of = std::is_same_v<T, int>                   ? MYRIAD_INT
                               : std::is_same_v<T, float>               ? MYRIAD_FLOAT
                               : std::is_same_v<T, double>              ? MYRIAD_DOUBLE
                               : std::is_same_v<T, std::complex<float>> ? MYRIAD_COMPLEX_FLOAT
                                                                        : MYRIAD_COMPLEX_DOUBLE;

inline int real_type_of(int type) {
  return type == MYRIAD_COMPLEX_FLOAT ? MYRIAD_FLOAT : type == MYRIAD_COMPLEX_DOUBLE ? MYRIAD_DOUBLE : type;
}

/// Checks the arguments of the call that it names.
struct Call {
  const char* name;

  template <class T>
  T& given(const char* argument, T* pointer) const {
    if (pointer == nullptr) fail(name, ": ", argument, " is null");
    if constexpr (std::is_same_v<const T, const myriad_batch>) {
      if (pointer->fault != nullptr) fail(name, ": ", argument, " ", pointer->fault);
    }
    return *pointer;
  }

  [[nodiscard]] Layout layout(int code) const {
    return static_cast<Layout>(place("layout", code, MYRIAD_COLUMN_MAJOR, MYRIAD_ROW_MAJOR));
  }
  [[nodiscard]] Op op(int code) const { return static_cast<Op>(place("op", code, MYRIAD_NONE, MYRIAD_ADJOINT)); }
  [[nodiscard]] Triangle triangle(int code) const {
    return static_cast<Triangle>(place("triangle", code, MYRIAD_LOWER, MYRIAD_UPPER));
  }

  [[nodiscard]] const char* type_name(int type) const {
    static constexpr const char* names[] = {"float", "double", "complex float", "complex double", "int"};
    return names[place("type", type, MYRIAD_FLOAT, MYRIAD_INT)];
  }

  [[nodiscard]] std::size_t element_bytes(int type) const {
    static constexpr std::size_t bytes[] = {4, 8, 8, 16, sizeof(int)};
    return bytes[place("type", type, MYRIAD_FLOAT, MYRIAD_INT)];
  }

  void expect_type(const char* argument, int type, int expected) const {
    if (type != expected) fail(name, ": ", argument, " holds ", type_name(type), ", expected ", type_name(expected));
  }

  /// A view of the caller's memory.
  [[nodiscard]] myriad_batch wrap(const char* argument, const myriad_context* context, int type, int layout_code,
                                  detail::Extents extents, const void* data, Index ld, Index stride) const {
    const detail::Geometry geometry{extents, data, false, layout(layout_code), 0, ld, stride};
    geometry.validate(element_bytes(type), name, argument);
    return {given("context", context), type, geometry};
  }

  template <class T>
  [[nodiscard]] BatchedView<T> matrices_of(const char* argument, const myriad_batch* batch) const {
    expect_type(argument, given(argument, batch).type, type_of<T>);
    return BatchedView<T>(batch->geometry);
  }

  template <class T>
  [[nodiscard]] ArrayView<T> elements_of(const char* argument, const myriad_batch* batch) const {
    expect_type(argument, given(argument, batch).type, type_of<T>);
    const detail::Geometry& all = batch->geometry;
    if (all.empty()) return {};
    if (!all.is_contiguous()) fail(name, ": ", argument, " has gaps, expected packed elements");
    return {static_cast<T*>(const_cast<void*>(all.address)) + all.offset, all.elements(), all.home};
  }

 private:
  [[nodiscard]] int place(const char* kind, int code, int first, int last) const {
    if (code < first || code > last)
      fail(name, ": ", code, " is no myriad_", kind, ", expected one of ", first, " to ", last);
    return code - first;
  }
};

template <class T>
struct TypedCall : Call {
  const Context& context;

  [[nodiscard]] auto matrices(const char* argument, const myriad_batch* batch) const {
    return matrices_of<T>(argument, batch);
  }
  [[nodiscard]] auto values(const char* argument, const myriad_batch* batch) const {
    return elements_of<T>(argument, batch);
  }
  [[nodiscard]] auto reals(const char* argument, const myriad_batch* batch) const {
    return elements_of<detail::Real<T>>(argument, batch);
  }
  [[nodiscard]] auto ints(const char* argument, const myriad_batch* batch) const {
    return elements_of<int>(argument, batch);
  }

  [[nodiscard]] auto scalar(const char* argument, const double* parts) const {
    if constexpr (detail::is_complex<T>) {
      const double real = given(argument, parts);
      return std::complex<double>(real, parts[1]);
    } else {
      return given(argument, parts);
    }
  }
};

/// Runs `body(typed_call)` with the element type and the context of `first`.
template <class Body>
void with_type(Call call, const char* argument, const myriad_batch* first, Body body) {
  const myriad_batch& batch = call.given(argument, first);
  if (batch.type == MYRIAD_FLOAT) return body(TypedCall<float>{call, batch.context});
  if (batch.type == MYRIAD_DOUBLE) return body(TypedCall<double>{call, batch.context});
  if (batch.type == MYRIAD_COMPLEX_FLOAT) return body(TypedCall<std::complex<float>>{call, batch.context});
  if (batch.type == MYRIAD_COMPLEX_DOUBLE) return body(TypedCall<std::complex<double>>{call, batch.context});
  fail(call.name, ": ", argument, " holds int, expected floating-point matrices");
}

template <class Body>
int dispatch(const char* name, const char* argument, const myriad_batch* first, Body body) noexcept {
  return status_of([&] { with_type({name}, argument, first, body); });
}

}  // namespace myriad::library
