// Matrices that one call passes from job to job. The workspace will not do, for those jobs may want it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "config.hpp"
#include "context.hpp"
#include "jobs.hpp"
#include "operand.hpp"
#include "workspace.hpp"

namespace myriad::detail {

/// How many of `wanted` items, of `item_bytes` each, to hold at once in a call on matrices of n x n.
inline Index items_in_temporary(Index wanted, int n, std::size_t item_bytes) {
  return items_in_workspace(wanted, item_bytes, limit_for_factors(n));
}

/// Packed, from the context's allocator; under capture, from the graph's.
template <class T>
class Temporary {
 public:
  Temporary(const Context& context, Index count, int rows = 1, int cols = 1)
      : state_(context.state()),
        scope_(context.device()),
        rows_(rows),
        cols_(cols),
        bytes_(byte_count("a temporary", {count, rows, cols}, sizeof(T))),
        in_graph_(bytes_ != 0 && state_.memory.capturing()),
        memory_(in_graph_ ? allocate_in_graph(bytes_, state_.stream) : state_.memory.allocate(bytes_)) {}
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() {
    if (in_graph_) {
      succeeded(cudaFreeAsync(memory_, state_.stream));
    } else {
      state_.memory.deallocate(memory_, bytes_);
    }
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_); }
  [[nodiscard]] Batch<T> batch() const { return Batch<T>::packed(data(), rows_, cols_); }
  [[nodiscard]] Batch<const T> input() const { return batch().as_const(); }

 private:
  ContextState& state_;
  DeviceScope scope_;
  int rows_, cols_;
  std::size_t bytes_;
  bool in_graph_;
  void* memory_;
};

/// Room for the determinants that another report wants.
template <class S>
class TemporaryReport {
 public:
  template <class Other>
  TemporaryReport(const Context& context, Index count, const Report<Other>& wanted)
      : det_(context, wanted.det != nullptr ? count : 0),
        sign_(context, wanted.sign != nullptr ? count : 0),
        log_abs_(context, wanted.sign != nullptr ? count : 0) {}

  [[nodiscard]] Report<S> with_info(int* info) const { return {info, det_.data(), sign_.data(), log_abs_.data()}; }

 private:
  Temporary<S> det_, sign_;
  Temporary<Real<S>> log_abs_;
};

}  // namespace myriad::detail
