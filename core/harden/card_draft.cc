#include "core/harden/card_draft.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/harden/card_anchors.h"
#include "core/tree/router.h"
#include "core/tree/summary.h"

namespace nsnt::hardening {
namespace {

// How much each score of each row counts: about the curvature of the loss there.
ScoreMatrix ScoreWeights(const TaughtRows& taught, double least_curvature) {
  const size_t width = taught.scores.width;
  ScoreMatrix weights(taught.scores.RowCount(), width);
  std::vector<double> scores(width);
  std::vector<double> slopes(width);
  for (size_t row = 0; row < weights.RowCount(); ++row) {
    std::ranges::transform(taught.scores.Row(row), scores.begin(), [&](double score) {
      return taught.score_scale.center + taught.score_scale.scale * score;
    });
    // Only a deviance's curvature depends on the target, for which the teacher's mean stands in.
    const double target = taught.objective.link == Link::kLog ? std::exp(scores[0]) : 0;
    taught.objective.Derivatives(scores, target, slopes, weights.Row(row));
    for (double& weight : weights.Row(row))
      weight = taught.weights[row] * (weight + least_curvature);
  }
  return weights;
}

// What a loss of 1 in every row would be as a squared error of the standardised scores.
double ErrorPerLoss(const TaughtRows& taught, const TrainingSet& set) {
  const double unit =
      TargetScale(set.data, set.objective, set.rows).scale / taught.score_scale.scale;
  const double weight = std::reduce(taught.weights.begin(), taught.weights.end());
  return weight * unit * unit * (set.objective.PredictsClass() ? 2 : 1);
}

// The square of the share of the target's variance that is `noise`, which the teacher leaves.
double Caution(const TaughtRows& taught, const ScoreMatrix& weights, double noise) {
  double signal = 0;
  for (size_t score = 0; score < weights.width; ++score) {
    Moments spread;
    for (size_t row = 0; row < weights.RowCount(); ++row)
      spread.Merge({weights.Row(row)[score], taught.scores.Row(row)[score]});
    signal += spread.squares;
  }
  return noise > 0 ? std::pow(1 + signal / noise, -2) : 0;
}

// The changes, from -1 up and at most `most` of them, that lower x' gram x - 2 x' pull by more than
// `price` each. They are chosen greedily.
Eigen::VectorXd FewChanges(const Eigen::MatrixXd& gram, const Eigen::VectorXd& pull, int most,
                           double price) {
  constexpr int kPasses = 20;
  Eigen::VectorXd best = Eigen::VectorXd::Zero(pull.size());
  std::vector<Eigen::Index> chosen;
  double gain = 0;
  while (std::ssize(chosen) < most) {
    std::vector<Eigen::Index> winners;
    double needed = gain + price;
    for (Eigen::Index candidate = 0; candidate < pull.size(); ++candidate) {
      if (std::ranges::count(chosen, candidate) > 0) continue;
      std::vector<Eigen::Index> grown = chosen;
      grown.push_back(candidate);
      const std::span<const Eigen::Index> tried = grown;
      const Eigen::MatrixXd own_gram = gram(tried, tried);
      const Eigen::VectorXd own_pull = pull(tried);
      Eigen::VectorXd changes = Eigen::VectorXd::Zero(own_pull.size());
      for (int step = 0; step < kPasses * changes.size(); ++step) {
        const Eigen::Index i = step % changes.size();
        changes[i] = std::max(
            -1.0, changes[i] + (own_pull[i] - own_gram.col(i).dot(changes)) / own_gram(i, i));
      }
      const double own_gain = changes.dot(2 * own_pull - own_gram.lazyProduct(changes));
      if (!(own_gain > needed)) continue;
      gain = needed = own_gain;
      winners = grown;
      best.setZero();
      best(tried) = changes;
    }
    if (winners.empty()) break;
    chosen = std::move(winners);
  }
  return best;
}

template <typename Change>
void ChangePoints(Curve& curve, const Change& change) {
  for (Curve::Knot& knot : curve.knots) knot.points = change(knot.points);
  for (double& points : curve.category_points) points = change(points);
  curve.missing_points = change(curve.missing_points);
  curve.unseen_points = curve.knots.empty() ? change(curve.unseen_points) : 0;
}

// Rounding to one grid keeps the order of the points, and so every trend.
double OnGrid(double value, double step) {
  constexpr int kExactDigits = 14;
  return RoundToDigits(std::round(value / step) * step, kExactDigits) + 0.0;
}

}  // namespace

CardDraft::CardDraft(const TaughtRows& taught, const TrainingSet& set, const CardOptions& options)
    : taught_(&taught),
      recipe_(&options.recipe),
      trends_(set.trends),
      row_weights_(ScoreWeights(taught, options.recipe.least_curvature)) {
  // Keeps a teacher that is all but perfect from making every part free.
  constexpr double kLeastLoss = 1e-3;
  const std::vector<double>& weights = row_weights_.values;
  mean_row_weight_ =
      std::reduce(weights.begin(), weights.end()) / static_cast<double>(weights.size());
  part_price_ = std::max(kLeastLoss, options.teacher_loss) * ErrorPerLoss(taught, set) *
                std::max(recipe_->part_price,
                         recipe_->least_price_rows / static_cast<double>(set.rows.size()));
  caution_ = Caution(taught, row_weights_, options.teacher_loss * ErrorPerLoss(taught, set));
  const RowList real = AllRows(taught.sources.size());
  std::vector<int> features = taught.features;
  std::ranges::sort(features);
  for (const int index : features) {
    const Feature& feature = taught.schema.features[index];
    const std::vector<double>& cells = taught.table.columns[index];
    Item& item =
        items_.emplace_back(Item{.feature = index, .values = {cells.size(), taught.scores.width}});
    Curve flat{.category_points = std::vector<double>(feature.categories.size())};
    if (feature.IsCategorical()) {
      item.binned = BinCategoriesAndUnseen(cells, feature.categories.size());
    } else {
      item.binned = BinByEdges(cells, BinEdges(cells, real, recipe_->bins));
      item.places = BinPlaces(cells, item.binned, real);
      flat.knots = {{feature.typical, 0}};
    }
    item.curves.assign(taught.scores.width, flat);
  }
  SetTree(Tree());
}

// `targets` has an entry for each bin.
Curve CardDraft::FitCurve(const Item& item, std::vector<CurveTarget> targets) const {
  const Feature& feature = taught_->schema.features[item.feature];
  const CurveTarget missing = targets.back();
  Curve curve;
  if (feature.IsCategorical()) {
    for (CurveTarget& target : targets) {
      target.points *=
          target.weight / (target.weight + recipe_->category_prior_rows * mean_row_weight_);
    }
    curve.category_points = FitGroups(targets, {CardRecipe::kMostGroups, part_price_});
    curve.missing_points = curve.category_points.back();
    curve.unseen_points = curve.category_points[feature.categories.size()];
    curve.category_points.resize(feature.categories.size());
    return curve;
  }
  std::erase_if(targets, [](const CurveTarget& target) {
    return IsMissing(target.at) || target.weight == 0;
  });
  if (targets.empty()) targets = {{.at = feature.typical, .weight = 1}};
  curve.knots =
      FitPieces(std::move(targets), {CardRecipe::kMostPieces, part_price_}, trends_[item.feature]);
  curve.missing_points = missing.weight > 0 ? missing.points : curve.At(feature.typical);
  return curve;
}

// `targets` has an entry for each score and bin.
void CardDraft::SetCurves(size_t index, const std::vector<std::vector<CurveTarget>>& targets) {
  Item& item = items_[index];
  const std::vector<double>& cells = taught_->table.columns[item.feature];
  const size_t width = errors_.width;
  double squares = 0;  // Of the new curves about their means.
  for (size_t score = 0; score < width; ++score) {
    const Curve& curve = item.curves[score] = FitCurve(item, targets[score]);
    Moments spread;
    for (const CurveTarget& target : targets[score])
      spread.Merge({target.weight, curve.At(target.at)});
    squares += spread.squares;
  }
  item.used = squares > recipe_->feature_price * part_price_;
  item.drift = 0;
  for (size_t score = 0; score < width; ++score) {
    Curve& curve = item.curves[score];
    if (!item.used) ChangePoints(curve, [](double) { return 0; });
    Moments gaps;
    for (const CurveTarget& anchor : item.anchors[score])
      gaps.Merge({anchor.weight, curve.At(anchor.at) - anchor.points});
    item.drift += gaps.squares;
    for (size_t row = 0; row < cells.size(); ++row) {
      const double value = item.used ? curve.At(cells[row]) : 0;
      errors_.values[row * width + score] -=
          weights_[rules_[row]][index] *
          (value - std::exchange(item.values.values[row * width + score], value));
    }
  }
}

absl::Status CardDraft::Anchor(const TrainingSet& set, int rounds, const Job& job) {
  std::vector<AdditiveInput> inputs;
  inputs.reserve(items_.size());
  for (const Item& item : items_) inputs.push_back({item.binned, !item.places.empty()});
  NSNT_ASSIGN_OR_RETURN(const std::vector<ScoreMatrix> tables,
                        FitAnchors(std::move(inputs), *taught_, set, rounds, job));
  for (size_t index = 0; index < items_.size(); ++index) {
    Item& item = items_[index];
    const size_t bins = tables[index].RowCount();
    const auto cell_of = [&](size_t bin) {
      if (!item.places.empty()) return item.places[bin];
      if (bin + 1 == bins) return kMissing;
      return bin + 2 == bins ? kUnseenCategory : static_cast<double>(bin);
    };
    for (size_t score = 0; score < errors_.width; ++score) {
      std::vector<CurveTarget>& anchors = item.anchors.emplace_back();
      for (size_t bin = 0; bin < bins; ++bin)
        anchors.push_back({cell_of(bin), tables[index].Row(bin)[score]});
      for (size_t row = 0; row < rules_.size(); ++row)
        anchors[item.binned.bins[row]].weight += row_weights_.Row(row)[score];
    }
    SetCurves(index, item.anchors);
  }
  SetTree(tree_);
  return absl::OkStatus();
}

void CardDraft::RefitItem(size_t index) {
  const Item& item = items_[index];
  const size_t width = errors_.width;
  std::vector<std::vector<CurveTarget>> all = item.anchors;
  for (size_t score = 0; score < width; ++score) {
    // Until the end, a target's points are a weighted sum of steps from the present curve.
    std::vector<CurveTarget>& targets = all[score];
    const Curve& curve = item.curves[score];
    for (CurveTarget& target : targets) {
      target.weight *= caution_ * recipe_->anchor_pull;
      target.points = target.weight * (target.points - curve.At(target.at));
    }
    for (size_t row = 0; row < rules_.size(); ++row) {
      const double of_rule = weights_[rules_[row]][index];
      const double weight = row_weights_.values[row * width + score] * of_rule;
      CurveTarget& target = targets[item.binned.bins[row]];
      target.points += weight * errors_.values[row * width + score];
      target.weight += weight * of_rule;
    }
    for (CurveTarget& target : targets) {
      if (target.weight > 0) target.points = curve.At(target.at) + target.points / target.weight;
    }
  }
  SetCurves(index, all);
}

void CardDraft::RefitCurves() {
  for (size_t index = 0; index < items_.size(); ++index) RefitItem(index);
  SetTree(tree_);
}

// `errors_` holds what the unweighted curves leave.
void CardDraft::FitRule(int rule, RowSpan rows) {
  constexpr double kWeightStep = 0.01;
  std::vector<size_t> used;
  for (size_t index = 0; index < items_.size() && tree_.LeafCount() > 1; ++index) {
    if (items_[index].used) used.push_back(index);
  }
  const Eigen::Index count = std::ssize(used);
  // The last column is the error. The ridge keeps a weight at 1 where its curve hardly varies.
  Eigen::MatrixXd gram =
      Eigen::MatrixXd::Identity(count + 1, count + 1) * std::max(part_price_, 1e-300);
  for (size_t score = 0; score < errors_.width && count > 0; ++score) {
    Eigen::MatrixXd columns(rows.size(), count + 1);
    Eigen::VectorXd weights(rows.size());
    for (Eigen::Index i = 0; i < weights.size(); ++i) {
      weights[i] = row_weights_.Row(rows[i])[score];
      for (Eigen::Index k = 0; k < count; ++k)
        columns(i, k) = items_[used[k]].values.Row(rows[i])[score];
      columns(i, count) = errors_.Row(rows[i])[score];
    }
    for (auto column : columns.colwise()) {
      column = (column.array() - column.dot(weights) / weights.sum()) * weights.array().sqrt();
    }
    gram += columns.transpose().lazyProduct(columns);
  }
  gram.diagonal() *= 1 + caution_ * recipe_->weight_ridge;
  const Eigen::VectorXd changes =
      FewChanges(gram.topLeftCorner(count, count), gram.col(count).head(count),
                 CardRecipe::kMostWeights, recipe_->weight_price * part_price_);
  for (Eigen::Index k = 0; k < count; ++k) {
    const double weight = weights_[rule][used[k]] = OnGrid(1 + changes[k], kWeightStep);
    for (size_t score = 0; score < errors_.width && weight != 1; ++score) {
      for (const RowIndex row : rows)
        errors_.Row(row)[score] -= (weight - 1) * items_[used[k]].values.Row(row)[score];
    }
  }
  tree_.leaves[rule].scores.clear();
  for (size_t score = 0; score < errors_.width; ++score) {
    Moments points;
    for (const RowIndex row : rows)
      points.Merge({row_weights_.Row(row)[score], errors_.Row(row)[score]});
    for (const RowIndex row : rows) errors_.Row(row)[score] -= points.mean;
    tree_.leaves[rule].scores.push_back({.intercept = points.mean});
  }
}

void CardDraft::SetTree(Tree tree) {
  tree_ = std::move(tree);
  errors_ = Residuals();
  weights_.assign(tree_.leaves.size(), std::vector<double>(items_.size(), 1));
  rules_ = FindLeaves(tree_, taught_->table, AllRows(errors_.RowCount()));
  std::vector<RowList> members(tree_.leaves.size());
  for (RowIndex row = 0; row < rules_.size(); ++row) members[rules_[row]].push_back(row);
  for (int rule = 0; rule < tree_.LeafCount(); ++rule) FitRule(rule, members[rule]);
}

double CardDraft::RulePrice() const {
  return (recipe_->rule_price + caution_ * recipe_->noisy_rule_price) * part_price_;
}

double CardDraft::Cost() const {
  double cost = tree_.SplitCount() * RulePrice();
  for (const Item& item : items_) cost += caution_ * recipe_->anchor_pull * item.drift;
  for (size_t i = 0; i < errors_.values.size(); ++i)
    cost += row_weights_.values[i] * errors_.values[i] * errors_.values[i];
  return cost;
}

std::vector<std::pair<int, std::vector<double>>> CardDraft::CurveValues() const {
  std::vector<std::pair<int, std::vector<double>>> all;
  for (const Item& item : items_) {
    if (!item.used) continue;
    std::vector<double>& values = all.emplace_back(item.feature, rules_.size()).second;
    for (size_t row = 0; row < values.size(); ++row) values[row] = item.values.Row(row)[0];
  }
  return all;
}

ScoreMatrix CardDraft::Residuals() const {
  ScoreMatrix residuals = taught_->scores;
  for (const Item& item : items_) {
    if (item.used)
      std::ranges::transform(residuals.values, item.values.values, residuals.values.begin(),
                             std::minus());
  }
  return residuals;
}

std::vector<double> CardDraft::RowWeights() const {
  std::vector<double> weights(rules_.size());
  for (size_t i = 0; i < row_weights_.values.size(); ++i) {
    weights[i / row_weights_.width] +=
        row_weights_.values[i] / static_cast<double>(row_weights_.width);
  }
  return weights;
}

LeafLoss CardDraft::RuleLoss() const {
  std::vector<std::vector<size_t>> reweighted(weights_.size());
  for (size_t rule = 0; rule < weights_.size(); ++rule) {
    for (size_t index = 0; index < items_.size(); ++index) {
      if (weights_[rule][index] != 1) reweighted[rule].push_back(index);
    }
  }
  return [this, reweighted, residuals = Residuals()](int rule, RowIndex row) {
    double loss = 0;
    for (size_t score = 0; score < residuals.width; ++score) {
      double error = residuals.Row(row)[score] - tree_.leaves[rule].scores[score].intercept;
      for (const size_t index : reweighted[rule]) {
        error -= (weights_[rule][index] - 1) * items_[index].values.Row(row)[score];
      }
      loss += row_weights_.Row(row)[score] * error * error;
    }
    return loss;
  };
}

const Curve& CardDraft::FirstCurve(int feature) const {
  return std::ranges::find(items_, feature, &Item::feature)->curves.front();
}

FittedCard CardDraft::Finish() const {
  const auto [center, scale] = taught_->score_scale;
  Moments spread;
  for (const double score : taught_->scores.values) spread.Merge({1, score});
  const double deviation =
      spread.squares > 0 ? scale * std::sqrt(spread.squares / spread.weight) : 0;
  const double step = std::pow(10, std::floor(std::log10(std::max(deviation / 300, 1e-300))));

  FittedCard fitted{.tree = tree_,
                    .card = {.weights = std::vector<std::vector<double>>(tree_.leaves.size())}};
  for (size_t index = 0; index < items_.size(); ++index) {
    const Item& item = items_[index];
    if (!item.used) continue;
    Scorecard::Item& finished =
        fitted.card.items.emplace_back(Scorecard::Item{item.feature, item.curves});
    for (size_t score = 0; score < errors_.width; ++score) {
      Moments real;
      for (size_t row = 0; row < taught_->sources.size(); ++row) {
        real.Merge(
            {taught_->weights[row] * weights_[rules_[row]][index], item.values.Row(row)[score]});
      }
      ChangePoints(finished.curves[score], [&, factor = scale](double points) {
        return OnGrid(factor * (points - real.mean), step);
      });
      for (int rule = 0; rule < tree_.LeafCount(); ++rule) {
        fitted.tree.leaves[rule].scores[score].intercept += weights_[rule][index] * real.mean;
      }
    }
    for (int rule = 0; rule < tree_.LeafCount(); ++rule)
      fitted.card.weights[rule].push_back(weights_[rule][index]);
  }
  for (Leaf& leaf : fitted.tree.leaves) {
    for (Formula& points : leaf.scores)
      points.intercept = ShortDecimalNear(center + scale * points.intercept, step / 2);
  }
  return fitted;
}

}  // namespace nsnt::hardening
