#include "server/runtime/slots.h"

#include <algorithm>

namespace nsnt::server {

void Slots::GiveBack::operator()(Slots* slots) const {
  const std::lock_guard lock(slots->mutex_);
  slots->holders_.extract(holder);
}

Slots::Slot Slots::TryTake(const Pace* pace) {
  std::unique_lock lock(mutex_);
  const std::function<void()> cut_off = holders_.size() < capacity_ ? nullptr : EvictLocked();
  if (holders_.size() >= capacity_) return nullptr;
  holders_.insert(pace);
  lock.unlock();
  Slot slot(this, {pace});
  if (cut_off) cut_off();
  return slot;
}

void Slots::CutOffStalled() {
  const auto evict = [this] {
    const std::lock_guard lock(mutex_);
    return EvictLocked();
  };
  while (const std::function<void()> cut_off = evict()) cut_off();
}

std::function<void()> Slots::EvictLocked() {
  const auto arrears = [](const Pace* pace) { return pace ? pace->Arrears() : Pace::Seconds(0); };
  const auto slowest = std::ranges::max_element(holders_, {}, arrears);
  if (slowest == holders_.end() || arrears(*slowest) <= patience_) return nullptr;
  std::function<void()> cut_off = (*slowest)->cut_off;
  holders_.erase(slowest);
  return cut_off;
}

}  // namespace nsnt::server
