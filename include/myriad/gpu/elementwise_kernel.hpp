// The kernel of every job that treats each element on its own.
#pragma once

#include <type_traits>

#include "../algorithm/elementwise.hpp"
#include "../core/integer_divisor.hpp"
#include "launch.hpp"

namespace myriad::detail::gpu {

/// Neighbouring threads take neighbouring elements of the result, in a layer of a few matrices. Each takes the same
/// element of several layers, so that it finds its place only once.
template <class Job>
class ElementwiseKernel {
  using Value = typename Job::Value;
  static constexpr int depth = std::is_pointer_v<Value> ? 1 : sizeof(Value) > 4 ? 4 : 8;

 public:
  static constexpr int block_size = 256;
  static constexpr int min_blocks = 4;
  struct Shared {};

  /// Takes lines from `first_line`, as many as it can count.
  ElementwiseKernel(const Job& job, int first_line) : job_(job), first_line_(first_line) {}

  [[nodiscard]] int end_line() const { return first_line_ + lines_.value(); }
  [[nodiscard]] Index blocks() const {
    return divide_up<Index>(job_.batch, depth * matrices_) * blocks_in_layer_.value();
  }

  template <class Threads>
  MYRIAD_INLINE void operator()(Threads threads, Index block, Shared&) const {
    const Division part = blocks_in_layer_.divide(static_cast<int>(block));
    const Division run = width_.divide(part.remainder * block_size + threads.index());
    const Division line = lines_.divide(run.quotient);
    const Division band = bands_.divide(line.quotient);
    const Index at = Index{band.remainder} * width_.value() + run.remainder;
    if (at >= length_ || band.quotient >= matrices_) return;
    const int row = job_.to.row_major ? first_line_ + line.remainder : static_cast<int>(at);
    const int col = job_.to.row_major ? static_cast<int>(at) : first_line_ + line.remainder;
    const Index first = Index{part.quotient} * depth * matrices_ + band.quotient;

    if (job_.mask || first + (depth - 1) * matrices_ >= job_.batch) {
      MYRIAD_UNROLL_BY(1)
      for (Index index = first; index < smaller(job_.batch, first + depth * matrices_); index += matrices_) {
        if (job_.mask.accepts(index)) job_.put(index, row, col, job_.value(index, row, col));
      }
      return;
    }
    // All reads come before the first write, so that they overlap.
    Value values[depth];
    MYRIAD_UNROLL
    for (int e = 0; e < depth; ++e) values[e] = job_.value(first + e * matrices_, row, col);
    MYRIAD_UNROLL
    for (int e = 0; e < depth; ++e) job_.put(first + e * matrices_, row, col, values[e]);
  }

 private:
  Job job_;
  int first_line_;
  int length_ = job_.to.row_major ? job_.cols : job_.rows;
  /// To transpose, a warp takes a few elements of several lines, which are as close in the input as in the result.
  IntegerDivisor bands_{job_.reads_across() && length_ >= 16 && length_ < 1 << 30 ? divide_up(length_, 8) : 1};
  IntegerDivisor width_{divide_up(length_, bands_.value())};
  IntegerDivisor lines_{
      smaller((job_.to.row_major ? job_.rows : job_.cols) - first_line_, larger(1, (1 << 30) / length_))};
  int size_ = width_.value() * bands_.value() * lines_.value();
  int matrices_ =
      static_cast<int>(smaller<Index>(larger(1, 16 * block_size / size_), divide_up<Index>(job_.batch, depth)));
  IntegerDivisor blocks_in_layer_{divide_up(size_ * matrices_, block_size)};
};

template <class Job>
void launch_elementwise(const Context& context, const Job& job, cudaStream_t stream) {
  if (job.rows == 0 || job.cols == 0) return;
  for (int line = 0; line < (job.to.row_major ? job.rows : job.cols);) {
    const ElementwiseKernel<Job> kernel(job, line);
    launch(context, kernel, kernel.blocks(), stream);
    line = kernel.end_line();
  }
}

template <class Job>
void launch_elementwise(const Context& context, const Job& job) {
  launch_elementwise(context, job, context.stream());
}

}  // namespace myriad::detail::gpu
