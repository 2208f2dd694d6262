#ifndef NSNT_SERVER_RUNTIME_SLOTS_H_
#define NSNT_SERVER_RUNTIME_SLOTS_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <set>

#include "server/runtime/pace.h"

namespace nsnt::server {

// Places of which there are only so many, such as uploads or connections. A holder may be as slow
// as it likes until another caller needs its place. Thread-safe.
class Slots {
 public:
  struct GiveBack {
    const Pace* holder;
    void operator()(Slots* slots) const;
  };
  // Holds one slot for as long as it lives, or until its holder is cut off.
  using Slot = std::unique_ptr<Slots, GiveBack>;

  // A holder has stalled once it is more than `patience` behind.
  Slots(size_t capacity, Pace::Seconds patience) : capacity_(capacity), patience_(patience) {}

  // When every slot is taken, this cuts off the holder that has stalled longest; null if none has.
  // `pace` must outlive the slot and hold no other of these. It is null for one that never waits.
  Slot TryTake(const Pace* pace);

  // Cuts off every holder that has stalled.
  void CutOffStalled();

 private:
  // Frees the slot of the holder that has stalled longest, and returns what cuts it off, or null.
  std::function<void()> EvictLocked();

  const size_t capacity_;
  const Pace::Seconds patience_;
  std::mutex mutex_;
  std::multiset<const Pace*> holders_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_SLOTS_H_
