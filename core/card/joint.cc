#include "core/card/joint.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/card/rule_fitter.h"

namespace nsnt::card_fit {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// One curve's place among the parameters: the rules' points, the curves' heights, the weights.
struct Block {
  size_t column = 0;
  Layout layout;
  std::vector<double> points;  // Of its levels.
  Index first = 0;
  Index count = 0;
  Index first_level = 0;       // Its place where curves are counted by their levels.
  std::vector<Index> weights;  // For each rule, the place of its weight among the weights, or -1.
};

// The penalised deviance of one score as a quadratic around the present card: a step s of the
// parameters saves 2 s' pull - s' curvature s.
class Quadratic {
 public:
  Quadratic(const Draft& draft, size_t score, const ScoreProblem::Slopes& slopes)
      : draft_(draft), score_(score) {
    std::vector<double> start;
    start.reserve(draft.rules.size());
    for (const DraftRule& rule : draft.rules) start.push_back(rule.points[score]);
    Index levels = std::ssize(start);
    std::vector<double> weights;
    for (size_t column = 0; column < draft.rows->columns.size(); ++column) {
      const Shape& shape = draft.shapes[score][column];
      if (shape.IsFlat()) continue;
      const std::vector<double> heights = shape.Heights();
      Block& block = blocks.emplace_back(Block{column, {draft.rows->columns[column], shape}});
      block.points = block.layout.Points(heights);
      block.first = std::ssize(start);
      block.count = std::ssize(heights);
      block.first_level = std::exchange(levels, levels + std::ssize(block.points));
      start.insert(start.end(), heights.begin(), heights.end());
      for (const DraftRule& rule : draft.rules) {
        const auto weight = std::ranges::find(rule.weights, column, &Weight::column);
        block.weights.push_back(weight == rule.weights.end() ? -1 : std::ssize(weights));
        if (weight == rule.weights.end()) continue;
        weights.push_back(weight->value);
        weight_prices.push_back(weight->price);
      }
    }
    first_weight = std::ssize(start);
    start.insert(start.end(), weights.begin(), weights.end());
    present = Eigen::Map<const VectorXd>(start.data(), std::ssize(start));
    SumRows(slopes, levels);
    AddPriors();
  }

  std::vector<Block> blocks;
  Index first_weight = 0;
  std::vector<double> weight_prices;
  VectorXd present;
  VectorXd pull;
  MatrixXd curvature;

 private:
  // The points of a curve's levels when one part has a height of 1 and the rest have none.
  static std::vector<double> Pattern(const Block& block, Index part) {
    std::vector<double> heights(block.count);
    heights[part] = 1;
    return block.layout.Points(heights);
  }

  // A row touches at most two levels of a curve, so the sums are by level at first.
  void SumRows(const ScoreProblem::Slopes& slopes, Index first_weight_level) {
    const Index weights = present.size() - first_weight;
    const Index size = first_weight_level + weights;
    MatrixXd sums = MatrixXd::Zero(size + 1, size + 1);  // The last row and column hold the pulls.
    struct Entry {
      Index at;
      double value;
    };
    std::vector<Entry> entries(3 * blocks.size() + 1);
    for (size_t row = 0; row < slopes.pulls.size(); ++row) {
      const int rule = draft_.rule_of_row[row];
      size_t count = 0;
      entries[count++] = {rule, 1};
      for (const Block& block : blocks) {
        const Column& column = draft_.rows->columns[block.column];
        const auto [level, start, slope] = block.layout.places[column.bins[row]];
        const double way = start + slope * column.ways[row];
        const Index place = block.weights[rule];
        const double weight = place < 0 ? 1 : present[first_weight + place];
        entries[count++] = {block.first_level + level, weight * (1 - way)};
        if (way > 0) entries[count++] = {block.first_level + level + 1, weight * way};
        if (place < 0) continue;
        const double low = block.points[level];
        entries[count++] = {first_weight_level + place,
                            way > 0 ? std::lerp(low, block.points[level + 1], way) : low};
      }
      for (size_t i = 0; i < count; ++i) {
        double* const sum = &sums(0, entries[i].at);
        const double factor = slopes.curvatures[row] * entries[i].value;
        for (size_t j = 0; j < i; ++j) sum[entries[j].at] += factor * entries[j].value;
        sum[entries[i].at] += factor * entries[i].value / 2;
        sum[size] += slopes.pulls[row] * entries[i].value;
      }
    }
    sums += sums.transpose().eval();

    const auto by_parameter = [&](const MatrixXd& by_level) {
      MatrixXd result = MatrixXd::Zero(by_level.rows(), present.size() + 1);
      result.leftCols(std::ssize(draft_.rules)) = by_level.leftCols(std::ssize(draft_.rules));
      result.rightCols(weights + 1) = by_level.rightCols(weights + 1);
      for (const Block& block : blocks) {
        for (Index part = 0; part < block.count; ++part) {
          Index level = block.first_level;
          for (const double points : Pattern(block, part))
            result.col(block.first + part) += points * by_level.col(level++);
        }
      }
      return result;
    };
    sums = by_parameter(by_parameter(sums).transpose());
    curvature = sums.topLeftCorner(present.size(), present.size());
    pull = sums.col(present.size()).head(present.size());
  }

