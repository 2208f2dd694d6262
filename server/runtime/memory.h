// The memory budget of the whole process. No operation estimates its needs: operator new refuses a
// refusable allocation (see refusable.h) that would pass the budget, which fails that one call.
// Thread-safe.
#ifndef NSNT_SERVER_RUNTIME_MEMORY_H_
#define NSNT_SERVER_RUNTIME_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace nsnt::server {

// Shares of the budget. Work that holds much is refused first, so that the rest goes on.
inline constexpr double kShareForLargeWork = 0.8;
inline constexpr double kShareForModestWork = 0.87;
inline constexpr double kShareForLargeReads = 0.92;
inline constexpr double kShareForAnyRead = 0.97;

// Memory is measured again after this much growth. A call that needs less is never refused.
inline constexpr int64_t kUncheckedBytes = 1 << 20;

// Call it before any thread starts. Until then nothing is refused.
void SetMemoryBudget(int64_t bytes);
int64_t MemoryBudget();

// What the process holds, in bytes.
int64_t MemoryInUse();

// Whether `bytes` more would stay within `share` of the budget, and of any limit set by ulimit.
bool HasMemoryFor(size_t bytes, double share = kShareForLargeWork);

// Whether HasMemoryFor has said no since this was last called, and much is still held. If little
// is, the call that was refused was itself the cause.
bool TakeMemoryShortage();

// What a call that is refused memory ends with.
absl::Status OutOfMemory();

// Starts counting what this thread holds from zero.
void StartCountingMemory();

// For operator new and delete. Admit is asked only about refusable allocations.
bool AdmitAllocation(size_t bytes);
void CountAllocation(size_t bytes);
void CountRelease(size_t bytes);

// Protobuf crashes if it is refused a map's table or a string that is moved into a list. So an
// allocation of such a size passes, and the next is refused instead. Moving a message into a list
// with Add(&&) has the same fault: assign to Add()'s result.
constexpr bool IsSafeToRefuse(size_t bytes) {
  const bool may_be_table = bytes >= 64 && bytes < kUncheckedBytes && (bytes & (bytes - 1)) == 0;
  return !may_be_table && bytes != sizeof(std::string);
}

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_MEMORY_H_
