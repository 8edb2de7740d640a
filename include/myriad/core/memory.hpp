// Where a context's memory comes from.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "config.hpp"
#include "device.hpp"
#include "error.hpp"
#include "spares.hpp"

namespace myriad {

/// A source of stream-ordered memory, aligned to 16 bytes or more. `allocate` reports exhaustion by returning null or
/// by throwing std::bad_alloc; `deallocate` must not throw. Threads that share a context call both concurrently.
struct Allocator {
  std::function<void*(std::size_t bytes, cudaStream_t stream)> allocate;
  std::function<void(void* memory, std::size_t bytes, cudaStream_t stream)> deallocate;
};

namespace detail {

inline constexpr std::size_t allocation_alignment = 16;

/// The bytes in an array with the given extents. Throws if one is negative or the count overflows.
inline std::size_t byte_count(const char* what, std::initializer_list<Index> extents, std::size_t element_bytes) {
  auto bytes = static_cast<Index>(element_bytes);
  bool negative = false;
  bool overflow = false;
  for (const Index extent : extents) {
    negative |= extent < 0;
    overflow |= __builtin_mul_overflow(bytes, extent, &bytes);
  }
  if (negative || overflow) {
    std::string shape;
    for (const Index extent : extents) shape = joined({shape, shape.empty() ? "" : " x ", extent});
    fail(what, ": ", shape, " elements of ", element_bytes, " bytes ",
         negative ? "is a negative size" : "overflow a 64-bit byte count");
  }
  return static_cast<std::size_t>(bytes);
}

inline Allocator host_allocator() {
  static constexpr std::align_val_t cache_line{64};
  return {[](std::size_t bytes, cudaStream_t) { return ::operator new(bytes, cache_line, std::nothrow); },
          [](void* memory, std::size_t, cudaStream_t) { ::operator delete(memory, cache_line); }};
}

/// The driver can crash after a pool is destroyed with frees still on a stream, so a pool is emptied instead.
struct Pool {
  cudaMemPool_t handle;

  /// How much of what is freed into it the pool keeps when a stream is waited for.
  [[nodiscard]] cudaError_t keep(std::uint64_t bytes) const {
    return cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &bytes);
  }
};

/// A private pool that keeps what is freed into it.
inline Allocator pool_allocator(int device) {
  const auto pool = Spares<Pool>::borrow(device, [device](const Pool& used) {
    const RelaxedCaptureScope relaxed(device);
    if (used.handle != nullptr && succeeded(used.keep(0))) succeeded(cudaMemPoolTrimTo(used.handle, 0));
  });
  if (pool->handle == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    check_cuda(cudaMemPoolCreate(&pool->handle, &properties), "creating a memory pool");
  }
  check_cuda(pool->keep(std::numeric_limits<std::uint64_t>::max()), "configuring a memory pool");
  std::size_t free_bytes = 0;
  std::size_t capacity = 0;
  check_cuda(cudaMemGetInfo(&free_bytes, &capacity), "reading the size of GPU memory");

  return {[pool, capacity](std::size_t bytes, cudaStream_t stream) -> void* {
            // The pool would map all of the card's memory before giving up.
            if (bytes > capacity) return nullptr;
            void* memory = nullptr;
            const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool->handle, stream);
            if (status != cudaErrorMemoryAllocation) check_cuda(status, "allocating GPU memory");
            return succeeded(status) ? memory : nullptr;
          },
          [](void* memory, std::size_t, cudaStream_t stream) { succeeded(cudaFreeAsync(memory, stream)); }};
}

/// An allocator bound to a device and a stream.
class Memory {
 public:
  Memory(int device, cudaStream_t stream, Allocator allocator)
      : device_(device), stream_(stream), allocator_(std::move(allocator)) {
    if (!allocator_.allocate != !allocator_.deallocate) fail("Context: an allocator needs both of its functions");
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { release_deferred(); }

  [[nodiscard]] bool capturing() const { return device_ != no_device && is_capturing(stream_); }

  [[nodiscard]] void* allocate(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (capturing()) fail("allocating cannot be captured in a CUDA graph; use the form that writes into your storage");
    const DeviceScope scope(device_);
    const RelaxedCaptureScope relaxed(device_);
    std::call_once(default_made_, [this] {
      if (!allocator_.allocate) allocator_ = device_ == no_device ? host_allocator() : pool_allocator(device_);
    });
    release_deferred();

    void* memory = nullptr;
    try {
      memory = allocator_.allocate(bytes, stream_);
    } catch (const std::bad_alloc&) {
      fail_exhausted(bytes);
    }
    if (memory == nullptr) fail_exhausted(bytes);
    if (reinterpret_cast<std::uintptr_t>(memory) % allocation_alignment != 0) {
      deallocate(memory, bytes);
      fail("the context's allocator returned memory that is not aligned to ", allocation_alignment, " bytes");
    }
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes) noexcept {
    if (memory == nullptr) return;
    const DeviceScope scope(device_);
    const RelaxedCaptureScope relaxed(device_);
    if (capturing()) {
      // Freeing now would invalidate the capture.
      const std::scoped_lock lock(mutex_);
      deferred_.emplace_back(memory, bytes);
    } else {
      allocator_.deallocate(memory, bytes, stream_);
    }
  }

  [[noreturn]] void fail_exhausted(std::size_t bytes) const {
    if (device_ == no_device) fail<OutOfMemory>("out of host memory: ", bytes, " bytes requested");
    std::size_t free_bytes = 0;
    std::size_t capacity = 0;
    succeeded(cudaMemGetInfo(&free_bytes, &capacity));
    fail<OutOfMemory>("out of memory on GPU ", device_, ": ", bytes, " bytes requested, ", free_bytes, " of ", capacity,
                      " free");
  }

 private:
  void release_deferred() noexcept {
    const std::scoped_lock lock(mutex_);
    if (deferred_.empty()) return;
    const DeviceScope scope(device_);
    const RelaxedCaptureScope relaxed(device_);
    // Only a context that dies inside a capture gets here while capturing; its stream cannot take the frees.
    const bool captured = capturing();
    for (const auto& [memory, bytes] : deferred_) {
      allocator_.deallocate(memory, bytes, captured ? cudaStreamPerThread : stream_);
    }
    deferred_.clear();
  }

  int device_;
  cudaStream_t stream_;
  Allocator allocator_;
  std::once_flag default_made_;
  std::mutex mutex_;
  std::vector<std::pair<void*, std::size_t>> deferred_;
};

}  // namespace detail
}  // namespace myriad
