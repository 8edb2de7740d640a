// Passes a batch on the host through contexts in chunks. Each GPU context has a few lanes: threads that send a chunk,
// enqueue its work and fetch it, waiting for each step. While one lane waits, the others keep the card and both
// directions of its link busy, even if the memory is pageable.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "../core/array.hpp"
#include "../core/context.hpp"
#include "host_operand.hpp"

namespace myriad::detail {

class ChunkPipeline {
 public:
  using Work = std::function<void(const Context&, const std::vector<Geometry>&)>;
  using Progress = std::function<bool(Index)>;

  ChunkPipeline(Index batch, const std::vector<HostOperand>& operands, Work work, const Progress& progress)
      : batch_(batch), operands_(operands), work_(std::move(work)), progress_(progress) {}

  /// Returns how many matrices are done.
  Index run(const std::vector<Context>& contexts, std::optional<std::size_t> budget) {
    if (contexts.empty()) fail("stream_through: there are no contexts, expected at least 1");
    for (const Context& context : contexts) context.refuse_capture("stream_through");
    if (batch_ == 0) return 0;
    std::deque<Station> stations;
    for (const Context& context : contexts) stations.emplace_back(*this, context, contexts.size(), budget);

    std::vector<std::future<void>> lanes;
    for (Station& station : stations) {
      for (int lane = 0; lane < station.lanes; ++lane) {
        lanes.push_back(std::async(std::launch::async, [this, &station, lane] {
          try {
            station.context.is_gpu() ? run_lane(station, lane) : run_on_host(station);
          } catch (...) {
            const std::scoped_lock lock(mutex_);
            stopped_ = true;
            throw;
          }
        }));
      }
    }
    for (std::future<void>& lane : lanes) lane.get();
    return done_;
  }

 private:
  static constexpr int most_lanes = 4;
  /// Smaller chunks waste the link on latency, and larger ones wait longer for the pipeline to fill.
  static constexpr std::size_t smallest_chunk = std::size_t{4} << 20U, largest_chunk = std::size_t{128} << 20U;
  static constexpr std::size_t chunks_wanted = 32;
  /// The work on a few large matrices takes longer than their copies, so their chunks may grow as far as this.
  static constexpr std::size_t fewest_chunks = 8, largest_grown_chunk = 4 * largest_chunk;

  struct Chunk {
    Index first, count;
  };

  /// A context, with its copy of the whole operands and then room for a chunk in each lane.
  struct Station {
    Station(const ChunkPipeline& pipeline, const Context& on, std::size_t sharers, std::optional<std::size_t> budget)
        : context(on), memory(on, 0) {
      const auto each = larger<std::size_t>(1, pipeline.chunk_bytes(pipeline.batch_) / to_size(pipeline.batch_));
      const std::size_t wanted = each * to_size(pipeline.batch_) / (chunks_wanted * sharers);
      chunk = larger<Index>(1, static_cast<Index>(std::clamp(wanted, smallest_chunk, largest_chunk) / each));
      chunk = smaller(chunk, pipeline.batch_);
      if (!context.is_gpu()) return;

      const std::size_t most =
          smaller(to_size(pipeline.batch_) / (fewest_chunks * sharers), largest_grown_chunk / each);
      chunk = larger(chunk, smaller<Index>(context.state().multiprocessors, static_cast<Index>(most)));
      const std::size_t allowed = budget ? *budget : free_bytes(context) / 2;
      const auto needed = [&] { return pipeline.whole_bytes() + to_size(lanes) * pipeline.chunk_bytes(chunk); };
      lanes = static_cast<int>(smaller<Index>(most_lanes, divide_up(pipeline.batch_, chunk)));
      while (2 * needed() > allowed) {
        if (chunk == 1 && lanes == 1) {
          fail("stream_through: the memory budget is ", allowed, " bytes, expected at least ", 2 * needed(),
               " for one matrix and its workspace");
        }
        lanes = chunk == 1 ? lanes - 1 : most_lanes;
        chunk -= divide_up<Index>(chunk - 1, 8);
      }
      memory = Array<std::byte>(context, static_cast<Index>(needed()), Uninitialized{});
      context.synchronize();
      std::vector<std::byte> staging;
      pipeline.for_each_copy(*this, 0, [&](const HostOperand& operand, std::byte* copy) {
        if (operand.is_whole) operand.move(context, operand.view, copy, true, staging);
      });
    }

