// The exceptions that myriad throws.
#pragma once

#include <cuda_runtime_api.h>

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

template <class Part>
std::string to_text(const Part& part) {
  if constexpr (std::is_arithmetic_v<Part>) {
    return std::to_string(part);
  } else {
    return part;
  }
}

/// Throws an `Exception` whose message is the given strings and numbers, joined.
template <class Exception = InvalidArgument, class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::string message;
  ((message += to_text(parts)), ...);
  throw Exception(message);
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
