// Things of the driver's or a vendor's that are never destroyed, but pass from one context to the next.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace myriad::detail {

template <class Thing>
class Spares {
 public:
  /// One that is idle on this device, or else a value-initialised one. `tidy(thing)` runs before it goes back.
  template <class Tidy>
  static std::shared_ptr<Thing> borrow(int device, Tidy tidy) {
    return {shelf().take(device), [device, tidy](Thing* thing) {
              tidy(*thing);
              shelf().put_back(device, thing);
            }};
  }

 private:
  static Spares& shelf() {
    static auto* const outlives_static_owners = new Spares;
    return *outlives_static_owners;
  }

  Thing* take(int device) {
    const std::scoped_lock lock(mutex_);
    std::vector<Thing*>& idle = by_device_[device];
    if (idle.empty()) return new Thing{};
    Thing* const thing = idle.back();
    idle.pop_back();
    return thing;
  }

  void put_back(int device, Thing* thing) {
    const std::scoped_lock lock(mutex_);
    by_device_[device].push_back(thing);
  }

  std::mutex mutex_;
  std::map<int, std::vector<Thing*>> by_device_;
};

}  // namespace myriad::detail
