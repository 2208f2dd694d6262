#include "core/tree/causal.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/tree/axis_finder.h"
#include "core/tree/criterion.h"
#include "core/tree/summary.h"

namespace nsnt {
namespace {

// Standard errors taken off each held-out difference. With none, up to one trial in eight that has
// no effect at all is split; with 0.5, small trials lose many real subgroups.
constexpr double kCaution = 0.2;

double Square(double value) { return value * value; }

double TreatmentShare(const Dataset& data, RowSpan rows, const EffectEstimator& estimator) {
  if (estimator.treatment_share) return *estimator.treatment_share;
  double treated = 0;
  double total = 0;
  for (const RowIndex row : rows) {
    treated += data.treated[row] * data.weights[row];
    total += data.weights[row];
  }
  return treated / total;
}

// The criterion (see criterion.h) of both estimators.
class EffectContrast {
 public:
  EffectContrast(const Dataset& data, EffectEstimator::Kind kind, double share, double min_arm_rows)
      : data_(data), kind_(kind), share_(share), min_arm_rows_(min_arm_rows) {}

  static constexpr size_t Width() { return 6; }

  bool Focus(RowSpan rows) {
    rows_ = rows;
    const double first = data_.target[rows.front()];
    origin_ = kind_ == EffectEstimator::Kind::kReg ? first : 0;  // IPW depends on where zero is.
    return std::ranges::any_of(rows, [&](RowIndex row) { return data_.target[row] != first; });
  }

  void Add(size_t i, double* sums) const {
    const RowIndex row = rows_[i];
    const double weight = data_.weights[row];
    const uint8_t treated = data_.treated[row];
    sums[kRows] += 1;
    sums[kWeight] += weight;
    sums[kTreatedRows] += treated;
    sums[kTreatedWeight] += treated * weight;
    sums[kControlOutcome + treated] += weight * (data_.target[row] - origin_);
  }

  double Gain(const double* left, const double* total) const {
    std::array<double, 6> right;
    for (size_t i = 0; i < right.size(); ++i) right[i] = total[i] - left[i];
    if (!HoldsBothArms(left) || !HoldsBothArms(right.data())) return kNoGain;
    const double gain = left[kWeight] * right[kWeight] / total[kWeight] *
                        Square(Effect(left) - Effect(right.data()));
    return gain > 0 && std::isfinite(gain) ? gain : kNoGain;
  }

  static std::vector<size_t> CategoryOrders(const double* /*total*/) { return {0}; }
  double CategoryKey(size_t /*order*/, const double* sums) const {
    const double effect = Effect(sums);
    return std::isfinite(effect) ? effect : 0;  // A category may lack an arm.
  }

 private:
  enum : uint8_t { kTreatedRows = 2, kTreatedWeight, kControlOutcome, kTreatedOutcome };

  bool HoldsBothArms(const double* sums) const {
    return std::min(sums[kTreatedRows], sums[kRows] - sums[kTreatedRows]) >= min_arm_rows_;
  }

  // REG is IPW with the node's own treated share.
  double Effect(const double* sums) const {
    const double treated =
        kind_ == EffectEstimator::Kind::kReg ? sums[kTreatedWeight] : share_ * sums[kWeight];
    return sums[kTreatedOutcome] / treated - sums[kControlOutcome] / (sums[kWeight] - treated);
  }

  const Dataset& data_;
  EffectEstimator::Kind kind_;
  double share_;
  double min_arm_rows_;
  RowSpan rows_;
  double origin_ = 0;
};

// The outcomes of one arm of a node.
struct Arm {
  size_t rows = 0;
  Moments outcome;
  Moments influence;  // Under squared weights, as the variance of a weighted mean needs.

  void Merge(const Arm& other) {
    rows += other.rows;
    outcome.Merge(other.outcome);
    influence.Merge(other.influence);
  }

  double VarianceOfMean() const {
    const auto count = static_cast<double>(rows);
    return influence.SquaresAround(outcome.mean) / Square(outcome.weight) * count / (count - 1);
  }
};

struct Arms {
  Arm control;
  Arm treated;

  void Add(const Dataset& data, RowIndex row) {
    const double weight = data.weights[row];
    (data.treated[row] != 0 ? treated : control)
        .Merge({1, {weight, data.target[row]}, {Square(weight), data.target[row]}});
  }
  void Merge(const Arms& other) {
    control.Merge(other.control);
    treated.Merge(other.treated);
  }