  void AddPriors() {
    const Pricing& pricing = draft_.pricing;
    for (Index i = 0; i < present.size(); ++i) {
      const bool weight = i >= first_weight;
      const double prior =
          weight ? pricing.WeightPrior(weight_prices[i - first_weight]) : pricing.StepPrior();
      const double mean = weight ? 1 : i < std::ssize(draft_.rules) ? draft_.constant[score_] : 0;
      curvature(i, i) += prior;
      pull[i] += prior * (mean - present[i]);
    }
    for (const Block& block : blocks) {
      const double prior = draft_.shapes[score_][block.column].label_prior;
      for (Index i = 0; i < block.count && prior > 0; ++i) {
        const std::vector<double> pattern = Pattern(block, i);
        pull[block.first + i] -= prior * block.layout.LabelProducts(pattern, block.points);
        for (Index j = 0; j < block.count; ++j) {
          curvature(block.first + i, block.first + j) +=
              prior * block.layout.LabelProducts(pattern, Pattern(block, j));
        }
      }
    }
  }

  const Draft& draft_;
  const size_t score_;
};

// The best parameters of a quadratic, as more and more of them are pinned.
class Elimination {
 public:
  Elimination(const Quadratic& quadratic, const Draft& draft, size_t score, double damping)
      : quadratic_(quadratic), draft_(draft), score_(score), pinned_(quadratic.present.size()) {
    MatrixXd curvature = quadratic.curvature;
    curvature.diagonal() *= 1 + damping;
    inverse_ = curvature.ldlt().solve(MatrixXd::Identity(curvature.rows(), curvature.cols()));
    best_ = quadratic.present + inverse_.lazyProduct(quadratic.pull);
  }

  // Removes what is not allowed, and what saves under `price_share` of its price, worst first.
  void Run(double price_share) {
    for (;;) {
      Removal worst;
      for (const Block& block : quadratic_.blocks) Consider(block, price_share, worst);
      if (worst.pins.empty()) return;
      Pin(worst.pins);
    }
  }

  // Scales down each curve's ramps by the share of their saving that chance could explain, weakest
  // first, while the others adjust.
  void Fade() {
    std::vector<std::pair<double, const Block*>> curves;
    for (const Block& block : quadratic_.blocks) {
      if (draft_.rows->columns[block.column].IsFixed()) continue;
      if (!IsHeavilyShrunk(draft_, block.column)) curves.emplace_back(Worth(block), &block);
    }
    std::ranges::stable_sort(curves, {}, [](const auto& curve) { return curve.first; });
    for (const auto& [worth, block] : curves) {
      Run(0);
      const double chance = draft_.pricing.recipe->chance_saving * draft_.pricing.noise;
      const double kept = worth > 2 * chance ? 1 - chance / worth : 0.5;
      const Index end = block->first + std::ssize(draft_.shapes[score_][block->column].ramps);
      Pins pins;
      for (Index i = block->first; i < end; ++i) {
        if (!pinned_[i]) pins.emplace_back(i, kept * best_[i]);
      }
      Pin(pins);
    }
    Run(0);
  }

