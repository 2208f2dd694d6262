#include "core/model/card_contributions.h"

#include <algorithm>
#include <set>

#include "core/model/condition.h"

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

}  // namespace

CardContributions::CardContributions(const Model& model, size_t score)
    : card_(*model.predictor.card), score_(score) {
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

}  // namespace nsnt
