#include "core/train/extreme_rows.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "core/base/decimal.h"
#include "core/data/weights.h"
#include "core/tree/summary.h"

namespace nsnt {
namespace {

// A smaller table may well be a summary, whose rows differ greatly in size.
constexpr size_t kFewestRowsToLimit = 100;
// A row may weigh this many times the row of this rank, or more in a large table. Lower limits
// would touch tables whose weights are merely skewed.
constexpr size_t kOrdinaryWeightRank = 5;
constexpr double kMostWeightRatio = 10;
constexpr double kMostWeightRatioPerRow = 0.002;

// A light row weighs less than this share of the median.
constexpr double kLightWeightShare = 0.05;
// Its number is extreme at this many times the distance from the mean of any row that is not light,
// and of the row of this rank: so many light rows together are evidence.
constexpr double kExtremeDistanceRatio = 2;
constexpr size_t kOrdinaryDistanceRank = 20;

// The largest of `values` has rank 1. A rank past the last gives the least.
double ValueOfRank(std::vector<double> values, size_t rank) {
  const auto place = values.begin() + std::min(rank, values.size()) - 1;
  std::ranges::nth_element(values, place, std::greater<>());
  return *place;
}

RowList RowsWithSameFeatures(const Table& table, RowIndex row) {
  RowList rows = AllRows(table.RowCount());
  for (const std::vector<double>& cells : table.columns) {
    std::erase_if(rows, [&](RowIndex other) {
      return IsMissing(cells[row]) ? !IsMissing(cells[other]) : cells[other] != cells[row];
    });
  }
  return rows;
}

// Weights may be counts of each outcome, so with `keep_ratios` rows of equal features shrink alike.
void LowerWeightsTo(double limit, bool keep_ratios, Dataset& data) {
  const std::vector<double> given = data.weights;
  for (RowIndex row = 0; row < given.size(); ++row) {
    if (given[row] <= limit) continue;
    const RowList alike = keep_ratios ? RowsWithSameFeatures(data.table, row) : RowList{row};
    double before = 0;
    double after = 0;
    for (const RowIndex other : alike) {
      before += given[other];
      after += std::min(limit, given[other]);
    }
    for (const RowIndex other : alike) data.weights[other] = given[other] * (after / before);
  }
  NormalizeWeights(data);
}

}  // namespace

std::optional<Advice> LimitHeavyRows(const v1::TrainOptions& options, Dataset& data) {
  const size_t rows = data.RowCount();
  const double heaviest = std::ranges::max(data.weights);
  const double share = heaviest / std::accumulate(data.weights.begin(), data.weights.end(), 0.0);
  const double limit =
      ValueOfRank(data.weights, kOrdinaryWeightRank) *
      std::max(kMostWeightRatio, kMostWeightRatioPerRow * static_cast<double>(rows));
  // An effect is estimated within each arm, and other weights would bias it.
  const bool lowers = heaviest > limit && rows >= kFewestRowsToLimit && data.treated.empty();
  if (!lowers && (share <= 0.5 || rows == 1)) return std::nullopt;

  const std::string what = options.exposure().empty() ? "weight"
                           : options.weight().empty() ? "exposure"
                                                      : "weight times exposure";
  Advice warning("one row holds ", share > 0.5 ? "most" : "much", " of the ", what, " (",
                 FormatNumber(RoundToDigits(heaviest * data.weight_unit, 6)), ", or ",
                 FormatNumber(RoundToDigits(100 * share, 3)), "% of all), so ",
                 lowers ? "it was given less in the fit, though not in the report's figures"
                        : "it largely decides the model and the report's figures",
                 "; check that it is right");
  if (lowers) LowerWeightsTo(limit, /*keep_ratios=*/!options.weight().empty(), data);
  return warning;
}

void SteadyLightRows(RowSpan rows, Dataset& data) {
  if (data.schema.IsClassification() || !data.treated.empty()) return;
  const double light =
      kLightWeightShare * ValueOfRank(Gather(data.weights, rows), rows.size() / 2 + 1);
  Moments target;
  for (const RowIndex row : rows) target.Merge({data.weights[row], data.target[row]});
  std::vector<double> distances(rows.size());
  double reach = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    distances[i] = std::abs(data.target[rows[i]] - target.mean);
    if (data.weights[rows[i]] >= light) reach = std::max(reach, distances[i]);
  }
  reach = std::max(reach, ValueOfRank(distances, kOrdinaryDistanceRank));
  for (size_t i = 0; i < rows.size(); ++i) {
    if (distances[i] <= kExtremeDistanceRatio * reach) continue;
    const RowIndex row = rows[i];
    const double kept = std::max(reach / distances[i], data.weights[row] / light);
    data.target[row] = std::lerp(target.mean, data.target[row], kept);
    data.weights[row] /= kept;
  }
}

}  // namespace nsnt
