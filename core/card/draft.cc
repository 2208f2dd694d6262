#include "core/card/draft.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace nsnt::card_fit {
namespace {

double DevianceOf(const Objective& objective, std::span<const double> scores, double target) {
  return (objective.PredictsClass() ? 2 : 1) * objective.Loss(scores, target);
}

std::vector<double> BestConstant(const CardRows& rows) {
  // Half a row of each class keeps the score of an absent one finite.
  std::vector<double> means(rows.objective.OutputCount(), rows.objective.PredictsClass() ? 0.5 : 0);
  for (size_t row = 0; row < rows.Count(); ++row) {
    const double target = rows.data.target[row];
    if (rows.objective.PredictsClass()) {
      means[static_cast<size_t>(target)] += rows.data.weights[row];
    } else {
      means[0] += rows.data.weights[row] * target;
    }
  }
  for (double& mean : means) mean /= static_cast<double>(rows.Count());
  return rows.objective.ToScores(std::move(means));
}

// The sum of the squares of each group's summed pulls.
double GroupSquares(const std::vector<uint32_t>& groups, const std::vector<double>& pulls) {
  std::map<uint32_t, double> sums;
  for (size_t row = 0; row < groups.size(); ++row) sums[groups[row]] += pulls[row];
  double squares = 0;
  for (const auto& [group, sum] : sums) squares += sum * sum;
  return squares;
}

}  // namespace

ScoreProblem::ScoreProblem(const CardRows& rows, size_t score, std::vector<double> offsets)
    : rows_(rows), score_(score), objective_(rows.objective), offsets_(std::move(offsets)) {
  if (!offsets_.empty()) objective_.link = Link::kLogistic;
  for (size_t row = 0; row < rows.Count(); ++row) event_share_ += IsEvent(row) ? 1 : 0;
  event_share_ /= static_cast<double>(rows.Count());
  zero_is_rarer_ = objective_.PredictsClass() && event_share_ > 0.5;
  if (zero_is_rarer_) event_share_ = 1 - event_share_;
}

double ScoreProblem::Target(size_t row) const {
  const double target = rows_.data.target[row];
  if (offsets_.empty()) return target;
  return target == static_cast<double>(score_) ? 1 : 0;
}

bool ScoreProblem::IsEvent(size_t row) const {
  return objective_.link == Link::kIdentity || (Target(row) > 0) != zero_is_rarer_;
}

ScoreProblem::Slopes ScoreProblem::At(const std::vector<double>& scores) const {
  Slopes slopes{.pulls = scores, .curvatures = scores};
  for (size_t row = 0; row < scores.size(); ++row) {
    const double score = scores[row] + (offsets_.empty() ? 0 : offsets_[row]);
    const double weight = rows_.data.weights[row];
    slopes.deviance += weight * DevianceOf(objective_, {&score, 1}, Target(row));
    objective_.Derivatives({&score, 1}, Target(row), {&slopes.pulls[row], 1},
                           {&slopes.curvatures[row], 1});
    slopes.pulls[row] *= -weight;
    slopes.curvatures[row] *= weight;
  }
  return slopes;
}

Pricing ScoreProblem::WithEvents(Pricing pricing) const {
  constexpr double kFewest = 4;
  const double events = event_share_ * static_cast<double>(rows_.Count());
  pricing.least_events = std::clamp(events / 10, kFewest, rows_.recipe.least_events);
  return pricing;
}

double DraftRule::WeightOf(size_t column) const {
  const auto found = std::ranges::find(weights, column, &Weight::column);
  return found == weights.end() ? 1 : found->value;
}

Draft::Draft(const CardRows& card_rows)
    : rows(&card_rows),
      constant(BestConstant(card_rows)),
      barred(card_rows.columns.size()),
      rules({{.points = constant}}),
      shapes(constant.size(), std::vector<Shape>(card_rows.columns.size())),
      rule_of_row(card_rows.Count()),
      scores(constant.size()) {
  const CardRecipe& recipe = rows->recipe;
  const auto candidates = static_cast<double>(rows->columns.size() * ScoreCount());
  pricing = {.recipe = &recipe,
             .column_price = recipe.column_price + 2 * std::log(std::max(1.0, candidates / 10)),
             .least_rows = recipe.LeastRows(static_cast<double>(rows->Count())),
             .linear = rows->objective.link == Link::kIdentity};
  for (size_t score = 0; score < ScoreCount(); ++score) Rescore(score);
  // An outcome of a class is never less noisy than a coin.
  least_noise = rows->objective.PredictsClass() ? 1 : 1e-30;
  Reprice();
  least_noise = std::max(least_noise, recipe.least_noise * pricing.noise);
}

bool Draft::HasCurve(size_t column) const {
  return std::ranges::any_of(shapes, [&](const auto& own) { return !own[column].IsFlat(); });
}

