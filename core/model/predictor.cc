#include "core/model/predictor.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace nsnt {
namespace {

void RaiseTo(double floor, ScoreMatrix& scores) {
  if (!std::isfinite(floor)) return;
  for (double& score : scores.values) score = std::max(floor, score);
}

LeafAnswers AddWholePoints(const Predictor& card, const Table& table, RowSpan rows) {
  LeafAnswers answers = EvaluateLeaves(card.tree, table, rows);
  std::vector<double>& sums = answers.scores.values;
  card.shape->Curves().ForEachTerm(0, table, rows, answers.leaves,
                                   [&](int, size_t first, std::span<const double> terms) {
                                     for (const double term : terms)
                                       sums[first++] += WholePoints(term);
                                   });
  for (double& sum : sums) sum = card.ScoreOfSum(sum);
  return answers;
}

}  // namespace

bool Predictor::IsConstantIn(int leaf) const {
  const auto is_constant = [](const Formula& formula) { return formula.terms.empty(); };
  return IsExact() && shape->Curves().items.empty() &&
         std::ranges::all_of(tree.leaves[leaf].scores, is_constant);
}

ScoreMatrix Predictor::Scores(const Table& table) const {
  return Scores(table, AllRows(table.RowCount()));
}

ScoreMatrix Predictor::Scores(const Table& table, RowSpan rows) const {
  if (scale) return AddWholePoints(*this, table, rows).scores;
  ScoreMatrix scores = shape->Scores(tree, table, rows);
  RaiseTo(floor, scores);
  return scores;
}

LeafAnswers Predictor::LeavesAndScores(const Table& table, RowSpan rows) const {
  if (scale) return AddWholePoints(*this, table, rows);
  LeafAnswers answers = shape->Evaluate(tree, table, rows);
  RaiseTo(floor, answers.scores);
  return answers;
}

std::set<int> FeaturesInUse(const Predictor& predictor) {
  std::set<int> features;
  for (const Split& split : predictor.tree.splits) {
    if (split.kind != Split::Kind::kOblique) features.insert(split.feature);
    for (const Term& term : split.terms) features.insert(term.feature);
  }
  for (const Leaf& leaf : predictor.tree.leaves) {
    for (const Formula& formula : leaf.scores) {
      for (const Term& term : formula.terms) features.insert(term.feature);
    }
  }
  for (const Scorecard::Item& item : predictor.shape->Curves().items) features.insert(item.feature);
  return features;
}

}  // namespace nsnt
