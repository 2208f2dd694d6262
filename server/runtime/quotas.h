// What the system allows this process.
#ifndef NSNT_SERVER_RUNTIME_QUOTAS_H_
#define NSNT_SERVER_RUNTIME_QUOTAS_H_

#include <cstdint>
#include <filesystem>
#include <optional>

namespace nsnt::server {

// The tightest quota, in CPUs or bytes, on this process's cgroup (v1 or v2) and those above it.
// `root` is the folder that holds proc/ and sys/.
std::optional<double> CpuQuota(const std::filesystem::path& root = "/");
std::optional<double> MemoryQuota(const std::filesystem::path& root = "/");

// How many threads can run at once: the least of the CPU affinity and the quota, rounded up.
int UsableCpus();

// The least of the machine's memory and the quota, in bytes.
int64_t UsableMemory();

// How many files and sockets may be open at once.
int64_t UsableDescriptors();

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_QUOTAS_H_
