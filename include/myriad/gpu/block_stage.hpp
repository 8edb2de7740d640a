// Moves many small matrices between global and shared memory, with a whole block.
#pragma once

#include "../algorithm/arithmetic.hpp"
#include "../core/integer_divisor.hpp"
#include "../core/operand.hpp"

namespace myriad::detail::gpu {

/// Staged columns are read in runs of this many elements, so they are padded to a multiple.
inline constexpr int staged_run = 4;
inline constexpr int staging_threads = 128;

/// The room for one operand of a block's matrices: column-major, however they are stored.
template <class S>
class BlockStage {
 public:
  /// `previous` is the stage that this one follows in each matrix's room.
  BlockStage(int rows, int cols, bool stored_by_rows, const BlockStage* previous = nullptr)
      : ld_(spread(round_up(rows, staged_run))),
        start_(previous != nullptr ? previous->end_ : 0),
        end_(start_ + ld_ * cols),
        by_rows_(stored_by_rows),
        lines_(by_rows_ ? rows : cols),
        length_(larger(1, by_rows_ ? cols : rows)),
        lines_together_(larger(1, smaller(lines_, staging_threads / length_.value()))),
        together_(rows == 0 || cols == 0 ? 0 : larger(1, staging_threads / (rows * cols))) {}

  /// The elements from one matrix's room to the next, if this is the last stage in it.
  [[nodiscard]] int pitch() const { return (end_ / unit | 1) * unit; }

  [[nodiscard]] MYRIAD_INLINE int offset(int row, int col) const { return start_ + row + col * ld_; }

  /// Calls `visit(staged, stored)` for those elements of `count` matrices that are `wanted(row, col)`. Neighbouring
  /// threads take neighbouring addresses. Each steps from line to line, or if it has only one from matrix to matrix.
  template <class Stored, class Wanted, class Visit>
  MYRIAD_INLINE void for_each(int thread, S* room, int pitch, const Batch<Stored>& matrices, Index first, int count,
                              Wanted wanted, Visit visit) const {
    const auto [row_of_threads, at] = length_.divide(thread);
    const auto [own_matrix, line] = lines_together_.divide(row_of_threads);
    if (own_matrix >= together_) return;
    const bool by_matrices = lines_together_.value() == lines_ && matrices.pointers == nullptr;
    const int step = by_matrices ? together_ : lines_together_.value();
    const int end = by_matrices ? count : lines_;
    const int staged_step = step * (by_matrices ? pitch : by_rows_ ? 1 : ld_);
    const Index stored_step = step * (by_matrices ? matrices.stride : matrices.ld);
    MYRIAD_UNROLL_BY(1)
    for (int matrix = own_matrix; matrix < count; matrix += by_matrices ? count : together_) {
      S* staged = room + matrix * pitch + (by_rows_ ? offset(line, at) : offset(at, line));
      Cursor<Stored> stored(matrices.origin(first + matrix) + (line * matrices.ld + at), stored_step);
      MYRIAD_UNROLL_BY(1)
      for (int place = by_matrices ? matrix : line; place < end; place += step, staged += staged_step) {
        Stored* const element = in_global_memory(stored.next());
        const int own_line = by_matrices ? line : place;
        if (wanted(by_rows_ ? own_line : at, by_rows_ ? at : own_line)) visit(*staged, *element);
      }
    }
  }

 private:
  static constexpr int unit = 16 / sizeof(S);

  /// An odd number of 16-byte units spreads long columns over the banks.
  static int spread(int length) { return length <= staged_run ? length : (length / unit | 1) * unit; }

  int ld_, start_, end_;
  bool by_rows_;
  int lines_;
  IntegerDivisor length_, lines_together_;
  /// How many matrices the block moves at a time.
  int together_;
};

/// The shape of the kernels that stage their matrices, and one block's share of the batch.
template <class S>
struct StagingKernel {
  static constexpr int block_size = staging_threads;
  static constexpr int min_blocks = sizeof(S) > 8 ? 4 : 6;
  static constexpr int room = 216 * 1024 / min_blocks / int{sizeof(S)};
  struct Shared {
    alignas(16) S at[room];
  };

  Index batch;
  int pitch = 0;
  int per_block = 0;

  /// Deals out the matrices, as many to a block as fit and still leave the card full. Returns the blocks.
  Index share_out(const BlockStage<S>& last, int multiprocessors) {
    pitch = last.pitch();
    per_block =
        static_cast<int>(smaller<Index>(room / pitch, divide_up<Index>(batch, min_blocks * multiprocessors + 1)));
    return divide_up<Index>(batch, per_block);
  }

  [[nodiscard]] MYRIAD_INLINE int count_in(Index block) const {
    return static_cast<int>(smaller<Index>(per_block, batch - block * per_block));
  }

  struct Everything {
    MYRIAD_INLINE bool operator()(int, int) const { return true; }
  };

  template <class Threads, class Stored, class Visit, class Wanted = Everything>
  MYRIAD_INLINE void for_each(const Threads& threads, Index block, Shared& shared, const BlockStage<S>& stage,
                              const Batch<Stored>& matrices, Visit visit, Wanted wanted = {}) const {
    stage.for_each(threads.index(), shared.at, pitch, matrices, block * per_block, count_in(block), wanted, visit);
  }

  template <class Threads, class Wanted = Everything>
  MYRIAD_INLINE void start_loading(const Threads& threads, Index block, Shared& shared, const BlockStage<S>& stage,
                                   const Batch<const S>& matrices, Wanted wanted = {}) const {
    const auto copy = [&](S& staged, const S& stored) { threads.start_copy(&staged, &stored); };
    for_each(threads, block, shared, stage, matrices, copy, wanted);
  }

  /// Calls `visit(matrix, room, part)` for each of the `parts` of each matrix, between two barriers.
  template <class Threads, class Visit>
  MYRIAD_INLINE void work_on(const Threads& threads, Index block, Shared& shared, IntegerDivisor parts,
                             Visit visit) const {
    threads.finish_copies();
    threads.sync_block();
    MYRIAD_UNROLL_BY(1)
    for (int item = threads.index(); item < count_in(block) * parts.value(); item += block_size) {
      const Division place = parts.divide(item);
      visit(block * per_block + place.quotient, shared.at + place.quotient * pitch, place.remainder);
    }
    threads.sync_block();
  }
};

template <int Count, class S>
MYRIAD_INLINE Packed<S, Count>& run_at(S* first) {
  return *reinterpret_cast<Packed<S, Count>*>(first);
}

}  // namespace myriad::detail::gpu
