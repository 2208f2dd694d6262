#include "core/model/contributions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "core/base/random.h"
#include "core/model/card_contributions.h"
#include "core/model/condition.h"
#include "core/model/domain.h"
#include "core/model/predict.h"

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
    row[condition.feature] = domain.Nearest().value_or(kMissing);
  }
  return row;
}

double Support(const v1::LeafEvidence& leaf) { return std::max<double>(1, leaf.support()); }

// The value of `formula` where each input is at its mean in the leaf.
double Center(const Formula& formula) {
  double center = formula.intercept;
  for (const Term& term : formula.terms) center += term.coefficient * term.mean;
  return center;
}

// The stored score that speaks of a class, and -1 where it speaks against it.
struct SignedScore {
  int score = 0;
  double sign = 1;
};

SignedScore ScoreOfClass(const Predictor& predictor, int label) {
  if (predictor.objective.link != Link::kLogistic) return {.score = label};
  return {.sign = label == 0 ? -1.0 : 1.0};
}

class CardAttributor : public Attributor {
 public:
  explicit CardAttributor(const Model& model) : predictor_(model.predictor) {
    scores_.reserve(predictor_.objective.ScoreCount());
    for (int score = 0; score < predictor_.objective.ScoreCount(); ++score) {
      scores_.emplace_back(model, score);
    }
  }

  Attribution Attribute(const Cells& row, int leaf, int label) const override {
    const auto [score, sign] = ScoreOfClass(predictor_, label);
    const Table table = OneRowTable(row);
    const RowList only = {0};
    Attribution result{.baseline = sign * scores_[score].Baseline(),
                       .values = Values(table, only, {&leaf, 1}, label, Job()).values};
    if (std::isfinite(predictor_.floor)) {
      ScoreMatrix sum(1, 1);
      sum.values[0] = predictor_.tree.leaves[leaf].scores[0].intercept;
      predictor_.card->AddCurves(table, only, {&leaf, 1}, sum);
      result.clamp = std::max(0.0, predictor_.floor - sum.values[0]);
    }
    return result;
  }

  ScoreMatrix Values(const Table& table, RowSpan rows, std::span<const int> leaves, int label,
                     const Job& /*job*/) const override {
    const auto [score, sign] = ScoreOfClass(predictor_, label);
    ScoreMatrix values = scores_[score].Of(table, rows, leaves);
    for (double& value : values.values) value *= sign;
    return values;
  }

 private:
  const Predictor& predictor_;
  std::vector<CardContributions> scores_;
};

// For a tree: each split on the row's path is credited with the change in the mean score that it
// brings, and each term of the leaf's formula with its move away from the leaf's mean.
class PathAttributor : public Attributor {
 public:
  PathAttributor(const Model& model, std::span<const Path> paths)
      : model_(model), tree_(model.predictor.tree), paths_(paths), means_(tree_.splits.size()) {
    for (int leaf = 0; leaf < tree_.LeafCount(); ++leaf) {
      Mean& mean = leaf_means_.emplace_back();
      mean.rows = Support(model.evidence[leaf]);
      for (const Formula& formula : tree_.leaves[leaf].scores) {
        mean.scores.push_back(Center(formula));
      }
    }
    for (int split = tree_.SplitCount() - 1; split >= 0; --split) {
      const Mean& left = MeanOf(tree_.children[split].left);
      const Mean& right = MeanOf(tree_.children[split].right);
      Mean& mean = means_[split];
      mean.rows = left.rows + right.rows;
      for (size_t i = 0; i < left.scores.size(); ++i) {
        mean.scores.push_back(std::lerp(left.scores[i], right.scores[i], right.rows / mean.rows));
      }
    }
  }

