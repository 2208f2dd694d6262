#ifndef NSNT_CORE_BASE_RELAY_H_
#define NSNT_CORE_BASE_RELAY_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>

#include "absl/functional/function_ref.h"
#include "core/base/job.h"

namespace nsnt {

// Shares tasks of some tens of microseconds, too short for ParallelFor, between a leading thread
// and a second one. Both wait by spinning, so the leader works alone for a while whenever the
// second has held it up, as happens on a busy machine.
class Relay {
 public:
  static constexpr size_t kRunners = 2;
  static constexpr size_t kGates = 2;

  // One task of Run. The runner is 0 on the leading thread, and 1 on the other.
  struct Leg {
    size_t index = 0;
    size_t runner = 0;
  };

  // Calls `lead` on this thread, and lends its calls of Run a thread of `job` once one is idle.
  // Call it at most once.
  void Lead(const Job& job, absl::FunctionRef<void()> lead);

  // Runs `count` legs, started in order, and waits. They must not throw. Outside Lead, they all run
  // on this thread.
  void Run(size_t count, absl::FunctionRef<void(Leg)> task);

  // Calls `work` once all earlier legs have been through `gate`. Every leg of a Run must go through
  // the same gates, in the same order.
  void InTurn(size_t gate, Leg leg, absl::FunctionRef<void()> work);

 private:
  using Clock = std::chrono::steady_clock;

  // Each has a cache line to itself.
  struct alignas(64) Counter {
    std::atomic<size_t> value = 0;
  };

  void TakeLegs(size_t runner);
  void Await(size_t runner, absl::FunctionRef<bool()> ready);

  // These count the shared legs of all runs.
  Counter offered_;
  Counter taken_;
  Counter finished_;
  std::array<Counter, kGates> passed_;  // The legs of this run that have been through each gate.
  const absl::FunctionRef<void(Leg)>* task_ = nullptr;
  size_t earlier_legs_ = 0;
  std::atomic<bool> joined_ = false;
  std::atomic<bool> over_ = false;
  Clock::time_point alone_until_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_RELAY_H_
