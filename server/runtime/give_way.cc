#include "server/runtime/give_way.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <utility>

namespace nsnt::server {

void GiveWayToSmallCalls(int64_t calls_started) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kTurn(100);
  constexpr std::chrono::milliseconds kLately(100);
  // On Linux, 0 means this thread, and the process's id its first.
  thread_local const bool lowered =
      getpriority(PRIO_PROCESS, 0) > getpriority(PRIO_PROCESS, getpid());
  thread_local int64_t seen = calls_started;
  thread_local Clock::time_point busy_until;
  thread_local Clock::time_point turn_ends;
  if (!lowered) return;
  const Clock::time_point now = Clock::now();
  if (std::exchange(seen, calls_started) != calls_started) busy_until = now + kLately;
  if (now < turn_ends || now > busy_until) return;
  sched_yield();
  turn_ends = Clock::now() + kTurn;
}

}  // namespace nsnt::server
