#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <vector>

#include "core/base/decimal.h"
#include "core/base/job.h"
#include "core/base/random.h"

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

TEST(JobTest, APartReportsWithinItsRange) {
  double reported = 0;
  const Job job{.on_progress = [&](std::string_view, double fraction) { reported = fraction; }};
  job.Part(0.5, 1).Part(0, 0.5).Report("stage", 0.5);
  EXPECT_EQ(reported, 0.625);
}

}  // namespace
}  // namespace nsnt
