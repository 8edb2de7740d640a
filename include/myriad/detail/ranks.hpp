// The ranks of a communicator for the length of one collective call. The only file that calls MPI.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <exception>
#include <limits>
#include <string>

#include "../core/array.hpp"
#include "../core/error.hpp"

namespace myriad::detail {

/// Thrown on the ranks that did nothing wrong, with the message of the first that did.
class RankFailed : public Error {
 public:
  using Error::Error;
};

class Ranks {
 public:
  /// It works on a duplicate, so that its messages never meet the application's.
  explicit Ranks(MPI_Comm communicator) {
    int started = 0;
    int finished = 0;
    check(MPI_Initialized(&started));
    check(MPI_Finalized(&finished));
    if (started == 0 || finished != 0) fail("MPI is not running: make this call between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL) fail("the communicator is MPI_COMM_NULL");
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
    check(MPI_Comm_dup(communicator, &communicator_));
  }
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks() { MPI_Comm_free(&communicator_); }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] int rank_on_machine() const {
    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine));
    int rank = 0;
    check(MPI_Comm_rank(machine, &rank));
    check(MPI_Comm_free(&machine));
    return rank;
  }

  [[nodiscard]] Index reduce(Index value, MPI_Op op) const {
    check(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, op, communicator_));
    return value;
  }

  /// Returns the value of the ranks that have a `say`, or 0 if none has. Throws on all if they differ.
  Index require_same(const char* call, const char* what, Index value, bool say = true) const {
    const Index least = reduce(say ? value : std::numeric_limits<Index>::max(), MPI_MIN);
    const Index most = reduce(say ? value : std::numeric_limits<Index>::min(), MPI_MAX);
    if (least < most) fail(call, ": the ", what, " is ", least, " on one rank and ", most, " on another");
    return least == most ? least : 0;
  }

  /// Keeps what `body` throws for `agree`. After one failure it runs nothing.
  template <class Body>
  void attempt(Body&& body) {
    if (failure_) return;
    try {
      body();
    } catch (const std::exception& error) {
      failure_ = std::current_exception();
      message_ = error.what();
    } catch (...) {
      failure_ = std::current_exception();
      message_ = "an exception that is no std::exception";
    }
  }

  /// Throws on every rank if an attempt failed on any.
  void agree() {
    const auto first = static_cast<int>(reduce(failure_ ? rank_ : size_, MPI_MIN));
    if (first == size_) return;
    message_.resize(to_size(reduce(rank_ == first ? static_cast<Index>(message_.size()) : 0, MPI_MAX)));
    check(MPI_Bcast(message_.data(), static_cast<int>(message_.size()), MPI_CHAR, first, communicator_));
    if (failure_) std::rethrow_exception(failure_);
    fail<RankFailed>("rank ", first, " failed: ", message_);
  }

  /// Sends or receives, in messages that MPI's 32-bit counts can hold.
  template <bool Sends, class T>
  void pass(ArrayView<T> values, int peer) const {
    constexpr std::size_t longest = std::size_t{1} << 30U;
    const std::size_t bytes = to_size(values.size()) * sizeof(T);
    for (std::size_t done = 0; done < bytes; done += longest) {
      auto* const start = reinterpret_cast<WithConstOf<T, std::byte>*>(values.data()) + done;
      const auto count = static_cast<int>(smaller(longest, bytes - done));
      if constexpr (Sends) {
        check(MPI_Send(start, count, MPI_BYTE, peer, 0, communicator_));
      } else {
        check(MPI_Recv(start, count, MPI_BYTE, peer, 0, communicator_, MPI_STATUS_IGNORE));
      }
    }
  }

 private:
  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(status, text, &length);
    fail<BackendError>("MPI failed: ", std::string(text, to_size(length)));
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 0;
  std::exception_ptr failure_;
  std::string message_;
};

}  // namespace myriad::detail
