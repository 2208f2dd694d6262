#include "core/model/card_contributions.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/model/condition.h"
#include "core/objective/meaning.h"

namespace nsnt {
namespace {

std::vector<int> FeaturesRead(const Tree& tree, const Path& path) {
  const std::vector<Condition> conditions = PathConditions(tree, path);
  // Splits that send every row one way leave no condition, but the points must go somewhere.
  if (conditions.empty() && !path.empty()) return {tree.splits[path.front().split].feature};
  std::set<int> features;
  for (const Condition& condition : conditions) {
    if (condition.kind != Condition::Kind::kSum) {
      features.insert(condition.feature);
      continue;
    }
    for (const Term& term : *condition.terms) features.insert(term.feature);
  }
  return {features.begin(), features.end()};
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
    const auto [score, sign] = ScoreOfClass(predictor_.objective, label);
    const Table table = OneRowTable(row);
    const RowList only = {0};
    Attribution result{.baseline = sign * scores_[score].Baseline(),
                       .values = Values(table, only, {&leaf, 1}, label, Job()).values};
    if (std::isfinite(predictor_.floor)) {
      ScoreMatrix sum(1, 1);
      sum.values[0] = predictor_.tree.leaves[leaf].scores[0].intercept;
      predictor_.shape->Curves().AddCurves(table, only, {&leaf, 1}, sum);
      result.clamp = std::max(0.0, predictor_.floor - sum.values[0]);
    }
    return result;
  }

  ScoreMatrix Values(const Table& table, RowSpan rows, std::span<const int> leaves, int label,
                     const Job& /*job*/) const override {
    const auto [score, sign] = ScoreOfClass(predictor_.objective, label);
    ScoreMatrix values = scores_[score].Of(table, rows, leaves);
    for (double& value : values.values) value *= sign;
    return values;
  }

 private:
  const Predictor& predictor_;
  std::vector<CardContributions> scores_;
};

}  // namespace

CardContributions::CardContributions(const Model& model, size_t score)
    : card_(model.predictor.shape->Curves()), score_(score) {
  const Tree& tree = model.predictor.tree;
  const auto points = [&](int rule) { return tree.leaves[rule].scores[score].intercept; };
  double rows = 0;
  for (const v1::LeafEvidence& rule : model.evidence) rows += static_cast<double>(rule.support());
  for (int rule = 0; rule < tree.LeafCount(); ++rule) {
    baseline_ += static_cast<double>(model.evidence[rule].support()) / rows * points(rule);
  }
  const std::vector<Path> paths = tree.Paths();
  for (int rule = 0; rule < tree.LeafCount(); ++rule) {
    RuleShare& share = shares_.emplace_back(RuleShare{.features = FeaturesRead(tree, paths[rule])});
    share.each = (points(rule) - baseline_) / std::max<double>(1, share.features.size());
  }
}

ScoreMatrix CardContributions::Of(const Table& table, RowSpan rows,
                                  std::span<const int> rules) const {
  ScoreMatrix values(rows.size(), table.columns.size());
  card_.ForEachTerm(score_, table, rows, rules,
                    [&](int feature, size_t first, std::span<const double> terms) {
                      for (const double term : terms) values.Row(first++)[feature] = term;
                    });
  for (size_t i = 0; i < rows.size(); ++i) {
    const RuleShare& share = shares_[rules[i]];
    for (const int feature : share.features) values.Row(i)[feature] += share.each;
  }
  return values;
}

std::unique_ptr<const Attributor> MakeCardAttributor(const Model& model) {
  return std::make_unique<CardAttributor>(model);
}

}  // namespace nsnt
