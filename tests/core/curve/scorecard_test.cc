// The paths for many rows give, to the last bit, what one cell at a time gives.
#include "core/curve/scorecard.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cfloat>
#include <cmath>
#include <vector>

#include "tests/support/random_model.h"

namespace nsnt {
namespace {

// It has jumps, flat pieces, zeros and changes of sign.
Curve RandomCurve(Random& random) {
  Curve curve{.missing_points = random.Normal()};
  Curve::Knot knot = {100 * random.Normal(), random.Normal()};
  for (size_t count = 1 + random.Below(14); count > 0; --count) {
    curve.knots.push_back(knot);
    if (random.Below(6) > 0) knot.at += std::exp(5 * random.Normal());
    if (random.Below(6) > 0) knot.points = random.Below(6) > 0 ? random.Normal() : 0;
  }
  return curve;
}

TEST(CurveBatchTest, EqualsAtOnEveryInstructionSet) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    Random random(1);
    for (int trial = 0; trial < 300; ++trial) {
      const Curve curve = RandomCurve(random);
      std::vector<double> cells = {kMissing, -DBL_MAX, DBL_MAX, 0};
      for (const auto [at, points] : curve.knots) {
        cells.insert(cells.end(), {at, std::nextafter(at, -DBL_MAX), std::nextafter(at, DBL_MAX),
                                   at + random.Normal(), at + 100 * random.Normal()});
      }
      random.Shuffle(cells);
      std::vector<double> points(cells.size());
      curve.AtEach(cells, points.data());
      for (size_t i = 0; i < cells.size(); ++i) {
        ASSERT_EQ(points[i], curve.At(cells[i])) << hwy::TargetName(target) << " " << cells[i];
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

double PlainScore(const Predictor& predictor, Table::RowView row, size_t score) {
  const Scorecard& card = predictor.shape->Curves();
  const int rule = predictor.tree.FindLeaf(row);
  double sum = predictor.tree.leaves[rule].scores[score].intercept;
  for (size_t item = 0; item < card.items.size(); ++item) {
    sum +=
        card.weights[rule][item] * card.items[item].curves[score].At(row[card.items[item].feature]);
  }
  return std::max(sum, predictor.floor);
}

TEST(ScorecardBatchTest, EqualsThePlainSumInAnyOrderOfRows) {
  Random random(2);
  int cards = 0;
  for (const SampleModel& sample : SampleModels()) {
    const Predictor& predictor = sample.model.predictor;
    if (predictor.shape->Curves().items.empty()) continue;
    ++cards;
    const Table& table = sample.rows;
    RowList rows = AllRows(table.RowCount());
    for (int extra = 0; extra < 1500; ++extra) rows.push_back(random.Below(table.RowCount()));
    const ScoreMatrix scores = predictor.Scores(table, rows);
    for (size_t i = 0; i < rows.size(); ++i) {
      for (size_t score = 0; score < scores.width; ++score) {
        ASSERT_EQ(scores.Row(i)[score], PlainScore(predictor, table.Row(rows[i]), score));
      }
    }
  }
  EXPECT_EQ(cards, 3);
}

}  // namespace
}  // namespace nsnt
