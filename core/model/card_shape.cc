// The shape that adds a scorecard's curves to the leaves.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/model/card_contributions.h"
#include "core/model/monotone.h"
#include "core/model/require.h"
#include "core/model/shape.h"

namespace nsnt {
namespace {

bool IsSound(const Curve& curve, const Feature& feature) {
  const std::vector<Curve::Knot>& knots = curve.knots;
  if (knots.empty() != feature.IsCategorical()) return false;
  if (curve.category_points.size() != feature.categories.size()) return false;
  if (!std::ranges::equal(curve.codes, feature.special_codes, {}, &Curve::Knot::at)) return false;
  for (size_t i = 1; i < knots.size(); ++i) {
    const double width = knots[i].at - knots[i - 1].at;
    const bool jump = width == 0 && (i == 1 || knots[i - 2].at < knots[i].at);
    const bool piece = width > 0 && std::isfinite(width);
    if (!jump && !piece) return false;
  }
  return knots.empty() || (std::isfinite(knots.front().at) && !curve.IsTooSteep());
}

// The greatest magnitude of the curves' points; infinite if one is not a number.
double Reach(std::span<const Curve> curves) {
  double reach = 0;
  const auto include = [&](double points) {
    reach = std::isnan(points) ? HUGE_VAL : std::max(reach, std::abs(points));
  };
  for (const Curve& curve : curves) {
    for (const Curve::Knot& knot : curve.knots) include(knot.points);
    for (const Curve::Knot& code : curve.codes) include(code.points);
    for (const double points : curve.category_points) include(points);
    include(curve.unseen_points);
    include(curve.missing_points);
  }
  return reach;
}

class TreeWithCurves : public Shape {
 public:
  explicit TreeWithCurves(Scorecard card) : card_(std::move(card)) {}

  const char* Name() const override { return "scorecard"; }
  const Scorecard& Curves() const override { return card_; }

  LeafAnswers Evaluate(const Tree& tree, const Table& table, RowSpan rows) const override {
    LeafAnswers answers = EvaluateLeaves(tree, table, rows);
    card_.AddCurves(table, rows, answers.leaves, answers.scores);
    return answers;
  }

  std::unique_ptr<const Attributor> MakeAttributor(const Model& model,
                                                   std::span<const Path> /*paths*/) const override {
    return MakeCardAttributor(model);
  }

  absl::Status Check(const Predictor& predictor, const Schema& schema) const override {
    NSNT_RETURN_IF_ERROR(
        Require(predictor.objective.link != Link::kShares && schema.treatment.empty(),
                "a scorecard cannot have class shares or a treatment"));
    std::vector<double> reaches;
    reaches.reserve(card_.items.size());
    for (int previous = -1; const Scorecard::Item& item : card_.items) {
      const auto suits = [&](const Curve& c) { return IsSound(c, schema.features[item.feature]); };
      reaches.push_back(Reach(item.curves));
      NSNT_RETURN_IF_ERROR(
          Require(item.feature > previous && IsFeature(schema, item.feature) &&
                      std::ssize(item.curves) == predictor.objective.ScoreCount() &&
                      std::ranges::all_of(item.curves, suits) && reaches.back() < kMaxScore,
                  "a curve of the scorecard is invalid"));
      previous = item.feature;
    }
    NSNT_RETURN_IF_ERROR(Require(card_.weights.size() == predictor.tree.leaves.size(),
                                 "the rules and their weights differ in number"));
    for (size_t rule = 0; rule < card_.weights.size(); ++rule) {
      const std::vector<double>& weights = card_.weights[rule];
      NSNT_RETURN_IF_ERROR(
          Require(weights.size() == card_.items.size() &&
                      std::ranges::all_of(weights, [](double w) { return w >= 0; }),
                  "a rule's weights are invalid"));
      const double reach = std::inner_product(weights.begin(), weights.end(), reaches.begin(), 0.0);
      for (const Formula& points : predictor.tree.leaves[rule].scores) {
        NSNT_RETURN_IF_ERROR(
            Require(points.terms.empty() && std::abs(points.intercept) + reach < kMaxScore,
                    "a rule of the scorecard has terms or could overflow"));
      }
    }
    return absl::OkStatus();
  }

  std::optional<int> UnprovedTrend(const Predictor& predictor,
                                   const Trends& trends) const override {
    for (const Split& split : predictor.tree.splits) {
      if (AsksHowGreat(split) && trends[split.feature] != Trend::kFree) return split.feature;
      if (const std::optional<int> feature = TrendInTerms(split.terms, trends)) return feature;
    }
    for (const Scorecard::Item& item : card_.items) {
      const auto directed = [sign = trends.Sign(item.feature)](const Curve::Knot& knot) {
        return sign * knot.points;
      };
      if (!std::ranges::is_sorted(item.curves.front().knots, {}, directed)) return item.feature;
    }
    return std::nullopt;
  }

  // Two for a knot, one for a group of categories, for a gap, a code or an unseen category, and for
  // each weight other than 1.
  int64_t ParameterCount(const Tree& tree) const override {
    int64_t count = Shape::ParameterCount(tree);
    for (const Scorecard::Item& item : card_.items) {
      for (const Curve& curve : item.curves) {
        const std::set<double> groups(curve.category_points.begin(), curve.category_points.end());
        count += 2 * std::ssize(curve.knots) + std::ssize(curve.codes) + std::ssize(groups) +
                 (groups.empty() ? 1 : 2);
      }
    }
    for (const std::vector<double>& weights : card_.weights) {
      count += std::ssize(weights) - std::ranges::count(weights, 1.0);
    }
    return count;
  }

  Predictor OnlyLeaf(const Predictor& predictor, int leaf) const override {
    Predictor alone = Shape::OnlyLeaf(predictor, leaf);
    alone.shape = CardShape({.items = card_.items, .weights = {card_.weights[leaf]}});
    return alone;
  }

 private:
  Parts OwnParts() const override { return &card_; }

  Scorecard card_;
};

}  // namespace

std::shared_ptr<const Shape> CardShape(Scorecard card) {
  return std::make_shared<TreeWithCurves>(std::move(card));
}

}  // namespace nsnt
