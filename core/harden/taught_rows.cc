#include "core/harden/taught_rows.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/distill/extra_rows.h"

namespace nsnt::hardening {
namespace {

// Extra rows top the table up, within a budget of cells and of copies of a row.
constexpr size_t kWantedRows = 20'000;
constexpr size_t kMostExtraCells = 4'000'000;
constexpr size_t kMostExtraRowsPerRow = 50;

// These bound the cost of a wide table.
constexpr size_t kMostFeatures = 128;
constexpr size_t kMostTerms = 512;
constexpr size_t kMostCategoryTerms = 32;
constexpr size_t kRankingRows = 4096;
constexpr size_t kRankingGroups = 8;

size_t ExtraRowCount(size_t rows, size_t features) {
  return std::min({kWantedRows - std::min(rows, kWantedRows), kMostExtraCells / features,
                   kMostExtraRowsPerRow * rows});
}

Scale Standardise(ScoreMatrix& scores) {
  const auto [low, high] = std::ranges::minmax(scores.values);
  const double half_range = high / 2 - low / 2;
  const Scale scale = {.center = std::midpoint(low, high),
                       .scale = half_range > 0 ? half_range : 1};
  for (double& value : scores.values) value = (value - scale.center) / scale.scale;
  return scale;
}

// The scores' squares that the means of a few ranges of `feature` account for, over `rows`.
double Relevance(const TaughtRows& taught, int feature, RowList rows) {
  const auto cell = [&](RowIndex row) {
    const double value = taught.table.columns[feature][row];
    return IsMissing(value) ? std::numeric_limits<double>::infinity() : value;
  };
  std::ranges::stable_sort(rows, {}, cell);
  std::vector<double> sums(taught.scores.width);
  double between = 0;
  for (size_t start = 0, end = 1; end <= rows.size(); ++end) {
    for (size_t s = 0; s < sums.size(); ++s) sums[s] += taught.scores.Row(rows[end - 1])[s];
    const bool at_edge = end < rows.size() && cell(rows[end]) != cell(rows[end - 1]);
    const bool full = start * kRankingGroups / rows.size() != end * kRankingGroups / rows.size();
    if (end < rows.size() && !(at_edge && full)) continue;
    for (double& sum : sums) between += std::pow(std::exchange(sum, 0), 2) / (end - start);
    start = end;
  }
  return between;
}

std::vector<int> FeaturesByRelevance(const TaughtRows& taught, const Job& job) {
  const RowList rows = EvenSample(AllRows(taught.table.RowCount()), kRankingRows);
  std::vector<int> features(taught.table.columns.size());
  std::iota(features.begin(), features.end(), 0);
  std::vector<double> relevance(features.size());
  job.ParallelFor(features.size(), [&](size_t feature) {
    if (!job.Cancelled()) relevance[feature] = Relevance(taught, features[feature], rows);
  });
  std::ranges::stable_sort(features, std::greater(), [&](int index) { return relevance[index]; });
  return features;
}

// The commonest categories among `cells`.
std::vector<int> CommonCategories(std::span<const double> cells, size_t categories) {
  std::vector<size_t> counts(categories);
  for (const double cell : cells) {
    if (cell >= 0) ++counts[static_cast<size_t>(cell)];
  }
  std::vector<int> common(categories);
  std::iota(common.begin(), common.end(), 0);
  std::ranges::stable_sort(common, std::greater(), [&](int category) { return counts[category]; });
  common.resize(std::min(categories, kMostCategoryTerms));
  return common;
}

void OfferTerms(int index, TaughtRows& taught) {
  const Feature& feature = taught.schema.features[index];
  const auto cells = std::span(taught.table.columns[index]).first(taught.sources.size());
  const bool has_gaps = std::ranges::any_of(cells, IsMissing);
  if (feature.IsCategorical()) {
    std::vector<int> categories = CommonCategories(cells, feature.categories.size());
    std::erase(categories, static_cast<int>(feature.typical));  // So an unseen label is like it.
    for (const int category : categories) {
      taught.terms.push_back(
          {.kind = Term::Kind::kCategory, .feature = index, .category = category});
    }
  } else {
    // Special codes were recoded as the typical value, and must count as the fill does.
    const bool exact = feature.whole_numbers || !feature.special_codes.empty();
    const double slack = exact ? 0 : feature.spread / 100;
    taught.terms.push_back({.feature = index, .fill = ShortDecimalNear(feature.typical, slack)});
  }
  if (has_gaps) taught.terms.push_back({.kind = Term::Kind::kMissing, .feature = index});
}

// Adding one number to every class's score changes no probability, so no tree need imitate it.
void CenterEachRow(ScoreMatrix& scores) {
  for (size_t row = 0; row < scores.RowCount(); ++row) {
    const std::span<double> values = scores.Row(row);
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
    for (double& value : values) value -= mean;
  }
}

}  // namespace

std::vector<double> TaughtRows::WeightsOf(RowSpan rows) const { return Gather(weights, rows); }

std::vector<double> TaughtRows::ScoresOf(RowSpan rows, size_t score) const {
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(),
                         [&](RowIndex row) { return scores.Row(row)[score]; });
  return values;
}

absl::StatusOr<TaughtRows> TeachRows(const TrainingSet& set, const Teacher& teacher, Random random,
                                     const Job& job) {
  const Dataset& data = set.data;
  RowList rows(set.rows.begin(), set.rows.end());
  random.Shuffle(rows);
  TaughtRows taught = {.schema = data.schema,
                       .objective = set.objective,
                       .table = data.table.Select(rows),
                       .sources = rows};
  const size_t extra_rows = ExtraRowCount(rows.size(), data.table.columns.size());
  AppendExtraRows(data.schema, extra_rows, random, job, taught.table);
  NSNT_RETURN_IF_ERROR(job.Check());

  taught.scores = teacher(taught.table);
  const double heaviest = std::ranges::max(data.weights);
  for (size_t row = 0; row < taught.table.RowCount(); ++row) {
    constexpr double kLeastWeight = 1e-100;  // Keeps products of weights from underflowing.
    taught.weights.push_back(
        std::max(data.weights[rows[taught.Origin(row)]] / heaviest, kLeastWeight));
  }
  if (taught.scores.width > 1) CenterEachRow(taught.scores);
  taught.score_scale = Standardise(taught.scores);

  for (const int feature : FeaturesByRelevance(taught, job)) {
    if (taught.features.size() == kMostFeatures) break;
    taught.features.push_back(feature);
    if (taught.terms.size() < kMostTerms) OfferTerms(feature, taught);
  }
  NSNT_RETURN_IF_ERROR(job.Check());
  return taught;
}

}  // namespace nsnt::hardening
