#include "core/data/folds.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <vector>

#include "tests/support/random_data.h"

namespace nsnt {
namespace {

// Rows of up to `groups` groups and `times` times, each of them absent at 0.
Dataset RelatedRows(size_t rows, size_t groups, size_t times, Random& random) {
  Dataset data = RandomDataset({.rows = rows, .classes = random.Below(2) == 0 ? 0 : 3}, random);
  for (size_t row = 0; row < rows; ++row) {
    // The product makes a few groups large and many small.
    if (groups > 0)
      data.groups.push_back(static_cast<uint32_t>(random.Uniform() * random.Uniform() * groups));
    if (times > 0) data.times.push_back(static_cast<double>(random.Below(times)));
  }
  return data;
}

void ExpectGroupsApart(const Dataset& data, const Fold& fold) {
  EXPECT_FALSE(fold.fit.empty());
  EXPECT_TRUE(std::ranges::is_sorted(fold.fit) && std::ranges::is_sorted(fold.check));
  if (data.groups.empty()) return;
  const std::vector<uint32_t> groups = Gather(data.groups, fold.fit);
  const std::set<uint32_t> fitted(groups.begin(), groups.end());
  for (const RowIndex row : fold.check) ASSERT_FALSE(fitted.contains(data.groups[row]));
}

void ExpectCheckedLater(const Dataset& data, const Fold& fold) {
  if (data.times.empty() || fold.check.empty()) return;
  EXPECT_LT(std::ranges::max(Gather(data.times, fold.fit)),
            std::ranges::min(Gather(data.times, fold.check)));
}

TEST(Folds, NoGroupLiesOnBothSidesAndChoicesLookForward) {
  size_t checked = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const size_t count = 10 + random.Below(200);
    const size_t groups = seed % 3 == 0 ? 0 : 1 + random.Below(2 * count);
    const Dataset data =
        RelatedRows(count, groups, seed % 3 == 1 ? 0 : 1 + random.Below(50), random);
    const RowList rows = EvenSample(AllRows(count), count - random.Below(5));

    std::vector<Fold> choices = CrossValidationFolds(data, rows, 5, random);
    choices.push_back(SetAside(data, rows, random.Uniform() / 2, random));
    for (const Fold& fold : choices) {
      ExpectGroupsApart(data, fold);
      ExpectCheckedLater(data, fold);
      checked += fold.check.size();
    }
    std::vector<Fold> wholes = MixedFolds(data, rows, 5, random);
    wholes.push_back(RandomHalves(data, rows, random));
    for (const Fold& fold : wholes) {
      ExpectGroupsApart(data, fold);
      RowList both;
      std::ranges::merge(fold.fit, fold.check, std::back_inserter(both));
      EXPECT_EQ(both, rows);
    }
  }
  EXPECT_GT(checked, 10'000);
}

TEST(Folds, AboutTheShareIsSetAside) {
  Random random(1);
  for (const Dataset& data :
       {RelatedRows(5000, 3000, 0, random), RelatedRows(5000, 0, 400, random)}) {
    const Fold fold = SetAside(data, AllRows(5000), 0.2, random);
    EXPECT_NEAR(fold.check.size(), 1000, 100);
    EXPECT_EQ(fold.fit.size() + fold.check.size(), 5000);
  }
}

TEST(Folds, APanelWhoseGroupsAllSpanTheCutKeepsMostRowsToFit) {
  Random random(2);
  Dataset data = RelatedRows(2000, 0, 0, random);
  for (uint32_t row = 0; row < 2000; ++row) {
    data.groups.push_back(row % 100);
    data.times.push_back(std::floor(row / 100.0));
  }
  const Fold fold = SetAside(data, AllRows(2000), 0.1, random);
  EXPECT_EQ(fold.fit.size(), 89 * 18);
  EXPECT_EQ(fold.check.size(), 11 * 2);
}

TEST(Folds, ASampleSpansAllTimes) {
  Random random(3);
  const Dataset data = RelatedRows(1000, 0, 10, random);
  EXPECT_EQ(std::ranges::max(Gather(data.times, SampleRows(data, AllRows(1000), 200, random))), 9);
}

}  // namespace
}  // namespace nsnt
