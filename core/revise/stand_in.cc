#include "core/revise/stand_in.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "core/assess/card_statistics.h"
#include "core/assess/stability.h"
#include "core/base/random.h"
#include "core/model/card_lines.h"
#include "core/model/leaf_flags.h"
#include "core/revise/changes.h"
#include "core/train/evidence.h"

namespace nsnt {
namespace {

constexpr size_t kStandInRows = 4096;
// An even spread reaches this many standard deviations from its middle.
constexpr double kEvenReach = 1.73;

// The bins of a feature in training; a single one where the file has none.
v1::FeatureBins BinsOf(const Model& model, int index) {
  const Feature& feature = model.schema.features[index];
  if (index < model.report.feature_bins_size() &&
      BinsFit(model.report.feature_bins(index), feature)) {
    return model.report.feature_bins(index);
  }
  const double gaps = static_cast<double>(feature.missing_rows) /
                      std::max(1.0, static_cast<double>(model.report.training_rows()));
  v1::FeatureBins bins;
  bins.add_shares(1 - gaps);
  bins.add_shares(gaps);
  return bins;
}

// The number that lies `way` through `bin`. An outer bin is as wide as its neighbour, at most.
double NumberInBin(const Feature& feature, const v1::FeatureBins& bins, int bin, double way) {
  const auto& edges = bins.edges();
  const int count = edges.size();
  double low = std::max(feature.min, feature.typical - kEvenReach * feature.spread);
  double high = std::min(feature.max, feature.typical + kEvenReach * feature.spread);
  if (count > 0) {
    const auto width = [&](int first) {
      return count > 1 ? std::max(edges[first + 1] - edges[first], feature.spread) : feature.spread;
    };
    low = bin > 0 ? edges[bin - 1] : std::max(feature.min, edges[0] - width(0));
    high = bin < count ? edges[bin] : std::min(feature.max, low + width(count - 2));
  }
  for (const double code : feature.special_codes) {
    const bool inside = (bin == 0 || code >= edges[bin - 1]) && (bin == count || code < edges[bin]);
    if (inside && (high <= feature.min || low > feature.max)) return code;
  }
  low = std::clamp(low, feature.min, std::max(feature.min, feature.max));
  const double value = std::lerp(low, std::max(low, high), way);
  if (!std::isfinite(value)) return feature.typical;
  return feature.whole_numbers ? std::max(std::ceil(low), std::floor(value)) : value;
}

std::vector<double> StandInColumn(const Model& model, int index) {
  const Feature& feature = model.schema.features[index];
  const v1::FeatureBins bins = BinsOf(model, index);
  std::vector<int> rare(feature.categories.size());
  std::iota(rare.begin(), rare.end(), 0);
  for (const int common : bins.categories()) std::erase(rare, common);
  std::vector<double> cells;
  double reached = 0;
  for (int bin = 0; bin + 1 < bins.shares_size(); ++bin) {
    reached = std::min(1.0, reached + std::max(0.0, bins.shares(bin)));
    const size_t count = static_cast<size_t>(std::round(reached * kStandInRows)) - cells.size();
    for (size_t i = 0; i < count; ++i) {
      const double way = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
      if (!feature.IsCategorical()) {
        cells.push_back(NumberInBin(feature, bins, bin, way));
      } else if (bin < bins.categories_size()) {
        cells.push_back(bins.categories(bin));
      } else {
        cells.push_back(rare.empty() ? kUnseenCategory : rare[i * rare.size() / count]);
      }
    }
  }
  cells.resize(kStandInRows, kMissing);
  Random(index).Shuffle(cells);
  return cells;
}

// The real mean of each curve is taken to have moved as far as its mean on the made-up rows.
void AnchorStatistics(const Model& parent, const Dataset& rows, bool same_rules, Model& model) {
  const v1::CardStatistics& real = *parent.card_statistics;
  const v1::CardStatistics before =
      *MeasureCard(parent.predictor, rows, AllRows(kStandInRows), real.sample());
  v1::CardStatistics& after = *model.card_statistics;
  const auto& old_items = parent.predictor.shape->Curves().items;
  const int scores = model.predictor.objective.ScoreCount();
  for (int place = 0; const Scorecard::Item& item : model.predictor.shape->Curves().items) {
    const auto old = std::ranges::find(old_items, item.feature, &Scorecard::Item::feature);
    for (int score = 0; score < scores; ++score, ++place) {
      if (old == old_items.end()) continue;
      const int from = static_cast<int>(old - old_items.begin()) * scores + score;
      after.set_curve_means(
          place, real.curve_means(from) + (after.curve_means(place) - before.curve_means(from)));
    }
  }
  for (int feature = 0; feature < real.ordinary_size(); ++feature) {
    if (real.ordinary(feature).ByteSizeLong() == 0) continue;
    *after.mutable_ordinary(feature) = real.ordinary(feature);
  }
  if (before.score_spread() > 0) {
    after.set_score_spread(after.score_spread() / before.score_spread() * real.score_spread());
  }
  for (int rule = 0; same_rules && rule < real.rules_size(); ++rule) {
    if (after.rules(rule).SerializeAsString() == before.rules(rule).SerializeAsString()) {
      *after.mutable_rules(rule) = real.rules(rule);
    } else {
      *after.mutable_rules(rule)->mutable_shares() = real.rules(rule).shares();
    }
  }
}

}  // namespace

absl::Status EstimateCardFigures(const Model& parent, Model& model) {
  Dataset rows{.schema = model.schema,
               .target = std::vector<double>(kStandInRows),
               .weights = std::vector<double>(kStandInRows, 1)};
  for (int feature = 0; feature < model.schema.FeatureCount(); ++feature) {
    rows.table.columns.push_back(StandInColumn(parent, feature));
  }
  const Partition parts{.training = AllRows(kStandInRows)};
  const auto old_rules = RuleConditions(parent.predictor.tree, model.schema);
  const auto new_rules = RuleConditions(model.predictor.tree, model.schema);

  model.card_statistics = MeasureCard(model.predictor, rows, parts.training, v1::SAMPLE_TRAINING);
  model.card_statistics->clear_lines();
  model.card_statistics->clear_rows();
  if (parent.card_statistics) AnchorStatistics(parent, rows, old_rules == new_rules, model);

  model.evidence = GatherEvidence({.predictor = model.predictor}, rows, parts);
  std::vector<int64_t> supports(new_rules.size());
  for (size_t rule = 0; rule < new_rules.size(); ++rule) {
    v1::LeafEvidence& evidence = model.evidence[rule];
    evidence.clear_outcome();
    for (size_t old = 0; old < old_rules.size(); ++old) {
      const auto [own, other] = std::ranges::mismatch(new_rules[rule], old_rules[old]);
      if (own != new_rules[rule].end()) continue;
      supports[rule] += parent.evidence[old].support();
      if (other == old_rules[old].end())
        *evidence.mutable_outcome() = parent.evidence[old].outcome();
    }
    evidence.set_support(supports[rule]);
  }
  if (std::ranges::max(supports) == 0) {
    return absl::InvalidArgumentError(
        "every rule of the card is new, so give a table of evidence to count their rows on");
  }
  FlagDoubtfulLeaves(supports, model);
  return absl::OkStatus();
}

}  // namespace nsnt
