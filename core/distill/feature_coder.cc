#include "core/distill/feature_coder.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/base/status_macros.h"
#include "core/curve/simplify.h"
#include "core/data/describe.h"

namespace nsnt {
namespace {

// One byte holds these and the bin of missing cells.
constexpr size_t kMostByteBins = 255;

size_t BinsFor(size_t rows) {
  return std::clamp<size_t>(std::lround(2.5 * std::sqrt(rows)), 16, kMostByteBins);
}

ByteColumn ToByteColumn(const BinnedFeature& binned) {
  ByteColumn column{.bins = std::vector<uint8_t>(binned.bins.size()),
                    .bin_count = binned.missing_bin + size_t{1}};
  std::ranges::transform(binned.bins, column.bins.begin(), [&](uint32_t bin) {
    return static_cast<uint8_t>(bin == binned.missing_bin ? 0 : bin + 1);
  });
  return column;
}

AdditiveModel MeanOf(const std::vector<AdditiveModel>& models) {
  AdditiveModel mean = models.front();
  const auto blend = [](std::vector<double>& means, const std::vector<double>& more, size_t count) {
    for (size_t i = 0; i < means.size(); ++i)
      means[i] += (more[i] - means[i]) / static_cast<double>(count);
  };
  for (size_t i = 1; i < models.size(); ++i) {
    blend(mean.constant, models[i].constant, i + 1);
    for (size_t input = 0; input < mean.tables.size(); ++input) {
      blend(mean.tables[input].values, models[i].tables[input].values, i + 1);
    }
  }
  return mean;
}

// The scores of `table`, that with the largest sum of squares over the rows first.
std::vector<size_t> LeadingScores(const ScoreMatrix& table, std::span<const double> counts,
                                  size_t most) {
  std::vector<double> squares(table.width);
  for (size_t i = 0; i < table.values.size(); ++i) {
    squares[i % table.width] += counts[i / table.width] * table.values[i] * table.values[i];
  }
  std::vector<size_t> scores(table.width);
  std::iota(scores.begin(), scores.end(), 0);
  std::ranges::stable_sort(scores, std::greater(), [&](size_t score) { return squares[score]; });
  scores.resize(std::min(scores.size(), most));
  return scores;
}

}  // namespace

absl::StatusOr<FeatureCoder> FeatureCoder::Fit(const TrainingSet& set, std::span<const Fold> folds,
                                               const Recipe& recipe, const Job& job,
                                               const Fold* trial) {
  FeatureCoder coder;
  coder.recipe_ = recipe;
  coder.features_ = set.data.schema.features;
  coder.edges_.resize(coder.features_.size());
  job.ParallelFor(coder.features_.size(), [&](size_t feature) {
    if (coder.features_[feature].IsCategorical() || job.Cancelled()) return;
    coder.edges_[feature] =
        BinEdges(set.data.table.columns[feature], set.rows, BinsFor(set.rows.size()));
  });
  std::vector<AdditiveInput> inputs = coder.Bin(set.data.table);
  AdditiveSettings settings = recipe.curves;
  settings.most_rounds =
      std::clamp(recipe.curve_steps / set.objective.ScoreCount(), 1, settings.most_rounds);
  const auto fit = [&](const TrainingSet& part) {
    return FitAdditive(inputs, part, settings, job).value_or(AdditiveModel());
  };
  const TrainingSet first = set.On(trial != nullptr ? *trial : folds[0]);
  const AdditiveModel of_first = fit(first);
  NSNT_RETURN_IF_ERROR(job.Check());
  coder.pairs_ = FindPairs(inputs, first, of_first.Scores(inputs, set.data.RowCount()), set.rows,
                           recipe.pairs, job);
  for (const CategoryPair& pair : coder.pairs_) inputs.push_back(pair.Bin(inputs));
  if (trial != nullptr)
    settings.most_rounds = coder.pairs_.empty() ? of_first.rounds : fit(first).rounds;

  coder.fold_models_.resize(folds.size(), of_first);
  const size_t fitted = trial == nullptr && coder.pairs_.empty() ? 1 : 0;
  job.ParallelFor(folds.size() - fitted, [&](size_t task) {
    const Fold& fold = folds[fitted + task];
    coder.fold_models_[fitted + task] = fit(trial != nullptr ? set.On(fold.fit) : set.On(fold));
  });
  NSNT_RETURN_IF_ERROR(job.Check());
  coder.mean_ = MeanOf(coder.fold_models_);
  coder.Summarize(set, inputs);
  return coder;
}

void FeatureCoder::Summarize(const TrainingSet& set, std::span<const AdditiveInput> inputs) {
  effects_.resize(features_.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    const BinnedFeature& binned = inputs[input].binned;
    const ScoreMatrix& table = mean_.tables[input];
    std::vector<double>& counts = counts_.emplace_back(table.RowCount());
    for (const RowIndex row : set.rows) ++counts[binned.bins[row]];
    leading_scores_.push_back(LeadingScores(table, counts, recipe_.category_values));
    if (input >= features_.size()) continue;

    if (HasManyCategories(input)) {
      for (const size_t score : leading_scores_.back()) {
        std::vector<double>& points = effects_[input].emplace_back().category_points;
        for (size_t bin = 0; bin < features_[input].categories.size(); ++bin)
          points.push_back(table.Row(bin)[score]);
      }
    } else if (inputs[input].ordered && table.width == 1) {
      const std::vector<double> places = BinPlaces(set.data.table.columns[input], binned, set.rows);
      std::vector<CurveTarget> targets;
      for (size_t bin = 0; bin < places.size(); ++bin) {
        if (!IsMissing(places[bin]))
          targets.push_back({places[bin], table.values[bin], counts[bin]});
      }
      if (targets.size() < 3) continue;  // The feature's own value says it all.
      Curve curve{.knots = FitPieces(std::move(targets), recipe_.effect_curve,
                                     set.trends[static_cast<int>(input)])};
      if (curve.knots.size() > 1) effects_[input].push_back(std::move(curve));
    }
  }
}

bool FeatureCoder::HasManyCategories(size_t input) const {
  return input >= features_.size() || features_[input].categories.size() > recipe_.most_indicators;
}

std::vector<AdditiveInput> FeatureCoder::Bin(const Table& table) const {
  std::vector<AdditiveInput> inputs;
  for (size_t index = 0; index < features_.size(); ++index) {
    const Feature& feature = features_[index];
    const std::vector<double>& cells = table.columns[index];
    inputs.push_back({feature.IsCategorical()
                          ? BinCategoriesAndUnseen(cells, feature.categories.size())
                          : BinByEdges(cells, edges_[index]),
                      !feature.IsCategorical()});
  }
  for (const CategoryPair& pair : pairs_) inputs.push_back(pair.Bin(inputs));
  return inputs;
}

std::vector<double> FeatureCoder::Values(size_t input, size_t score, const BinnedFeature& binned,
                                         const RowModels& models) const {
  const double common_rows =
      std::max(recipe_.common_category_rows,
               recipe_.common_signal_ratio * mean_.noise_rows.Row(input)[score]);
  std::vector<double> values(models.size());
  for (size_t row = 0; row < values.size(); ++row) {
    const uint32_t bin = binned.bins[row];
    const bool common = !HasManyCategories(input) || counts_[input][bin] >= common_rows;
    values[row] = (common ? mean_ : *models[row]).tables[input].Row(bin)[score];
  }
  return values;
}

template <typename ToBytes>
CodedRows FeatureCoder::CodeWith(Table table, const RowModels& models,
                                 const ToBytes& to_bytes) const {
  const std::vector<AdditiveInput> inputs = Bin(table);
  CodedRows coded{.data = {.table = std::move(table)},
                  .curve_scores = {models.size(), mean_.constant.size()}};
  ScoreMatrix& scores = coded.curve_scores;
  for (size_t row = 0; row < models.size(); ++row)
    std::ranges::copy(models[row]->constant, scores.Row(row).begin());
  for (size_t input = 0; input < inputs.size(); ++input) {
    const BinnedFeature& binned = inputs[input].binned;
    for (size_t row = 0; row < models.size(); ++row) {
      std::ranges::transform(scores.Row(row), models[row]->tables[input].Row(binned.bins[row]),
                             scores.Row(row).begin(), std::plus());
    }
    if (inputs[input].ordered) {
      coded.bytes.push_back(ToByteColumn(binned));
      continue;
    }
    for (const size_t score : leading_scores_[input]) {
      coded.bytes.push_back(to_bytes(Values(input, score, binned, models)));
    }
    if (!HasManyCategories(input)) continue;
    std::vector<double> others(models.size());  // Training rows of the category, besides this one.
    for (size_t row = 0; row < models.size(); ++row) {
      others[row] = counts_[input][binned.bins[row]] - (models[row] == &mean_ ? 0 : 1);
    }
    coded.bytes.push_back(to_bytes(others));
    if (input < features_.size()) {
      coded.data.table.columns[input] =
          Values(input, leading_scores_[input].front(), binned, models);
    }
  }
  return coded;
}

CodedRows FeatureCoder::CodeTrainingRows(Dataset data, std::span<const Fold> folds) {
  RowModels models(data.RowCount(), &mean_);
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    for (const RowIndex row : folds[fold].check) models[row] = &fold_models_[fold];
  }
  const RowList rows = AllRows(data.RowCount());
  CodedRows coded = CodeWith(std::move(data.table), models, [&](const std::vector<double>& cells) {
    return ToByteColumn(
        BinByEdges(cells, derived_edges_.emplace_back(BinEdges(
                              cells, rows, std::min(recipe_.derived_bins, BinsFor(rows.size()))))));
  });
  fold_models_.clear();
  data.table = std::move(coded.data.table);
  for (size_t index = 0; index < features_.size(); ++index) {
    if (!HasManyCategories(index)) continue;
    data.schema.features[index] =
        Describe({.name = features_[index].name}, data.table.columns[index]);
  }
  coded.data = std::move(data);
  return coded;
}

CodedRows FeatureCoder::Code(Table table) const {
  const RowModels models(table.RowCount(), &mean_);
  auto edges = derived_edges_.begin();
  return CodeWith(std::move(table), models, [&](const std::vector<double>& cells) {
    return ToByteColumn(BinByEdges(cells, *edges++));
  });
}

}  // namespace nsnt
