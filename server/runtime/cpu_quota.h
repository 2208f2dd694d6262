#ifndef NSNT_SERVER_RUNTIME_CPU_QUOTA_H_
#define NSNT_SERVER_RUNTIME_CPU_QUOTA_H_

#include <filesystem>
#include <optional>

namespace nsnt::server {

// The tightest CPU quota, in CPUs, on this process's cgroup (v1 or v2) and those above it. `root`
// is the folder that holds proc/ and sys/.
std::optional<double> CpuQuota(const std::filesystem::path& root = "/");

// How many threads can run at once: the least of the CPU affinity and the quota, rounded up.
int UsableCpus();

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_CPU_QUOTA_H_
