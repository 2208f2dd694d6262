#include "core/base/relay.h"

#include <algorithm>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "hwy/cache_control.h"

namespace nsnt {

void Relay::Lead(const Job& job, absl::FunctionRef<void()> lead) {
  job.ParallelFor(kRunners, [&](size_t runner) {
    if (runner == 0) {
      const absl::Cleanup end = [this] { over_ = true; };
      lead();
      return;
    }
    for (joined_ = !over_; !over_; TakeLegs(runner)) {
      Await(runner, [this] { return over_ || taken_.value < offered_.value; });
    }
  });
}

void Relay::Run(size_t count, absl::FunctionRef<void(Leg)> task) {
  for (Counter& passed : passed_) passed.value.store(0, std::memory_order_relaxed);
  if (!joined_ || Clock::now() < alone_until_) {
    for (size_t index = 0; index < count; ++index) task({.index = index});
    return;
  }
  task_ = &task;
  earlier_legs_ = offered_.value;
  offered_.value += count;
  TakeLegs(0);
  Await(0, [&] { return finished_.value == earlier_legs_ + count; });
  task_ = nullptr;
}

void Relay::InTurn(size_t gate, Leg leg, absl::FunctionRef<void()> work) {
  std::atomic<size_t>& passed = passed_[gate].value;
  Await(leg.runner, [&] { return passed == leg.index; });
  work();
  passed.store(leg.index + 1, std::memory_order_release);
}

void Relay::TakeLegs(size_t runner) {
  for (size_t leg = taken_.value; leg < offered_.value; leg = taken_.value) {
    if (!taken_.value.compare_exchange_weak(leg, leg + 1)) continue;
    (*task_)({.index = leg - earlier_legs_, .runner = runner});
    ++finished_.value;
  }
}

void Relay::Await(size_t runner, absl::FunctionRef<bool()> ready) {
  // A longer wait means that the other thread is not running.
  constexpr Clock::duration kLongestSpin = std::chrono::microseconds(500);
  constexpr Clock::duration kLongestSleep = std::chrono::milliseconds(2);
  // The leader then works alone for this many times as long, which bounds the share of time lost.
  constexpr int kAloneFactor = 10;

  if (ready()) return;
  const Clock::time_point start = Clock::now();
  Clock::duration waited{};
  while (!ready()) {
    if (waited < kLongestSpin) {
      hwy::Pause();
    } else {
      std::this_thread::sleep_for(std::min(waited / 8, kLongestSleep));
    }
    waited = Clock::now() - start;
  }
  if (runner == 0 && waited >= kLongestSpin) alone_until_ = Clock::now() + kAloneFactor * waited;
}

}  // namespace nsnt
