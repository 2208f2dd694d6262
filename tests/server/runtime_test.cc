#include <gtest/gtest.h>

#include <atomic>
#include <fstream>
#include <latch>
#include <map>
#include <string>
#include <thread>

#include "server/runtime/budget.h"
#include "server/runtime/linux.h"
#include "server/runtime/work_queue.h"
#include "tests/server/scratch.h"

namespace nsnt::server {
namespace {

std::optional<double> QuotaWith(const std::string& groups,
                                const std::map<std::string, std::string>& cgroup_files,
                                decltype(CpuQuota) quota = CpuQuota) {
  const Scratch root;
  const auto write = [&](const std::string& file, const std::string& text) {
    std::filesystem::create_directories((root.path / file).parent_path());
    std::ofstream(root.path / file) << text << "\n";
  };
  write("proc/self/cgroup", groups);
  for (const auto& [file, text] : cgroup_files) write("sys/fs/cgroup/" + file, text);
  return quota(root.path);
}

TEST(CpuQuota, ReadsVersion2) {
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "150000 100000"}}), 1.5);
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "max 100000"}}), std::nullopt);
}

TEST(CpuQuota, TakesTheTightestOfNestedGroups) {
  EXPECT_EQ(QuotaWith("0::/pod/app/main", {{"pod/cpu.max", "200000 100000"},
                                           {"pod/app/cpu.max", "400000 100000"},
                                           {"pod/app/main/cpu.max", "max 100000"},
                                           {"other/cpu.max", "10000 100000"}}),
            2);
}

TEST(CpuQuota, ReadsVersion1MountedAtTheContainersOwnGroup) {
  const auto with_quota = [](const std::string& quota) {
    return QuotaWith(
        "5:memory:/docker/a1\n4:cpu,cpuacct:/docker/a1",
        {{"cpu,cpuacct/cpu.cfs_quota_us", quota}, {"cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  };
  EXPECT_EQ(with_quota("50000"), 0.5);
  EXPECT_EQ(with_quota("-1"), std::nullopt);
}

TEST(MemoryQuota, ReadsBothVersions) {
  EXPECT_EQ(
      QuotaWith("0::/a/b", {{"a/memory.max", "1024"}, {"a/b/memory.max", "max"}}, MemoryQuota),
      1024);
  EXPECT_EQ(QuotaWith("0::/", {{"memory.max", "max"}}, MemoryQuota), std::nullopt);
  EXPECT_EQ(QuotaWith("5:memory:/a", {{"memory/memory.limit_in_bytes", "2048"}}, MemoryQuota),
            2048);
}

TEST(Budget, ARefusalCutsOffOnlyTheHolderThatHasBeenIdleLongest) {
  std::string cut;
  IdleTimer stalled([&] { cut += "stalled"; });
  IdleTimer slow([&] { cut += "slow"; });
  Budget places({.capacity = 2});
  Lease lost(places, &stalled);
  Lease kept(places, &slow);
  Lease newcomer(places);
  ASSERT_TRUE(lost.Resize(1).ok() && kept.Resize(1).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(newcomer.Resize(1)));
  EXPECT_EQ(cut, "");

  stalled.Start();
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  slow.Start();
  EXPECT_FALSE(newcomer.Resize(1).ok());
  EXPECT_EQ(cut, "stalled");
  lost.Clear();
  EXPECT_TRUE(newcomer.Resize(1).ok());
}

TEST(Budget, AHolderWithinTheTimeoutStaysAndASmallLeaseIsNeverRefused) {
  IdleTimer paused([] { ADD_FAILURE(); });
  Budget bytes({.capacity = 100, .step = 10, .idle_timeout = std::chrono::hours(1)});
  Lease small(bytes);
  {
    Lease large(bytes, &paused);
    ASSERT_TRUE(large.Resize(109).ok());
    paused.Start();
    EXPECT_TRUE(small.Resize(9).ok());
    EXPECT_FALSE(small.Grow(1).ok());
  }
  EXPECT_TRUE(small.Grow(100).ok());
  EXPECT_FALSE(small.Grow(1).ok());
}

TEST(WorkQueue, RefusesPastItsCapacityAndNeverRunsAWithdrawnTask) {
  std::latch started(1);
  std::latch proceed(1);
  std::string ran;
  const char owners[4] = {};
  {
    WorkQueue queue(/*threads=*/1, /*capacity=*/2);
    const auto submit = [&](int task) {
      return queue.Submit(&owners[task], [&, task] {
        if (task == 0) started.count_down();
        proceed.wait();
        ran += std::to_string(task);
      });
    };
    ASSERT_TRUE(submit(0).ok());
    started.wait();
    EXPECT_TRUE(submit(1).ok() && submit(2).ok());
    EXPECT_TRUE(absl::IsResourceExhausted(submit(3)));
    EXPECT_FALSE(queue.Withdraw(&owners[0]));
    EXPECT_TRUE(queue.Withdraw(&owners[1]));
    EXPECT_TRUE(submit(3).ok());
    proceed.count_down();
  }
  EXPECT_EQ(ran, "023");
}

}  // namespace
}  // namespace nsnt::server