  Attribution Attribute(const Cells& row, int leaf, int label) const override {
    const auto [score, sign] = ScoreOfClass(model_.predictor, label);
    Attribution result{.baseline = sign * MeanOf(tree_.Root()).scores[score],
                       .values = std::vector<double>(row.size())};
    for (const PathStep& step : paths_[leaf]) {
      const Children& children = tree_.children[step.split];
      const double change = MeanOf(step.right ? children.right : children.left).scores[score] -
                            means_[step.split].scores[score];
      Credit(tree_.splits[step.split], step.right, row, sign * change, result.values);
    }
    const Formula& formula = tree_.leaves[leaf].scores[score];
    for (const Term& term : formula.terms) {
      const double move = term.Input(row[term.feature]) - term.mean;
      result.values[term.feature] += sign * term.coefficient * move;
    }
    const double clamp = formula.Evaluate(row) - SumTerms(formula.intercept, formula.terms, row);
    if (clamp != 0) result.clamp = sign * clamp;
    return result;
  }

 private:
  struct Mean {
    double rows = 0;
    std::vector<double> scores;
  };

  const Mean& MeanOf(NodeId node) const {
    return IsLeaf(node) ? leaf_means_[LeafIndex(node)] : means_[node];
  }

  // An oblique split's change goes to the terms that push the sum, from where a typical row has it,
  // toward the side taken. Where none does, it goes to all by their usual size.
  void Credit(const Split& split, bool right, const Cells& row, double change,
              std::vector<double>& values) const {
    if (split.kind != Split::Kind::kOblique) {
      values[split.feature] += change;
      return;
    }
    std::vector<double> shares;
    for (const Term& term : split.terms) {
      const double typical = term.Input(model_.schema.features[term.feature].typical);
      const double push = term.coefficient * (term.Input(row[term.feature]) - typical);
      shares.push_back(std::max(0.0, right ? push : -push));
    }
    const auto sum = [&] { return std::accumulate(shares.begin(), shares.end(), 0.0); };
    if (!std::isnormal(sum())) {
      std::ranges::transform(split.terms, shares.begin(), [&](const Term& term) {
        return std::max(TermSpread(model_.schema, term), std::numeric_limits<double>::min());
      });
    }
    const double total = sum();
    for (size_t i = 0; i < shares.size(); ++i) {
      values[split.terms[i].feature] += change * (shares[i] / total);
    }
  }

  const Model& model_;
  const Tree& tree_;
  std::span<const Path> paths_;
  std::vector<Mean> means_;  // Of each split.
  std::vector<Mean> leaf_means_;
};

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

double LogOddsAgainstRest(std::span<const double> logits, size_t label) {
  double top = -std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < logits.size(); ++i) top = i == label ? top : std::max(top, logits[i]);
  double rest = 0;
  for (size_t i = 0; i < logits.size(); ++i) rest += i == label ? 0 : std::exp(logits[i] - top);
  return logits[label] - top - std::log(rest);
}

double ClassScore(const Predictor& predictor, std::span<const double> scores, int label) {
  switch (predictor.objective.link) {
    case Link::kIdentity:
    case Link::kLog:
    case Link::kShares:
      return scores[label];
    case Link::kLogistic:
      return label == 1 ? scores[0] : -scores[0];
    case Link::kSoftmax:
      // A network's logit has an arbitrary offset. A tree's is kept, as it is the printed formula.
      return predictor.IsExact() ? scores[label] : LogOddsAgainstRest(scores, label);
  }
  std::abort();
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
                          std::span<const int> leaves, std::span<const int> labels,
                          const Job& job) {
  const bool one_label = std::ranges::adjacent_find(labels, std::not_equal_to()) == labels.end();
  if (one_label && !rows.empty() && std::ranges::find(leaves, kNoLeaf) == leaves.end()) {
    return attributor.Values(table, rows, leaves, labels[0], job);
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
    const ScoreMatrix values = attributor.Values(table, own_rows, own_leaves, label, job);
    for (size_t i = 0; i < places.size(); ++i) {
      std::ranges::copy(values.Row(i), all.Row(places[i]).begin());
    }
  }
  return all;
}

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

std::unique_ptr<const Attributor> MakeAttributor(const Model& model, std::span<const Path> paths) {
  if (model.predictor.card) return std::make_unique<CardAttributor>(model);
  if (model.predictor.IsExact()) return std::make_unique<PathAttributor>(model, paths);
  return std::make_unique<ShapleyAttributor>(model, paths);
}

}  // namespace nsnt
