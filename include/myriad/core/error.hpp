// The exceptions that myriad throws.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace myriad {

/// The base of every exception from myriad. The context stays usable after one.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error("myriad: " + message) {}
};

/// A misuse, found before anything was written.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A GPU context was asked for on a machine that has no usable GPU.
class NoDevice : public Error {
 public:
  using Error::Error;
};

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The CUDA runtime or a vendor library reported a failure.
class BackendError : public Error {
 public:
  using Error::Error;
};

/// Thrown only by `check`: to every other call a singular matrix is data.
class SingularMatrix : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// A string or an integer in a message. It is plain data, so that the many calls of `fail` are quick to compile.
struct MessagePart {
  MessagePart(const char* characters) : text(characters) {}
  MessagePart(const std::string& characters) : text(characters.c_str()) {}
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  MessagePart(Integer value) : bits(static_cast<std::uint64_t>(value)), is_signed(std::is_signed_v<Integer>) {}

  const char* text = nullptr;
  std::uint64_t bits = 0;
  bool is_signed = false;
};

[[gnu::cold]] inline std::string joined(std::initializer_list<MessagePart> parts) {
  std::string message;
  for (const MessagePart& part : parts) {
    message += part.text != nullptr ? part.text
               : part.is_signed     ? std::to_string(static_cast<std::int64_t>(part.bits))
                                    : std::to_string(part.bits);
  }
  return message;
}

template <class Exception>
[[noreturn, gnu::cold]] void throw_joined(std::initializer_list<MessagePart> parts) {
  throw Exception(joined(parts));
}

/// Throws an `Exception` whose message is the given strings and integers, joined.
template <class Exception = InvalidArgument, class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw_joined<Exception>({parts...});
}

/// Whether a CUDA call worked. A failure is taken off the thread's last-error slot, which belongs to the application.
inline bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

inline void check_cuda(cudaError_t status, const char* action) {
  if (!succeeded(status)) fail<BackendError>(action, " failed: ", cudaGetErrorString(status));
}

}  // namespace detail
}  // namespace myriad
