#include "core/model/network_contributions.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/random.h"
#include "core/model/condition.h"
#include "core/model/domain.h"
#include "core/network/walks.h"

namespace nsnt {
namespace {

// The cell of reference row `index`. Even rows take the typical value. Odd rows take the other
// categories in turn, or the other value of a two-valued number, because a value that every
// reference shared could never get a contribution.
double ReferenceCell(const Feature& feature, size_t index) {
  if (index % 2 == 0) return feature.typical;
  if (const size_t count = feature.categories.size(); count > 1) {
    const size_t ahead = 1 + index / 2 % (count - 1);
    return static_cast<double>((static_cast<size_t>(feature.typical) + ahead) % count);
  }
  const bool two_valued = feature.whole_numbers && feature.max - feature.min == 1;
  return two_valued ? feature.min + feature.max - feature.typical : feature.typical;
}

Cells ReferenceRow(const Schema& schema, std::span<const Condition> conditions, size_t index) {
  Cells row;
  for (const Feature& feature : schema.features) row.push_back(ReferenceCell(feature, index));
  for (const Condition& condition : conditions) {
    if (condition.kind == Condition::Kind::kSum) continue;
    const Feature& feature = schema.features[condition.feature];
    Domain domain(feature, TrainingRange(feature), row[condition.feature]);
    domain.Narrow(condition);
    const bool only_codes = condition.kind == Condition::Kind::kMissing && !condition.missing;
    row[condition.feature] =
        only_codes ? condition.exceptions.front() : domain.Nearest().value_or(kMissing);
  }
  return row;
}

// For a network: Shapley values against the reference rows. From the row it walks to each
// reference one feature at a time, in a fixed order, and back in the same order, which samples that
// order and its reverse. The steps add up to the whole way, so the sum is exact in doubles even
// though each score was computed in float32.
class ShapleyAttributor : public Attributor {
 public:
  ShapleyAttributor(const Model& model, const Network& network, std::span<const Path> paths)
      : predictor_(model.predictor),
        network_(network),
        references_{.columns = std::vector<std::vector<double>>(model.schema.features.size())} {
    for (const Cells& row : ReferenceRows(model, paths)) references_.AppendRow(row);
    reference_scores_ = predictor_.Scores(references_);
  }

  Attribution Attribute(const Cells& row, int /*leaf*/, int label) const override {
    const std::vector<double> scores = ReferenceScores(label);
    Attribution result{.values = Values(OneRowTable(row), AllRows(1), {}, label, Job()).values};
    for (const double score : scores) result.baseline += score / static_cast<double>(scores.size());
    return result;
  }

  ScoreMatrix Values(const Table& table, RowSpan rows, std::span<const int> /*leaves*/, int label,
                     const Job& job) const override {
    std::call_once(walker_made_, [&] { walker_.emplace(network_, references_, Orders()); });
    const ScoreMatrix scores = predictor_.Scores(table, rows);
    const std::vector<double> reference_scores = ReferenceScores(label);
    ScoreMatrix values(rows.size(), table.columns.size());
    Walks walks;
    for (RowIndex row = 0; row < rows.size() && !job.Cancelled(); ++row) {
      walker_->Walk(table, rows[row], walks);
      Share(walks, ClassScore(predictor_, scores.Row(row), label), reference_scores, label,
            values.Row(row));
    }
    return values;
  }

 private:
  std::vector<RowList> Orders() const {
    Random random(0);
    std::vector orders(references_.RowCount(), AllRows(references_.columns.size()));
    for (RowList& order : orders) random.Shuffle(order);
    return orders;
  }

  std::vector<double> ReferenceScores(int label) const {
    std::vector<double> scores(references_.RowCount());
    for (size_t i = 0; i < scores.size(); ++i)
      scores[i] = ClassScore(predictor_, reference_scores_.Row(i), label);
    return scores;
  }

  // A feature gets half of what its step adds to the lead of the way back over the way there.
  void Share(Walks& walks, double score, std::span<const double> reference_scores, int label,
             std::span<double> values) const {
    for (double& one : walks.scores.values) one = std::max(one, predictor_.floor);
    const std::vector<double> stops = ClassScores(predictor_, std::move(walks.scores), label);
    const double share = 0.5 / static_cast<double>(reference_scores.size());
    const double* stop = stops.data();
    size_t step = 0;
    for (size_t reference = 0; reference < walks.ends.size(); ++reference) {
      const double whole = score - reference_scores[reference];
      for (double before = -whole; step < walks.ends[reference]; ++step) {
        double lead = whole;
        if (step + 1 < walks.ends[reference]) {
          lead = stop[1] - stop[0];
          stop += 2;
        }
        values[walks.features[step]] += share * (lead - std::exchange(before, lead));
      }
    }
  }

  const Predictor& predictor_;
  const Network& network_;
  Table references_;
  ScoreMatrix reference_scores_;
  // It is several times the network's size, and many a model is never asked for reasons.
  mutable std::optional<Walker> walker_;
  mutable std::once_flag walker_made_;
};

}  // namespace

size_t ReferenceRowCount(const Schema& schema) {
  constexpr int kWideTable = 64;
  return schema.FeatureCount() > kWideTable ? 4 : Walker::kMostReferences;
}

std::vector<Cells> ReferenceRows(const Model& model, std::span<const Path> paths) {
  const size_t count = ReferenceRowCount(model.schema);
  double total = 0;
  for (const v1::LeafEvidence& leaf : model.evidence) total += Support(leaf);
  std::vector<Cells> rows;
  double passed = 0;
  for (size_t leaf = 0; leaf < paths.size(); ++leaf) {
    passed += Support(model.evidence[leaf]);
    const auto due = static_cast<size_t>(std::lround(count * passed / total));
    while (rows.size() < due) {
      const std::vector<Condition> conditions = PathConditions(model.predictor.tree, paths[leaf]);
      rows.push_back(ReferenceRow(model.schema, conditions, rows.size()));
    }
  }
  return rows;
}

std::unique_ptr<const Attributor> MakeNetworkAttributor(const Model& model, const Network& network,
                                                        std::span<const Path> paths) {
  return std::make_unique<ShapleyAttributor>(model, network, paths);
}

}  // namespace nsnt
