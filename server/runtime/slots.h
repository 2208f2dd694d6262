#ifndef NSNT_SERVER_RUNTIME_SLOTS_H_
#define NSNT_SERVER_RUNTIME_SLOTS_H_

#include <atomic>
#include <memory>

namespace nsnt::server {

// Limits how many long operations, such as uploads, hold memory at once. Thread-safe.
class Slots {
 public:
  struct GiveBack {
    void operator()(Slots* slots) const { --slots->taken_; }
  };
  // Holds one slot for as long as it lives.
  using Slot = std::unique_ptr<Slots, GiveBack>;

  explicit Slots(int capacity) : capacity_(capacity) {}

  // Null when every slot is taken.
  Slot TryTake() {
    for (int taken = taken_; taken < capacity_;) {
      if (taken_.compare_exchange_weak(taken, taken + 1)) return Slot(this);
    }
    return nullptr;
  }

 private:
  const int capacity_;
  std::atomic<int> taken_ = 0;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_SLOTS_H_
