#include "server/runtime/budget.h"

#include <algorithm>

#include "core/base/status_macros.h"

namespace nsnt::server {

absl::Status Budget::Exchange(const IdleTimer* holder, int64_t held, int64_t wanted) {
  std::unique_lock lock(mutex_);
  if (wanted - held <= settings_.capacity - used_) {
    used_ += wanted - held;
    if (holder && held == 0) holders_.insert(holder);
    if (holder && wanted == 0) holders_.erase(holders_.find(holder));
    return absl::OkStatus();
  }
  const auto idlest = std::ranges::min_element(holders_, {}, &IdleTimer::Since);
  if (idlest != holders_.end() &&
      (*idlest)->Since() < IdleTimer::Clock::now() - settings_.idle_timeout) {
    const std::function<void()> cut_off = (*idlest)->cut_off;
    lock.unlock();
    cut_off();
  }
  return Refusal();
}

absl::Status Lease::Resize(int64_t amount) {
  const int64_t step = budget_.settings_.step;
  if (amount < held_ || amount >= held_ + step) {
    const int64_t wanted = amount / step * step;
    NSNT_RETURN_IF_ERROR(budget_.Exchange(holder_, held_, wanted));
    held_ = wanted;
  }
  amount_ = amount;
  return absl::OkStatus();
}

}  // namespace nsnt::server
