#include "core/model/network_contributions.h"

#include <cmath>
#include <utility>

#include "core/base/random.h"
#include "core/model/condition.h"
#include "core/model/domain.h"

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
  ShapleyAttributor(const Model& model, std::span<const Path> paths) : predictor_(model.predictor) {
    Random random(0);
    for (Cells& row : ReferenceRows(model, paths)) {
      RowList order = AllRows(row.size());
      random.Shuffle(order);
      ScoreMatrix scores = predictor_.Scores(OneRowTable(row));
      references_.push_back({std::move(row), std::move(scores), std::move(order)});
    }
  }

  Attribution Attribute(const Cells& row, int /*leaf*/, int label) const override {
    // All the walks are one chain of edits, so that the network gets them in large batches.
    std::vector<Edit> edits;
    std::vector<double> shares;  // Of each edit's change in the score, for its feature.
    Cells current = row;
    const auto walk = [&](const Cells& goal, const RowList& order, double share) {
      for (const int feature : order) {
        if (SameCell(current[feature], goal[feature])) continue;
        edits.push_back({feature, current[feature] = goal[feature]});
        shares.push_back(share);
      }
    };
    Attribution result{.values = std::vector<double>(row.size())};
    const double count = static_cast<double>(references_.size());
    for (const Reference& reference : references_) {
      result.baseline += ClassScore(predictor_, reference.scores.Row(0), label) / count;
      walk(reference.row, reference.order, -0.5 / count);
      walk(row, reference.order, 0.5 / count);
    }
    if (edits.empty()) return result;
    const ScoreMatrix scores = ScoreVariants(predictor_, row, edits, Edits::kPiledUp);
    double before = ClassScore(predictor_, scores.Row(edits.size() - 1), label);  // The row itself.
    for (size_t i = 0; i < edits.size(); ++i) {
      const double after = ClassScore(predictor_, scores.Row(i), label);
      result.values[edits[i].feature] += shares[i] * (after - before);
      before = after;
    }
    return result;
  }

 private:
  struct Reference {
    Cells row;
    ScoreMatrix scores;
    RowList order;  // Of the features.
  };

  const Predictor& predictor_;
  std::vector<Reference> references_;
};

}  // namespace

size_t ReferenceRowCount(const Schema& schema) {
  constexpr int kWideTable = 64;
  return schema.FeatureCount() > kWideTable ? 4 : 16;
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

std::unique_ptr<const Attributor> MakeNetworkAttributor(const Model& model,
                                                        std::span<const Path> paths) {
  return std::make_unique<ShapleyAttributor>(model, paths);
}

}  // namespace nsnt
