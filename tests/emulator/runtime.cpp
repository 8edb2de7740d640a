// The part of the CUDA runtime that myriad calls, for an emulated machine with two small GPUs that finish all work at
// once. New memory is full of NaN. The "small" path has the shared memory of the oldest supported card.
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "support/path.hpp"

namespace {

constexpr std::size_t capacity = std::size_t{2} << 30U;

struct Allocation {
  std::size_t bytes;
  int device;
};

struct Heap {
  std::mutex mutex;
  std::map<const std::byte*, Allocation, std::greater<>> allocations;
};

Heap& heap() {
  static auto* const outlives_static_owners = new Heap;
  return *outlives_static_owners;
}

thread_local int current_device = 0;

template <class Value>
cudaError_t answer(Value* to, Value value) {
  *to = value;
  return cudaSuccess;
}

template <class Handle>
cudaError_t new_handle(Handle* to) {
  return answer(to, reinterpret_cast<Handle>(&heap()));
}

int shared_memory_limit() { return (test::path_has("small") ? 64 : 227) * 1024; }

}  // namespace

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "emulated error"; }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 2); }
cudaError_t cudaGetDevice(int* device) { return answer(device, current_device); }
cudaError_t cudaSetDevice(int device) { return answer(&current_device, device); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int) {
  return answer(value, attr == cudaDevAttrMultiProcessorCount ? 1 : shared_memory_limit());
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned) { return new_handle(pStream); }
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamGetDevice(cudaStream_t, int* device) { return cudaGetDevice(device); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* pCaptureStatus) {
  return answer(pCaptureStatus, cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* captureStatus_out,
                                     unsigned long long*, cudaGraph_t*, const cudaGraphNode_t**,
                                     const cudaGraphEdgeData**, std::size_t*) {
  return cudaStreamIsCapturing(stream, captureStatus_out);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t, cudaGraphNode_t*, std::size_t*) { return cudaErrorNotSupported; }
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t, cudaGraphNodeType*) { return cudaErrorNotSupported; }
cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t, cudaMemAllocNodeParams*) { return cudaErrorNotSupported; }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return new_handle(event); }
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return cudaSuccess; }
cudaError_t cudaEventQuery(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps*) { return new_handle(memPool); }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = capacity;
  return answer(total, capacity);
}

cudaError_t cudaMallocAsync(void** devPtr, std::size_t size, cudaStream_t) {
  if (size > capacity) return cudaErrorMemoryAllocation;
  auto* const memory = static_cast<std::byte*>(std::memset(::operator new(size), 0xFF, size));
  const std::scoped_lock lock(heap().mutex);
  heap().allocations[memory] = {size, current_device};
  return answer<void*>(devPtr, memory);
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, std::size_t size, cudaMemPool_t, cudaStream_t stream) {
  return cudaMallocAsync(ptr, size, stream);
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t) {
  const std::scoped_lock lock(heap().mutex);
  if (heap().allocations.erase(static_cast<std::byte*>(devPtr)) != 1) std::abort();
  ::operator delete(devPtr);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** pHost, std::size_t size, unsigned) { return answer(pHost, ::operator new(size)); }

cudaError_t cudaFreeHost(void* ptr) {
  ::operator delete(ptr);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  const auto* const address = static_cast<const std::byte*>(ptr);
  const std::scoped_lock lock(heap().mutex);
  const auto below = heap().allocations.lower_bound(address);
  const bool inside = below != heap().allocations.end() && address < below->first + below->second.bytes;
  attributes->device = inside ? below->second.device : -1;
  return answer(&attributes->type, inside ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered);
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind, cudaStream_t) {
  std::memmove(dst, src, count);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, std::size_t count, cudaStream_t) {
  std::memset(devPtr, value, count);
  return cudaSuccess;
}