  double Worth(const Block& block) const { return Loss(WholeCurve(block)); }

  void Apply(std::vector<DraftRule>& rules, std::vector<Shape>& shapes) const {
    for (Index rule = 0; rule < std::ssize(rules); ++rule) rules[rule].points[score_] = best_[rule];
    for (const Block& block : quadratic_.blocks) {
      const Shape& shape = shapes[block.column] = Without(block, -1);
      for (size_t rule = 0; rule < rules.size(); ++rule) {
        if (block.weights[rule] < 0) continue;
        std::vector<Weight>& weights = rules[rule].weights;
        const auto weight = std::ranges::find(weights, block.column, &Weight::column);
        weight->value = best_[quadratic_.first_weight + block.weights[rule]];
        if (weight->value == 1 || shape.IsFlat()) weights.erase(weight);
      }
    }
  }

 private:
  using Pins = std::vector<std::pair<Index, double>>;

  struct Removal {
    Pins pins;
    double profit = 0;
  };

  void Pin(const Pins& pins) {
    for (const auto& [parameter, value] : pins) {
      const VectorXd effect = inverse_.col(parameter);
      pinned_[parameter] = true;
      if (effect[parameter] > 0) {
        best_ += (value - best_[parameter]) / effect[parameter] * effect;
        inverse_.noalias() -= (effect / effect[parameter]) * effect.transpose();
      }
      inverse_.row(parameter).setZero();  // So that rounding cannot move it.
      best_[parameter] = value;
    }
  }

  // The deviance that `pins` would cost.
  double Loss(const Pins& pins) const {
    const Index count = std::ssize(pins);
    MatrixXd variance(count, count);
    MatrixXd distance(count, 1);
    for (Index i = 0; i < count; ++i) {
      distance(i) = best_[pins[i].first] - pins[i].second;
      for (Index j = 0; j < count; ++j) variance(i, j) = inverse_(pins[i].first, pins[j].first);
    }
    if (count == 1) return distance(0) * distance(0) / variance(0);
    return distance.cwiseProduct(MatrixXd(variance.ldlt().solve(distance))).sum();
  }

  // Its weights stay as they are, since a change of them would bring the present curve back.
  Pins WholeCurve(const Block& block) const {
    Pins pins;
    for (Index i = block.first; i < block.first + block.count; ++i) {
      if (!pinned_[i]) pins.emplace_back(i, 0);
    }
    for (const Index place : block.weights) {
      const Index i = quadratic_.first_weight + place;
      if (place >= 0 && !pinned_[i]) pins.emplace_back(i, quadratic_.present[i]);
    }
    return pins;
  }

  // A curve's shape with the best heights, less the parts that have none and the one `removed`.
  Shape Without(const Block& block, Index removed) const {
    Shape shape = draft_.shapes[score_][block.column];
    Index i = block.first;
    const auto update = [&](auto& parts) {
      for (auto& part : parts) {
        part.height = i == removed ? 0 : best_[i];
        ++i;
      }
      std::erase_if(parts, [](const auto& part) { return part.height == 0; });
    };
    update(shape.ramps);
    update(shape.owns);
    return shape;
  }

  void Consider(const Block& block, double price_share, Removal& worst) const {
    const Column& column = draft_.rows->columns[block.column];
    const Pricing& pricing = draft_.pricing;
    const Shape shape = Without(block, -1);
    if (shape.IsFlat()) return;
    const auto offer = [&](Pins pins, double price) {
      if (price_share == 0) return;
      const double profit = price_share * pricing.unit * price - Loss(pins);
      if (profit > worst.profit) worst = {std::move(pins), profit};
    };
    const auto insist = [&](Pins pins) { worst = {std::move(pins), HUGE_VAL}; };
    const double price = shape.Price(column, pricing);
    double weight_prices = 0;
    for (const Index place : block.weights) {
      if (place < 0) continue;
      const Index i = quadratic_.first_weight + place;
      const double own = quadratic_.weight_prices[place];
      if (best_[i] != 1) weight_prices += own;
      if (pinned_[i]) continue;
      if (best_[i] < 0) insist({{i, 0}});
      offer({{i, 1}}, own);
      offer({{i, 0}}, own * (1 - pricing.recipe->zero_share));
    }
    offer(WholeCurve(block), price + weight_prices);
    const Index ramps = std::ssize(draft_.shapes[score_][block.column].ramps);
    const bool turns_freely = column.IsFixed() && column.plan.trend == Trend::kFree;
    for (Index i = block.first; i < block.first + block.count; ++i) {
      if (pinned_[i]) continue;
      if (i < block.first + ramps && !turns_freely && best_[i] * quadratic_.present[i] <= 0) {
        insist(shape.PartCount() > 1 ? Pins{{i, 0}} : WholeCurve(block));
      }
      if (shape.PartCount() > 1) offer({{i, 0}}, price - Without(block, i).Price(column, pricing));
    }
  }

