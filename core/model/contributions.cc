#include "core/model/contributions.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/model/predict.h"
#include "core/objective/meaning.h"

namespace nsnt {
namespace {

// A network's logit has an arbitrary offset. A tree's is kept, as it is the printed formula.
bool IsAgainstRest(const Predictor& predictor) {
  return predictor.objective.link == Link::kSoftmax && !predictor.IsExact();
}

// The standard deviation of the training rows' scores or, where that is not stored, of their
// rules' mean scores.
double ScoreSpread(const Model& model) {
  if (model.card_statistics) return model.card_statistics->score_spread();
  double rows = 0;
  for (const v1::LeafEvidence& leaf : model.evidence) rows += Support(leaf);
  const int scores = model.predictor.objective.ScoreCount();
  double spread = 0;
  for (int score = 0; score < scores; ++score) {
    double mean = 0;
    for (const v1::LeafEvidence& leaf : model.evidence) {
      mean += Support(leaf) / rows * leaf.mean_scores(score);
    }
    for (const v1::LeafEvidence& leaf : model.evidence) {
      spread = std::hypot(
          spread, std::sqrt(Support(leaf) / rows / scores) * (leaf.mean_scores(score) - mean));
    }
  }
  return spread;
}

}  // namespace

double MaterialChange(const Model& model) {
  constexpr double kOfLogOdds = 0.1;     // Less is within the noise of a few thousand rows.
  constexpr double kOfLogarithm = 0.05;  // Prices vary less than odds do.
  constexpr double kOfSpread = 0.05;
  if (model.predictor.scale) return kOfLogOdds / model.predictor.scale->Unit();
  switch (model.predictor.objective.link) {
    case Link::kLogistic:
    case Link::kSoftmax:
      return kOfLogOdds;
    case Link::kLog:
      return kOfLogarithm;
    case Link::kIdentity:
    case Link::kShares:
      return kOfSpread * ScoreSpread(model);
  }
  std::abort();
}

SignedScore StoredScoreOfClass(const Predictor& predictor, int label) {
  if (predictor.scale) return {.sign = predictor.scale->Toward(label)};
  return ScoreOfClass(predictor.objective, label);
}

double ClassScore(const Predictor& predictor, std::span<const double> scores, int label) {
  if (IsAgainstRest(predictor)) return LogOddsAgainstRest(scores, label);
  const auto [score, sign] = StoredScoreOfClass(predictor, label);
  return sign * (predictor.scale ? predictor.scale->Score(scores[score]) : scores[score]);
}

std::vector<double> ClassScores(const Predictor& predictor, ScoreMatrix scores, int label) {
  std::vector<double>& values = scores.values;
  if (scores.width == 1 && !predictor.scale) {
    const double sign = StoredScoreOfClass(predictor, label).sign;
    for (double& value : values) value *= sign;
    return std::move(values);
  }
  const size_t rows = scores.RowCount();
  for (size_t row = 0; row < rows; ++row)
    values[row] = ClassScore(predictor, scores.Row(row), label);
  values.resize(rows);
  return std::move(values);
}

const char* ScaleName(const Predictor& predictor) {
  if (predictor.scale) return "points";
  return IsAgainstRest(predictor) ? "log_odds" : WordsOf(predictor.objective).scale;
}

ScoreMatrix Attributor::Values(const Table& table, RowSpan rows, std::span<const int> leaves,
                               int label, const Job& job) const {
  ScoreMatrix values(rows.size(), table.columns.size());
  Cells row(table.columns.size());
  for (size_t i = 0; i < rows.size() && !job.Cancelled(); ++i) {
    for (size_t feature = 0; feature < row.size(); ++feature) {
      row[feature] = table.columns[feature][rows[i]];
    }
    std::ranges::copy(Attribute(row, leaves[i], label).values, values.Row(i).begin());
  }
  return values;
}

ScoreMatrix Contributions(const Attributor& attributor, const Table& table, RowSpan rows,
                          std::span<const int> leaves, std::span<const int> labels, const Job& job,
                          decltype(&Attributor::Values) measure) {
  const bool one_label = std::ranges::adjacent_find(labels, std::not_equal_to()) == labels.end();
  if (one_label && !rows.empty() && std::ranges::find(leaves, kNoLeaf) == leaves.end()) {
    return (attributor.*measure)(table, rows, leaves, labels[0], job);
  }
  std::map<int, RowList> places_by_label;
  for (RowIndex place = 0; place < rows.size(); ++place) {
    if (leaves[place] != kNoLeaf) places_by_label[labels[place]].push_back(place);
  }
  ScoreMatrix all(rows.size(), table.columns.size());
  for (const auto& [label, places] : places_by_label) {
    RowList own_rows(places.size());
    std::vector<int> own_leaves(places.size());
    for (size_t i = 0; i < places.size(); ++i) {
      own_rows[i] = rows[places[i]];
      own_leaves[i] = leaves[places[i]];
    }
    const ScoreMatrix values = (attributor.*measure)(table, own_rows, own_leaves, label, job);
    for (size_t i = 0; i < places.size(); ++i) {
      std::ranges::copy(values.Row(i), all.Row(places[i]).begin());
    }
  }
  return all;
}

}  // namespace nsnt
