#include "server/runtime/memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <utility>

namespace nsnt::server {
namespace {

int64_t budget_bytes = 0;
int statm_file = -1;  // Kept open, as descriptors can run out too.
std::atomic<bool> shortage = false;

struct Footprint {
  int64_t mapped = 0;
  int64_t resident = 0;
  int64_t data = 0;
};

// Allocates nothing.
Footprint MeasureFootprint() {
  std::array<char, 160> text = {};
  if (pread(statm_file, text.data(), text.size() - 1, 0) < 0) return {};
  std::array<int64_t, 6> bytes = {};
  char* next = text.data();
  for (int64_t& field : bytes) field = std::strtoll(next, &next, 10) * getpagesize();
  return {bytes[0], bytes[1], bytes[5]};
}

double SoftLimit(int resource) {
  rlimit limit = {};
  getrlimit(resource, &limit);
  return static_cast<double>(limit.rlim_cur);
}

bool FitsNow(size_t bytes, double share) {
  const Footprint now = MeasureFootprint();
  const auto fits = [&](int64_t used, double limit) {
    return static_cast<double>(used) + static_cast<double>(bytes) <= share * limit;
  };
  return fits(now.resident, static_cast<double>(budget_bytes)) &&
         fits(now.mapped, SoftLimit(RLIMIT_AS)) && fits(now.data, SoftLimit(RLIMIT_DATA));
}

}  // namespace

void SetMemoryBudget(int64_t bytes) {
  budget_bytes = bytes;
  statm_file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  // Each further arena would take 64 MB of the address space.
  if (SoftLimit(RLIMIT_AS) < static_cast<double>(RLIM_INFINITY)) mallopt(M_ARENA_MAX, 1);
}

int64_t MemoryBudget() { return budget_bytes; }

int64_t MemoryInUse() { return MeasureFootprint().resident; }

bool HasMemoryFor(size_t bytes, double share) {
  if (budget_bytes == 0 || FitsNow(bytes, share)) return true;
  malloc_trim(0);
  if (FitsNow(bytes, share)) return true;
  shortage = true;
  return false;
}

bool TakeMemoryShortage() {
  constexpr double kMuch = 0.5;
  if (!shortage.exchange(false)) return false;
  malloc_trim(0);
  return !FitsNow(0, kMuch);
}

absl::Status OutOfMemory() {
  return absl::ResourceExhaustedError(
      "the server has too little memory for this; send less data at once, or try again later (the "
      "server's --max-memory)");
}

}  // namespace nsnt::server