  const Quadratic& quadratic_;
  const Draft& draft_;
  const size_t score_;
  std::vector<bool> pinned_;
  MatrixXd inverse_;  // Of the curvature, among the parameters that are free.
  VectorXd best_;
};

constexpr double kLeastDamping = 1e-9;

// Gives `draft` the parameters of `step`, unless that raises the score's real `cost` by more than
// `allowed` units. Returns the units that it saved.
std::optional<double> TryStep(const ScoreProblem& problem, const Elimination& step, double cost,
                              double allowed, Draft& draft) {
  const size_t score = problem.Score();
  std::vector<DraftRule> rules = draft.rules;
  std::vector<Shape> shapes = draft.shapes[score];
  std::vector<double> scores;
  step.Apply(rules, shapes);
  const auto swap = [&] {
    draft.rules.swap(rules);
    draft.shapes[score].swap(shapes);
    draft.scores[score].swap(scores);
  };
  swap();
  draft.Rescore(score);
  const double now = problem.At(draft.scores[score]).deviance + draft.Charge(score, draft.pricing);
  const double saved = (cost - now) / draft.pricing.unit;
  if (saved > -allowed) return saved;
  swap();
  return std::nullopt;
}

}  // namespace

double RefitJointly(const ScoreProblem& problem, Draft& draft) {
  constexpr double kRounding = 1e-6;
  // Far from the present card the quadratic misleads, so each try is more careful than the last.
  constexpr struct {
    double price_share;
    double damping;
  } kTries[] = {{1, kLeastDamping}, {0.3, kLeastDamping}, {0, kLeastDamping}, {0, 0.1}, {0, 3}};
  const size_t score = problem.Score();
  const ScoreProblem::Slopes slopes = problem.At(draft.scores[score]);
  const double cost = slopes.deviance + draft.Charge(score, draft.pricing);
  const Quadratic quadratic(draft, score, slopes);
  for (const auto [price_share, damping] : kTries) {
    Elimination elimination(quadratic, draft, score, damping);
    elimination.Run(price_share);
    if (const auto saved = TryStep(problem, elimination, cost, kRounding, draft)) return *saved;
  }
  return 0;
}

void FadeWeakCurves(const ScoreProblem& problem, Draft& draft) {
  const size_t score = problem.Score();
  const ScoreProblem::Slopes slopes = problem.At(draft.scores[score]);
  const Quadratic quadratic(draft, score, slopes);
  Elimination elimination(quadratic, draft, score, kLeastDamping);
  elimination.Fade();
  // Where outcomes are nearly sure, the quadratic takes a strong curve for a weak one.
  const double allowed =
      draft.pricing.recipe->chance_saving * static_cast<double>(quadratic.blocks.size());
  TryStep(problem, elimination, slopes.deviance + draft.Charge(score, draft.pricing), allowed,
          draft);
}

std::vector<double> ColumnWorths(const ScoreProblem& problem, const Draft& draft) {
  const size_t score = problem.Score();
  const Quadratic quadratic(draft, score, problem.At(draft.scores[score]));
  const Elimination elimination(quadratic, draft, score, kLeastDamping);
  std::vector<double> worths(draft.rows->columns.size());
  for (const Block& block : quadratic.blocks) worths[block.column] = elimination.Worth(block);
  return worths;
}

}  // namespace nsnt::card_fit
