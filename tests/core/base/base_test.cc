#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <latch>
#include <limits>
#include <new>
#include <numeric>
#include <set>
#include <thread>
#include <vector>

#include "core/base/decimal.h"
#include "core/base/job.h"
#include "core/base/random.h"
#include "core/base/relay.h"

namespace nsnt {
namespace {

TEST(DecimalTest, PrintsEverydayNumbersWithoutAnExponent) {
  EXPECT_EQ(FormatNumber(100000), "100000");
  EXPECT_EQ(FormatNumber(-0.00025), "-0.00025");
  EXPECT_EQ(FormatNumber(1e-9), "1e-09");
}

TEST(DecimalTest, ThresholdsAreShortAndNearTheMiddle) {
  EXPECT_EQ(ShortDecimalBetween(5.4, 5.5), 5.45);
  EXPECT_EQ(ShortDecimalBetween(27.3, 33.1), 30);
  EXPECT_EQ(ShortDecimalBetween(0, 1), 0.5);
  EXPECT_EQ(ShortDecimalBetween(-0.3, 0.4), 0);
}

TEST(DecimalTest, AThresholdSeparatesAnyTwoValuesAndSurvivesPrinting) {
  Random random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const double low = random.Normal() * std::pow(10, 600 * random.Uniform() - 300);
    const double gap = std::abs(low) * std::pow(10, 2 - 20 * random.Uniform());
    const double high = std::nextafter(low + gap, std::numeric_limits<double>::infinity());
    const double threshold = ShortDecimalBetween(low, high);
    ASSERT_LT(low, threshold);
    ASSERT_LE(threshold, high);
    ASSERT_EQ(std::strtod(FormatNumber(threshold).c_str(), nullptr), threshold);
  }
}

TEST(JobTest, ParallelForRunsEachTaskOnce) {
  std::vector<int> runs(100);
  Job{.threads = 3}.ParallelFor(runs.size(), [&](size_t task) { ++runs[task]; });
  EXPECT_EQ(runs, std::vector<int>(100, 1));
}

TEST(JobTest, NestedLoopsRunEachTaskOnceOnNoMoreThreadsThanTheJobHas) {
  const Job job{.threads = 3};
  std::vector<int> runs(1000);
  std::vector<std::thread::id> ids(runs.size());
  job.ParallelFor(10, [&](size_t outer) {
    job.ParallelFor(10, [&](size_t middle) {
      job.ParallelFor(10, [&](size_t inner) {
        const size_t task = 100 * outer + 10 * middle + inner;
        ++runs[task];
        ids[task] = std::this_thread::get_id();
      });
    });
  });
  EXPECT_EQ(runs, std::vector<int>(1000, 1));
  EXPECT_LE(std::set(ids.begin(), ids.end()).size(), 3);
}

TEST(JobTest, AThreadThatRunsOutOfWorkJoinsANestedLoop) {
  const Job job{.threads = 2};
  for (const size_t long_task : {0, 1}) {
    std::latch both_outer(2);
    std::latch both_inner(2);
    std::vector<std::thread::id> ids(2);
    job.ParallelFor(2, [&](size_t outer) {
      both_outer.arrive_and_wait();
      if (outer != long_task) return;
      job.ParallelFor(2, [&](size_t inner) {
        ids[inner] = std::this_thread::get_id();
        both_inner.arrive_and_wait();
      });
    });
    EXPECT_NE(ids[0], ids[1]);
  }
}

TEST(JobTest, AnExceptionOnAnotherThreadReachesTheCaller) {
  const Job job{.threads = 2};
  std::latch both(2);
  const auto task = [&](size_t index) {
    both.arrive_and_wait();
    if (index == 1) throw std::bad_alloc();
  };
  EXPECT_THROW(job.ParallelFor(2, task), std::bad_alloc);
}

TEST(JobTest, APartReportsWithinItsRange) {
  double reported = 0;
  const Job job{.on_progress = [&](std::string_view, double fraction) { reported = fraction; }};
  job.Part(0.5, 1).Part(0, 0.5).Report("stage", 0.5);
  EXPECT_EQ(reported, 0.625);
}

TEST(RelayTest, LegsPassEachGateInOrderWhenBothThreadsRun) {
  std::vector<size_t> in_order(5);
  std::iota(in_order.begin(), in_order.end(), 0);
  Relay relay;
  relay.Lead({.threads = 2}, [&] {
    std::atomic<int> shared_legs = 0;
    while (shared_legs < 20) {
      std::array<std::vector<size_t>, Relay::kGates> passed;
      relay.Run(in_order.size(), [&](Relay::Leg leg) {
        shared_legs += static_cast<int>(leg.runner);
        std::this_thread::yield();
        for (size_t gate = 0; gate < passed.size(); ++gate) {
          relay.InTurn(gate, leg, [&] { passed[gate].push_back(leg.index); });
        }
      });
      for (const std::vector<size_t>& legs : passed) ASSERT_EQ(legs, in_order);
    }
  });
}

TEST(RelayTest, ALeaderThatThrowsReleasesTheOtherThread) {
  const auto lead = [] {
    Relay relay;
    relay.Lead({.threads = 2}, [&] {
      for (std::atomic<bool> joined = false; !joined;) {
        relay.Run(2, [&](Relay::Leg leg) {
          if (leg.runner == 1) joined = true;
          std::this_thread::yield();
        });
      }
      throw std::bad_alloc();
    });
  };
  EXPECT_THROW(lead(), std::bad_alloc);
}

}  // namespace
}  // namespace nsnt
