#include "core/explain/contributions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/random.h"
#include "core/explain/condition.h"

namespace nsnt {
namespace {

Cells TypicalRow(const Schema& schema) {
  Cells row;
  for (const Feature& feature : schema.features) row.push_back(feature.typical);
  return row;
}

// The value of `formula` where each input is at its mean in the leaf.
double Center(const Formula& formula) {
  double center = formula.intercept;
  for (const Term& term : formula.terms) center += term.coefficient * term.mean;
  return center;
}

// For a tree: each split on the row's path is credited with the change in the mean score that it
// brings, and each term of the leaf's formula with its move away from the leaf's mean.
class PathAttributor : public Attributor {
 public:
  PathAttributor(const Model& model, std::span<const Path> paths)
      : model_(model), tree_(model.predictor.tree), paths_(paths), means_(tree_.splits.size()) {
    for (int leaf = 0; leaf < tree_.LeafCount(); ++leaf) {
      Mean& mean = leaf_means_.emplace_back();
      mean.rows = std::max<double>(1, model.evidence[leaf].support());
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
    const bool logistic = model_.predictor.link == Link::kLogistic;
    const int score = logistic ? 0 : label;
    const double sign = logistic && label == 0 ? -1 : 1;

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

// For a network: Shapley values against the typical row, estimated from fixed orders of the
// features, each also taken backwards. The steps of one order add up to the whole way, so the sum
// is exact in doubles even though each score was computed in float32.
class ShapleyAttributor : public Attributor {
 public:
  explicit ShapleyAttributor(const Model& model)
      : predictor_(model.predictor),
        typical_(TypicalRow(model.schema)),
        typical_scores_(predictor_.Scores(OneRowTable(typical_))) {
    constexpr size_t kStepsEachWay = 128;
    constexpr size_t kMostOrders = 8;
    orders_.resize(std::clamp<size_t>(kStepsEachWay / typical_.size(), 2, kMostOrders));
    Random random(0);
    for (RowList& order : orders_) {
      order = AllRows(typical_.size());
      random.Shuffle(order);
    }
  }

  Attribution Attribute(const Cells& row, int /*leaf*/, int label) const override {
    // Undoing the edits in the order that made them is the reversed order, walked from its end.
    std::vector<Edit> edits;
    for (const RowList& order : orders_) {
      for (const Cells* goal : {&row, &typical_}) {
        for (const int feature : order) {
          if (SameCell(row[feature], typical_[feature])) continue;
          edits.push_back({feature, (*goal)[feature]});
        }
      }
    }
    const ScoreMatrix scores = ScoreVariants(predictor_, typical_, edits, Edits::kPiledUp);

    Attribution result{.baseline = ClassScore(predictor_, typical_scores_.Row(0), label),
                       .values = std::vector<double>(row.size())};
    const double walks = 2.0 * orders_.size();
    double before = result.baseline;
    for (size_t i = 0; i < edits.size(); ++i) {
      const auto [feature, cell] = edits[i];
      const double after = ClassScore(predictor_, scores.Row(i), label);
      result.values[feature] +=
          (cell == typical_[feature] ? before - after : after - before) / walks;
      before = after;
    }
    return result;
  }

 private:
  const Predictor& predictor_;
  Cells typical_;
  ScoreMatrix typical_scores_;
  std::vector<RowList> orders_;
};

double LogOddsAgainstRest(std::span<const double> logits, size_t label) {
  double top = -std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < logits.size(); ++i) top = i == label ? top : std::max(top, logits[i]);
  double rest = 0;
  for (size_t i = 0; i < logits.size(); ++i) rest += i == label ? 0 : std::exp(logits[i] - top);
  return logits[label] - top - std::log(rest);
}

}  // namespace

double ClassScore(const Predictor& predictor, std::span<const double> scores, int label) {
  if (predictor.link == Link::kLogistic) return label == 1 ? scores[0] : -scores[0];
  // A network's logit has an arbitrary offset. A tree's is kept, as it is the printed formula.
  if (predictor.link == Link::kSoftmax && !predictor.IsExact()) {
    return LogOddsAgainstRest(scores, label);
  }
  return scores[label];
}

std::unique_ptr<const Attributor> MakeAttributor(const Model& model, std::span<const Path> paths) {
  if (model.predictor.IsExact()) return std::make_unique<PathAttributor>(model, paths);
  return std::make_unique<ShapleyAttributor>(model);
}

}  // namespace nsnt