std::vector<double> Draft::Strengths() const {
  std::vector<double> strengths(rows->columns.size());
  for (const std::vector<Shape>& of_score : shapes) {
    for (size_t column = 0; column < strengths.size(); ++column) {
      if (of_score[column].IsFlat()) continue;
      const Layout layout(rows->columns[column], of_score[column]);
      const std::vector<double> points = layout.Points(of_score[column].Heights());
      for (size_t level = 0; level < points.size(); ++level)
        strengths[column] += layout.shares[level] * points[level] * points[level];
    }
  }
  return strengths;
}

void Draft::Rescore(size_t score) {
  std::vector<double>& sums = scores[score];
  sums.resize(rule_of_row.size());
  for (size_t row = 0; row < sums.size(); ++row) sums[row] = rules[rule_of_row[row]].points[score];
  std::vector<double> weights(rules.size());
  for (size_t column = 0; column < rows->columns.size(); ++column) {
    if (shapes[score][column].IsFlat()) continue;
    const ShapeValues values(rows->columns[column], shapes[score][column]);
    for (size_t rule = 0; rule < rules.size(); ++rule) weights[rule] = rules[rule].WeightOf(column);
    for (size_t row = 0; row < sums.size(); ++row)
      sums[row] += weights[rule_of_row[row]] * values.At(row);
  }
}

void Draft::ForEachScore(absl::FunctionRef<void(const ScoreProblem&)> refit) const {
  if (ScoreCount() == 1) return refit(ScoreProblem(*rows, 0, {}));
  std::vector<double> sums(rows->Count());  // Of the exponentials of the scores.
  const auto add = [&](size_t score) {
    for (size_t row = 0; row < sums.size(); ++row) sums[row] += std::exp(scores[score][row]);
  };
  for (size_t score = 0; score < ScoreCount(); ++score) add(score);
  for (size_t score = 0; score < ScoreCount(); ++score) {
    std::vector<double> offsets(sums.size());
    for (size_t row = 0; row < sums.size(); ++row) {
      sums[row] = std::max(sums[row] - std::exp(scores[score][row]), 1e-12 * sums[row]);
      offsets[row] = -std::log(sums[row]);
    }
    refit(ScoreProblem(*rows, score, std::move(offsets)));
    add(score);
  }
}

void Draft::Reprice() {
  double squares = 0;
  double group_squares = 0;
  double curvature = 0;
  double parts = 0;
  ForEachScore([&](const ScoreProblem& problem) {
    const ScoreProblem::Slopes slopes = problem.At(scores[problem.Score()]);
    squares +=
        std::inner_product(slopes.pulls.begin(), slopes.pulls.end(), slopes.pulls.begin(), 0.0);
    group_squares += GroupSquares(rows->data.groups, slopes.pulls);
    curvature += std::reduce(slopes.curvatures.begin(), slopes.curvatures.end());
    parts += static_cast<double>(rules.size());
    for (const Shape& shape : shapes[problem.Score()]) parts += 2 * std::ssize(shape.ramps);
  });
  const auto count = static_cast<double>(rows->Count());
  const double fitted_share = std::min(0.5, parts / count / static_cast<double>(ScoreCount()));
  pricing.clustering = squares > 0 ? std::max(1.0, group_squares / squares) : 1;
  const double noise = curvature > 0 ? squares / curvature / (1 - fitted_share) : 0;
  pricing.noise = pricing.clustering * std::max(least_noise, noise);
  pricing.unit =
      pricing.noise * std::max(1.0, count / pricing.clustering / rows->recipe.priced_rows);
}

double Draft::Charge(size_t column, const Shape& shape, const Pricing& at) const {
  double charge = at.unit * shape.Price(rows->columns[column], at);
  const std::vector<double> heights = shape.Heights();
  for (const double height : heights) charge += at.StepPrior() * height * height;
  if (shape.label_prior == 0) return charge;
  const Layout layout(rows->columns[column], shape);
  const std::vector<double> points = layout.Points(heights);
  return charge + shape.label_prior * layout.LabelProducts(points, points);
}

double Draft::Charge(size_t score, const Pricing& at) const {
  double charge = 0;
  for (size_t column = 0; column < rows->columns.size(); ++column)
    charge += Charge(column, shapes[score][column], at);
  for (const DraftRule& rule : rules) {
    charge += at.StepPrior() * std::pow(rule.points[score] - constant[score], 2);
    for (const Weight& weight : rule.weights) {
      charge += at.unit * weight.price * (weight.value == 0 ? at.recipe->zero_share : 1) +
                at.WeightPrior(weight.price) * std::pow(weight.value - 1, 2);
    }
  }
  return charge;
}

double Draft::Cost(const Pricing& at) const {
  double cost = 0;
  for (const DraftRule& rule : rules) cost += at.unit * rule.price;
  for (size_t score = 0; score < ScoreCount(); ++score) cost += Charge(score, at);
  std::vector<double> of_row(ScoreCount());
  for (size_t row = 0; row < rows->Count(); ++row) {
    for (size_t score = 0; score < ScoreCount(); ++score) of_row[score] = scores[score][row];
    cost += rows->data.weights[row] * DevianceOf(rows->objective, of_row, rows->data.target[row]);
  }
  return cost;
}

}  // namespace nsnt::card_fit