  double Weight() const { return control.outcome.weight + treated.outcome.weight; }
  bool Suffice() const { return std::min(control.rows, treated.rows) >= kFewestArmRows; }
};

// With Welch's standard error and degrees of freedom.
EffectEstimate EstimateReg(const Arms& arms) {
  const double treated = arms.treated.VarianceOfMean();
  const double control = arms.control.VarianceOfMean();
  const double treated_part = treated > 0 ? treated / (treated + control) : 0;
  return {.effect = arms.treated.outcome.mean - arms.control.outcome.mean,
          .standard_error = std::sqrt(treated + control),
          .degrees_of_freedom =
              1 / (Square(treated_part) / static_cast<double>(arms.treated.rows - 1) +
                   Square(1 - treated_part) / static_cast<double>(arms.control.rows - 1))};
}

// A share that was estimated from `all` moves with the arms' sizes and cancels part of the noise in
// the effect. Each row's influence on the effect counts that in.
EffectEstimate EstimateIpw(const Arms& arms, const Arms& all, std::optional<double> given_share) {
  const double share = given_share.value_or(all.treated.outcome.weight / all.Weight());
  const auto part = [&](const Arm& arm, double arm_share) {
    return arm.outcome.weight * arm.outcome.mean / (arm_share * arms.Weight());
  };
  const double treated = part(arms.treated, share);
  const double control = part(arms.control, 1 - share);
  const double effect = treated - control;
  const double slope = given_share ? 0 : -(treated / share + control / (1 - share)) / all.Weight();

  // `factor` turns an outcome into the transformed one; `shift` is the row's pull through the
  // share.
  const auto variance = [&](const Arm& inside, const Arm& everywhere, double factor, double shift) {
    const double center = (effect - shift * arms.Weight()) / factor;
    return Square(factor / arms.Weight()) * inside.influence.SquaresAround(center) +
           Square(shift) * std::max(0.0, everywhere.influence.weight - inside.influence.weight);
  };
  const double total = variance(arms.treated, all.treated, 1 / share, slope * (1 - share)) +
                       variance(arms.control, all.control, -1 / (1 - share), -slope * share);
  const auto rows = static_cast<double>(arms.treated.rows + arms.control.rows);
  return {.effect = effect,
          .standard_error = std::sqrt(total * rows / (rows - 1)),
          .degrees_of_freedom = rows - 1};
}

// The effect at every node of a tree.
class NodeEffects {
 public:
  NodeEffects(const Tree& tree, const Dataset& data, RowSpan rows, const EffectEstimator& estimator)
      : tree_(tree), estimator_(estimator), arms_(SummarizeNodes(tree, data, rows, Arms{})) {}

  EffectEstimate At(NodeId node) const {
    const Arms& arms = arms_[node];
    EffectEstimate estimate =
        estimator_.kind == EffectEstimator::Kind::kReg
            ? EstimateReg(arms)
            : EstimateIpw(arms, arms_[tree_.Root()], estimator_.treatment_share);
    estimate.treated_rows = arms.treated.rows;
    estimate.control_rows = arms.control.rows;
    return estimate;
  }

  // How the effects in a split's children differ.
  struct Contrast {
    double weight = 0;  // nL nR / n.
    double difference = 0;
    double standard_error = 0;
  };

  // Where a child lacks an arm, no difference is seen.
  Contrast Across(int split) const {
    const auto [left, right] = tree_.children[split];
    if (arms_[split].Weight() == 0) return {};
    const double weight = arms_[left].Weight() * arms_[right].Weight() / arms_[split].Weight();
    if (!arms_[left].Suffice() || !arms_[right].Suffice()) return {.weight = weight};
    const EffectEstimate on_left = At(left);
    const EffectEstimate on_right = At(right);
    return {weight, on_right.effect - on_left.effect,
            std::hypot(on_left.standard_error, on_right.standard_error)};
  }

 private:
  const Tree& tree_;
  EffectEstimator estimator_;
  PerNode<Arms> arms_;
};

}  // namespace

size_t SmallerArmRows(const Dataset& data, RowSpan rows) {
  size_t treated = 0;
  for (const RowIndex row : rows) treated += data.treated[row];
  return std::min(treated, rows.size() - treated);
}

absl::StatusOr<Tree> GrowCausal(const Dataset& data, RowSpan rows, const GrowthLimits& limits,
                                const EffectEstimator& estimator, const Job& job) {
  const EffectContrast criterion(data, estimator.kind, TreatmentShare(data, rows, estimator),
                                 std::max<double>(kFewestArmRows, limits.min_leaf_rows));
  AxisFinder finder(data, rows, criterion, job);
  return Grow(data.table, rows, finder, limits, job);
}

std::vector<double> EffectGains(const Tree& tree, const Dataset& data, RowSpan rows,
                                const EffectEstimator& estimator) {
  const NodeEffects effects(tree, data, rows, estimator);
  std::vector<double> gains(tree.splits.size());
  for (int split = 0; split < tree.SplitCount(); ++split) {
    const NodeEffects::Contrast contrast = effects.Across(split);
    gains[split] = contrast.weight * Square(contrast.difference);
  }
  return gains;
}

// Claiming a difference c where the true one is t saves t^2 - (t - c)^2 = c (2 t - c).
std::vector<double> HeldOutEffectGains(const Tree& tree, const Dataset& data, RowSpan fitted,
                                       RowSpan scored, const EffectEstimator& estimator) {
  const NodeEffects fit(tree, data, fitted, estimator);
  const NodeEffects score(tree, data, scored, estimator);
  std::vector<double> gains(tree.splits.size());
  for (int split = 0; split < tree.SplitCount(); ++split) {
    const double claimed = fit.Across(split).difference;
    const NodeEffects::Contrast seen = score.Across(split);
    const double cautious =
        seen.difference - std::copysign(kCaution * seen.standard_error, claimed);
    gains[split] = seen.weight * claimed * (2 * cautious - claimed);
  }
  return gains;
}

std::vector<EffectEstimate> EstimateEffects(const Tree& tree, const Dataset& data, RowSpan rows,
                                            const EffectEstimator& estimator) {
  const NodeEffects effects(tree, data, rows, estimator);
  std::vector<EffectEstimate> estimates(tree.leaves.size());
  for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) estimates[leaf] = effects.At(LeafNode(leaf));
  return estimates;
}

}  // namespace nsnt
