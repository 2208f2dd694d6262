#include "core/card/rule_fitter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/tree/router.h"

namespace nsnt::card_fit {
namespace {

std::vector<size_t> StrongestCurves(const Draft& draft) {
  if (draft.ScoreCount() > 1) return {};
  const std::vector<double> strengths = draft.Strengths();
  std::vector<size_t> columns;
  for (size_t column = 0; column < strengths.size(); ++column) {
    if (strengths[column] > 0 && !IsHeavilyShrunk(draft, column)) columns.push_back(column);
  }
  std::ranges::stable_sort(columns, std::greater(), [&](size_t at) { return strengths[at]; });
  columns.resize(std::min(columns.size(), draft.rows->recipe.weighted_columns));
  std::ranges::sort(columns);
  return columns;
}

// The changes x of the `chosen`, each from -1 up, that raise 2 x' pull - x' gram x most; and that.
double BestChanges(const Eigen::MatrixXd& gram, const Eigen::VectorXd& pull,
                   const std::vector<Eigen::Index>& chosen, Eigen::VectorXd& changes) {
  constexpr int kPasses = 20;
  const auto left = [&](Eigen::Index i) {
    double sum = pull[i];
    for (const Eigen::Index j : chosen) sum -= gram(i, j) * changes[j];
    return sum;
  };
  changes.setZero(pull.size());
  for (int pass = 0; pass < kPasses; ++pass) {
    for (const Eigen::Index i : chosen)
      changes[i] = std::max(-1.0, changes[i] + left(i) / gram(i, i));
  }
  double gain = 0;
  for (const Eigen::Index i : chosen) gain += changes[i] * (pull[i] + left(i));
  return gain;
}

// Where every rule weights a curve, the heaviest weight moves into the curve and frees its place.
void MoveWeightsIntoCurves(Draft& draft) {
  for (const Weight& candidate : std::vector(draft.rules[0].weights)) {
    const size_t column = candidate.column;
    const auto weight_of = [&](const DraftRule& rule) { return rule.WeightOf(column); };
    if (std::ranges::count(draft.rules, 1.0, weight_of) > 0) continue;
    const double factor = weight_of(std::ranges::max(draft.rules, {}, weight_of));
    Shape& shape = draft.shapes[0][column];
    for (Ramp& ramp : shape.ramps) ramp.height *= factor;
    for (Own& own : shape.owns) own.height *= factor;
    if (factor == 0) shape = {};
    for (DraftRule& rule : draft.rules) {
      const auto weight = std::ranges::find(rule.weights, column, &Weight::column);
      if (weight->value == factor) {
        rule.weights.erase(weight);
      } else {
        weight->value /= factor;
      }
    }
  }
}

}  // namespace

bool IsHeavilyShrunk(const Draft& draft, size_t column) {
  return std::ranges::any_of(draft.shapes, [&](const std::vector<Shape>& shapes) {
    return !shapes[column].ramps.empty() &&
           shapes[column].label_shrinkage > draft.rows->recipe.weight_price / 2;
  });
}

RuleFitter::RowSums RuleFitter::RowSums::Less(const RowSums& part) const {
  return {rows - part.rows,       events - part.events,
          squares - part.squares, curvatures - part.curvatures,
          pulls - part.pulls,     products - part.products};
}

RuleFitter::RuleFitter(const Draft& draft)
    : pricing(draft.pricing),
      columns(StrongestCurves(draft)),
      values(columns.size(), draft.rows->Count()),
      curvatures(draft.ScoreCount(), draft.rows->Count()),
      pulls(draft.ScoreCount(), draft.rows->Count()),
      squares(Eigen::ArrayXf::Zero(pulls.cols())),
      events(Eigen::ArrayXf::Ones(pulls.cols())),
      draft_(draft),
      changes_(draft.rules.size()) {
  for (Eigen::Index i = 0; i < values.rows(); ++i) {
    const ShapeValues curve(draft.rows->columns[columns[i]], draft.shapes[0][columns[i]]);
    for (Eigen::Index row = 0; row < values.cols(); ++row)
      values(i, row) = static_cast<float>(curve.At(row));
    for (size_t rule = 0; rule < changes_.size(); ++rule) {
      const double weight = draft.rules[rule].WeightOf(columns[i]);
      if (weight != 1) changes_[rule].emplace_back(i, weight - 1);
    }
  }
  draft.ForEachScore([&](const ScoreProblem& problem) {
    const auto score = static_cast<Eigen::Index>(problem.Score());
    const ScoreProblem::Slopes slopes = problem.At(draft.scores[score]);
    if (draft.ScoreCount() == 1) pricing = problem.WithEvents(pricing);
    for (Eigen::Index row = 0; row < pulls.cols(); ++row) {
      const double by_rule = Addition(draft.rule_of_row[row], score, row);
      curvatures(score, row) = static_cast<float>(slopes.curvatures[row]);
      pulls(score, row) = static_cast<float>(slopes.pulls[row] + slopes.curvatures[row] * by_rule);
      squares[row] += static_cast<float>(slopes.pulls[row] * slopes.pulls[row]);
      if (draft.ScoreCount() == 1) events[row] = static_cast<float>(problem.Events(row));
    }
  });
}

double RuleFitter::Addition(int rule, Eigen::Index score, Eigen::Index row) const {
  double addition = draft_.rules[rule].points[score] - draft_.constant[score];
  for (const auto& [i, change] : changes_[rule]) addition += change * values(i, row);
  return addition;
}

double RuleFitter::Saving(int rule, RowIndex row) const {
  double saving = 0;
  for (Eigen::Index score = 0; score < pulls.rows(); ++score) {
    const double addition = Addition(rule, score, row);
    saving += addition * (2 * pulls(score, row) - curvatures(score, row) * addition);
  }
  return saving;
}

RuleFitter::RowSums RuleFitter::Sum(RowSpan rows) const {
  const Eigen::Index count = values.rows();
  RowSums sums{.rows = static_cast<double>(rows.size()),
               .curvatures = Eigen::ArrayXd::Zero(pulls.rows()),
               .pulls = Eigen::ArrayXd::Zero(pulls.rows()),
               .products = Eigen::MatrixXd::Zero(count, count + 4)};
  for (const RowIndex row : rows) {
    sums.events += events[row];
    sums.squares += squares[row];
    sums.curvatures += curvatures.col(row).cast<double>();
    sums.pulls += pulls.col(row).cast<double>();
    const auto curves = values.col(row).cast<double>();
    const double curvature = curvatures(0, row);
    for (Eigen::Index i = 0; i < count; ++i) {
      const double factor = curvature * curves[i];
      for (Eigen::Index j = 0; j <= i; ++j) sums.products(j, i) += factor * curves[j];
      sums.products(i, count) += factor;
      sums.products(i, count + 1) += pulls(0, row) * curves[i];
      sums.products(i, count + 2) += squares[row] * curves[i];
      sums.products(i, count + 3) += squares[row] * curves[i] * curves[i];
    }
  }
  for (Eigen::Index i = 0; i < count; ++i) {
    for (Eigen::Index j = 0; j < i; ++j) sums.products(i, j) = sums.products(j, i);
  }
  return sums;
}

RuleFitter::RuleFit RuleFitter::Fit(const RowSums& sums) const {
  const CardRecipe& recipe = *pricing.recipe;
  const Eigen::Index count = values.rows();
  const Eigen::ArrayXd firmness = sums.curvatures + pricing.StepPrior();
  const Eigen::VectorXd means = sums.products.col(count) / firmness[0];
  Eigen::MatrixXd gram = sums.products.leftCols(count);
  for (Eigen::Index i = 0; i < count; ++i) gram.col(i) -= means[i] * sums.products.col(count);
  const Eigen::VectorXd pull = sums.products.col(count + 1) - sums.pulls[0] * means;
  const double surcharge = pricing.Surcharge(sums.squares, sums.curvatures.sum());
  // A weight rests on the rows at its curve's ends, which may be noisier than the rest.
  Eigen::VectorXd prices(count);
  for (Eigen::Index i = 0; i < count; ++i) {
    const double noise = sums.products(i, count + 3) -
                         means[i] * (2 * sums.products(i, count + 2) - means[i] * sums.squares);
    prices[i] = recipe.weight_price * pricing.Surcharge(noise, gram(i, i));
    gram(i, i) += pricing.WeightPrior(prices[i]);
  }

  RuleFit fit{.changes = Eigen::VectorXd::Zero(count)};
  std::vector<Eigen::Index> chosen;
  Eigen::VectorXd changes;
  for (size_t size = 0; size == chosen.size() && size < CardRecipe::kMostWeights; ++size) {
    std::vector<Eigen::Index> tried = chosen;
    tried.push_back(0);
    for (Eigen::Index& last = tried.back(); last < count; ++last) {
      if (std::ranges::count(tried, last) > 1) continue;
      double profit = BestChanges(gram, pull, tried, changes) / pricing.unit;
      for (const Eigen::Index i : tried) profit -= prices[i];
      if (!(profit > fit.profit)) continue;
      fit = {.changes = changes, .profit = profit};
      chosen = tried;
    }
  }
  for (Eigen::Index i = 0; i < count; ++i) {
    if (fit.changes[i] != 0)
      fit.rule.weights.push_back({columns[i], 1 + fit.changes[i], prices[i]});
  }
  for (Eigen::Index score = 0; score < firmness.size(); ++score) {
    const double points = sums.pulls[score] / firmness[score];
    fit.rule.points.push_back(draft_.constant[score] + points - means.dot(fit.changes));
    fit.profit += points * sums.pulls[score] / pricing.unit;
  }
  const auto more_classes = static_cast<double>(std::max<Eigen::Index>(0, firmness.size() - 2));
  fit.rule.price = (recipe.rule_price + recipe.class_price * more_classes) * surcharge;
  return fit;
}

void RuleFitter::SetRules(Tree tree, Draft& draft) const {
  draft.tree = std::move(tree);
  draft.rule_of_row = FindLeaves(draft.tree, draft.rows->data.table, AllRows(draft.rows->Count()));
  std::vector<RowList> members(draft.tree.leaves.size());
  for (RowIndex row = 0; row < draft.rule_of_row.size(); ++row)
    members[draft.rule_of_row[row]].push_back(row);
  draft.rules.clear();
  for (const RowList& rows : members) draft.rules.push_back(Fit(Sum(rows)).rule);
  MoveWeightsIntoCurves(draft);
  for (size_t score = 0; score < draft.ScoreCount(); ++score) draft.Rescore(score);
}

}  // namespace nsnt::card_fit