    Context context;
    Array<std::byte> memory;
    Index chunk;
    int lanes = 1;
    std::mutex turn_to_enqueue;
  };

  static std::size_t free_bytes(const Context& context) {
    const DeviceScope scope(context.device());
    std::size_t free = 0;
    std::size_t capacity = 0;
    check_cuda(cudaMemGetInfo(&free, &capacity), "reading the size of GPU memory");
    return free;
  }

  [[nodiscard]] std::size_t bytes_of(bool whole, Index count) const {
    std::size_t bytes = 0;
    for (const HostOperand& operand : operands_) bytes += operand.is_whole == whole ? operand.bytes_of(count) : 0;
    return bytes;
  }
  [[nodiscard]] std::size_t whole_bytes() const { return bytes_of(true, 0); }
  [[nodiscard]] std::size_t chunk_bytes(Index count) const { return bytes_of(false, count); }

  /// Calls `visit(operand, copy)` with the place of each operand in a lane.
  template <class Visit>
  void for_each_copy(Station& station, int lane, Visit visit) const {
    std::byte* shared = station.memory.data();
    std::byte* own = shared + whole_bytes() + to_size(lane) * chunk_bytes(station.chunk);
    for (const HostOperand& operand : operands_) {
      std::byte*& next = operand.is_whole ? shared : own;
      visit(operand, std::exchange(next, next + operand.bytes_of(station.chunk)));
    }
  }

  /// Reports the chunk that a lane has finished, if any, and hands out the next. It is empty at the end.
  Chunk trade(Chunk finished, Index most) {
    const std::scoped_lock lock(mutex_);
    done_ += finished.count;
    if (finished.count > 0 && progress_ && !stopped_) stopped_ = !progress_(done_);
    const Index count = stopped_ ? 0 : smaller(most, batch_ - handed_out_);
    return {std::exchange(handed_out_, handed_out_ + count), count};
  }

  void run_on_host(const Station& station) {
    for (Chunk chunk = trade({}, station.chunk); chunk.count > 0; chunk = trade(chunk, station.chunk)) {
      std::vector<Geometry> parts;
      parts.reserve(operands_.size());
      for (const HostOperand& operand : operands_) parts.push_back(operand.part(chunk.first, chunk.count));
      work_(station.context, parts);
    }
  }

  void run_lane(Station& station, int lane) {
    const DeviceScope scope(station.context.device());
    const Owned<cudaStream_t> stream = make_stream();
    const Owned<cudaEvent_t> worked = make_event();
    const Context copier(stream.get());
    std::vector<std::byte> staging;
    for (Chunk chunk = trade({}, station.chunk); chunk.count > 0; chunk = trade(chunk, station.chunk)) {
      std::vector<Geometry> copies;
      for_each_copy(station, lane, [&](const HostOperand& operand, std::byte* copy) {
        const Geometry part = operand.part(chunk.first, chunk.count);
        if (operand.is_sent && !operand.is_whole) operand.move(copier, part, copy, true, staging);
        copies.push_back(HostOperand::packed_at(copy, part, station.context));
      });
      {
        const std::scoped_lock lock(station.turn_to_enqueue);
        work_(station.context, copies);
        check_cuda(cudaEventRecord(worked.get(), station.context.stream()), "recording an event");
      }
      check_cuda(cudaEventSynchronize(worked.get()), "waiting for a chunk's work");
      for_each_copy(station, lane, [&](const HostOperand& operand, std::byte* copy) {
        if (operand.is_fetched) operand.move(copier, operand.part(chunk.first, chunk.count), copy, false, staging);
      });
    }
  }

  Index batch_;
  const std::vector<HostOperand>& operands_;
  Work work_;
  const Progress& progress_;

  std::mutex mutex_;
  Index handed_out_ = 0, done_ = 0;
  bool stopped_ = false;
};

}  // namespace myriad::detail
