// The memory budget of the whole process. Thread-safe.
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

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_MEMORY_H_
