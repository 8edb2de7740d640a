// Ties batches to the Fortran module's variables, each of which holds only a ticket.
//
// Compilers copy variables bit by bit, and finalise some copies. So a batch belongs to one address, and a copy of its
// ticket can neither free nor change it. The exception is an assignment's result, which may be made in a temporary and
// copied out: that belongs to the first variable to show its ticket.
#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "handles.hpp"

namespace {

using Ticket = std::int64_t;
using Owned = std::unique_ptr<myriad_batch>;
using myriad::library::status_of;

/// A batch that every call refuses, for this reason.
myriad_batch* faulty(const char* fault) {
  static const myriad::Context nowhere = myriad::Context::host();
  thread_local std::unordered_map<const char*, myriad_batch> all;
  return &all.try_emplace(fault, myriad_batch{{nowhere}, 0, {}, nullptr, fault}).first->second;
}

class Registry {
 public:
  /// It outlives the CUDA runtime, so it is never destroyed.
  static Registry& all() {
    static auto* const registry = new Registry;
    return *registry;
  }

  myriad_batch* find(const Ticket* variable, bool copy_will_do = false) {
    if (*variable == 0) return faulty("has not been created");
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(*variable);
    if (found == entries_.end()) return faulty("has lost its matrices: it, or what it was copied from, was finalised");
    Entry& entry = found->second;
    if (copy_will_do || entry.home == variable) return entry.batch.get();
    if (entry.home != nullptr)
      return faulty("was copied without its assignment, as allocate(source=) does: copy each batch with =");
    settle(variable, entry);
    return entry.batch.get();
  }

  void keep(Ticket* variable, Owned batch, bool may_move) {
    take(variable);
    const std::scoped_lock lock(mutex_);
    *variable = ++latest_;
    Entry& entry = entries_[*variable] = {std::move(batch), nullptr};
    if (!may_move) settle(variable, entry);
  }

  /// Empties a variable, and hands over the batch if it was its own.
  std::pair<Ticket, Owned> take(Ticket* variable) {
    const std::scoped_lock lock(mutex_);
    if (const auto shown = entries_.find(*variable); shown != entries_.end() && shown->second.home == nullptr)
      settle(variable, shown->second);
    *variable = 0;
    const auto home = tickets_.extract(variable);
    if (!home) return {};
    return {home.mapped(), std::move(entries_.extract(home.mapped()).mapped().batch)};
  }

 private:
  struct Entry {
    Owned batch;
    const Ticket* home;
  };

  /// Whatever lived at this address before was never finalised, and goes now.
  void settle(const Ticket* variable, Entry& entry) {
    entries_.erase(std::exchange(tickets_[variable], *variable));
    entry.home = variable;
  }

  std::mutex mutex_;
  std::unordered_map<Ticket, Entry> entries_;
  std::unordered_map<const Ticket*, Ticket> tickets_;
  Ticket latest_ = 0;
};

/// What this thread finalised last, where that may be the first half of `a = a`.
auto& spared() {
  thread_local auto* const latest = new std::pair<Ticket, Owned>;
  return *latest;
}

}  // namespace

extern "C" {

myriad_batch* myriad_fortran_find(const Ticket* variable) noexcept {
  spared() = {};
  return Registry::all().find(variable);
}

int myriad_fortran_context(const Ticket* variable, const myriad_context** context) noexcept {
  const myriad::library::Call call{"a call from Fortran"};
  return status_of([&] { *context = &call.given("the context", myriad_fortran_find(variable)).context; });
}

/// An empty variable becomes a batch with the count and the context of `like`. `form` is 'm' for its matrices, 'p' for
/// their pivots, and for one int, element or real number each 'i', 'e' or 'r'.
myriad_batch* myriad_fortran_output(Ticket* variable, const myriad_batch* like, char form) noexcept {
  if (*variable != 0) return myriad_fortran_find(variable);
  if (like->fault != nullptr) return faulty("cannot take the shape of a batch that has not been created, or is lost");
  const myriad::detail::Geometry& shape = like->geometry;
  const int type = form == 'p' || form == 'i' ? MYRIAD_INT
                   : form == 'r'              ? myriad::library::real_type_of(like->type)
                                              : like->type;
  const myriad::Index rows = form == 'm' ? shape.rows : form == 'p' ? std::min(shape.rows, shape.cols) : 1;
  myriad_batch* made = nullptr;
  if (myriad_batch_create(&made, &like->context, type, shape.batch, rows, form == 'm' ? shape.cols : 1) !=
      MYRIAD_SUCCESS)
    return faulty("cannot be created: memory is short, or the stream is being captured");
  Registry::all().keep(variable, Owned(made), false);
  return made;
}

void myriad_fortran_keep(Ticket* variable, myriad_batch* batch) noexcept {
  spared() = {};
  Registry::all().keep(variable, Owned(batch), false);
}

void myriad_fortran_free(Ticket* variable, bool spare) noexcept {
  auto taken = Registry::all().take(variable);
  if (!spare || taken.second) spared() = spare ? std::move(taken) : decltype(taken){};
}

int myriad_fortran_assign(Ticket* to, const Ticket* from, bool may_move) noexcept {
  const auto [ticket, finalised] = std::exchange(spared(), {});
  if (*from == 0) return status_of([&] { Registry::all().take(to); });
  myriad_batch* copy = nullptr;
  const int status = myriad_batch_clone(&copy, *from == ticket ? finalised.get() : Registry::all().find(from, true));
  if (status == MYRIAD_SUCCESS) Registry::all().keep(to, Owned(copy), may_move);
  return status;
}

int myriad_fortran_swap(myriad_batch* a, myriad_batch* b) noexcept {
  const myriad::library::Call call{"swap"};
  return status_of([&] { std::swap(call.given("a", a), call.given("b", b)); });
}
}
