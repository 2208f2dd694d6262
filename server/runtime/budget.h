#ifndef NSNT_SERVER_RUNTIME_BUDGET_H_
#define NSNT_SERVER_RUNTIME_BUDGET_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "core/read/table_limits.h"

namespace nsnt::server {

// Times how long a call has been waiting for its caller to send or to read. Thread-safe.
class IdleTimer {
 public:
  using Clock = std::chrono::steady_clock;

  // `cut` ends the call. It may be called after this object is gone.
  explicit IdleTimer(std::function<void()> cut) : cut_off(std::move(cut)) {}

  void Start() { since_ = Clock::now(); }
  void Stop() { since_ = Clock::time_point::max(); }
  Clock::time_point Since() const { return since_; }

  const std::function<void()> cut_off;

 private:
  std::atomic<Clock::time_point> since_ = Clock::time_point::max();
};

// Something of which all calls together may hold only so much, such as bytes or places in a queue.
// They hold it through leases. Thread-safe.
class Budget {
 public:
  struct Settings {
    int64_t capacity = 0;
    // Leases count in whole steps, so one that is smaller takes no lock and is never refused.
    int64_t step = 1;
    // Each refusal cuts off the holder that has been idle longest, if that is longer than this.
    std::chrono::seconds idle_timeout{};
    std::string refusal;  // The message of RESOURCE_EXHAUSTED.
  };

  explicit Budget(Settings settings) : settings_(std::move(settings)) {}

  absl::Status Refusal() const { return absl::ResourceExhaustedError(settings_.refusal); }

 private:
  friend class Lease;

  absl::Status Exchange(const IdleTimer* holder, int64_t held, int64_t wanted);

  const Settings settings_;
  std::mutex mutex_;
  int64_t used_ = 0;
  std::multiset<const IdleTimer*> holders_;
};

// A part of a budget, which starts empty and is given back by the destructor.
class Lease final : public Allowance {
 public:
  // Both must outlive the lease. `holder` is null for work that never waits for a caller.
  explicit Lease(Budget& budget, const IdleTimer* holder = nullptr)
      : budget_(budget), holder_(holder) {}
  Lease(const Lease&) = delete;
  ~Lease() override { Clear(); }

  // A refusal leaves the lease as it was. Shrinking is never refused.
  absl::Status Resize(int64_t amount);
  absl::Status Grow(int64_t amount) override { return Resize(amount_ + amount); }
  void Clear() { Resize(0).IgnoreError(); }

 private:
  Budget& budget_;
  const IdleTimer* const holder_;
  int64_t amount_ = 0;
  int64_t held_ = 0;  // The amount, rounded down to whole steps.
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_BUDGET_H_
