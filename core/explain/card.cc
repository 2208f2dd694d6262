#include "core/explain/card.h"

#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/decimal.h"
#include "core/explain/rule_text.h"
#include "core/model/contributions.h"

namespace nsnt {
namespace {

v1::ScorecardCurve CurveMessage(const Feature& feature, const Curve& curve) {
  v1::ScorecardCurve message;
  message.set_feature(feature.name);
  for (const Curve::Knot& knot : curve.knots) {
    v1::CurveKnot& entry = *message.add_knots();
    entry.set_value(knot.at);
    entry.set_points(knot.points);
  }
  for (const Curve::Knot& code : curve.codes) {
    v1::CurveKnot& entry = *message.add_codes();
    entry.set_value(code.at);
    entry.set_points(code.points);
  }
  for (const CategoryGroup& group : GroupsOf(curve)) {
    v1::CategoryGroup& entry = *message.add_groups();
    entry.set_points(group.points);
    for (const int category : group.categories) entry.add_categories(feature.categories[category]);
  }
  if (feature.IsCategorical()) message.set_unseen_points(curve.unseen_points);
  message.set_missing_points(curve.missing_points);
  return message;
}

std::string CurveText(const Feature& feature, const v1::ScorecardCurve& curve) {
  const auto add_knot = [&](std::string* text, const v1::CurveKnot& knot) {
    absl::StrAppend(text, "(", CellText(feature, knot.value()), ", ", FormatNumber(knot.points()),
                    ")");
  };
  const auto add_label = [](std::string* text, const std::string& label) {
    *text += LabelText(label);
  };
  const auto add_group = [&](std::string* text, const v1::CategoryGroup& group) {
    absl::StrAppend(text, "{", absl::StrJoin(group.categories(), ", ", add_label),
                    "}: ", FormatNumber(group.points()));
  };
  std::string values = feature.IsCategorical()
                           ? absl::StrCat(absl::StrJoin(curve.groups(), ", ", add_group),
                                          "; unseen: ", FormatNumber(curve.unseen_points()))
                           : "line through " + absl::StrJoin(curve.knots(), ", ", add_knot);
  for (const v1::CurveKnot& code : curve.codes()) {
    absl::StrAppend(&values, "; code ", FormatNumber(code.value()), ": ",
                    FormatNumber(code.points()));
  }
  return absl::StrCat(values, "; missing: ", FormatNumber(curve.missing_points()));
}

v1::Scorecard CardMessage(const Model& model, const Scorecard& curves) {
  v1::Scorecard card;
  card.set_scale(ScaleName(model.predictor));
  std::vector<std::string> lines;
  for (const Scorecard::Item& item : curves.items) {
    const Feature& feature = model.schema.features[item.feature];
    for (size_t score = 0; score < item.curves.size(); ++score) {
      v1::ScorecardCurve& curve = *card.add_curves();
      curve = CurveMessage(feature, Printed(model, item.curves[score]));
      curve.set_class_name(PrintedClass(model, score));
      const std::string label = item.curves.size() > 1 ? ", " + LabelText(curve.class_name()) : "";
      lines.push_back(
          absl::StrCat("curve(", NameText(feature.name), label, ") = ", CurveText(feature, curve)));
    }
  }
  card.set_text(absl::StrJoin(lines, "\n"));
  return card;
}

}  // namespace

std::vector<CategoryGroup> GroupsOf(const Curve& curve) {
  std::map<double, std::vector<int>> by_points;
  for (int category = 0; const double points : curve.category_points) {
    by_points[points].push_back(category++);
  }
  std::vector<CategoryGroup> groups;
  groups.reserve(by_points.size());
  for (auto& [points, categories] : by_points) groups.push_back({points, std::move(categories)});
  return groups;
}

std::string PrintedClass(const Model& model, size_t score) {
  const Objective& objective = model.predictor.objective;
  if (!objective.PredictsClass()) return "";
  return model.schema
      .classes[objective.link == Link::kLogistic ? model.decision.positive_class : score];
}

double Printed(const Model& model, double points) {
  const bool negated =
      model.predictor.objective.link == Link::kLogistic && model.decision.positive_class == 0;
  return negated ? 0 - points : points + 0;  // Never -0.
}

Curve Printed(const Model& model, Curve curve) {
  for (Curve::Knot& knot : curve.knots) knot.points = Printed(model, knot.points);
  for (Curve::Knot& code : curve.codes) code.points = Printed(model, code.points);
  for (double& points : curve.category_points) points = Printed(model, points);
  curve.unseen_points = Printed(model, curve.unseen_points);
  curve.missing_points = Printed(model, curve.missing_points);
  return curve;
}

std::optional<v1::Scorecard> RenderScorecard(const Model& model) {
  using Card = std::optional<v1::Scorecard>;
  return model.predictor.shape->Visit(
      [] { return Card(); }, [](const NetworkSpec&) { return Card(); },
      [&](const Scorecard& card) { return Card(CardMessage(model, card)); });
}

std::vector<v1::CurveWeight> WeightsOf(const Model& model, int rule) {
  const Scorecard& card = model.predictor.shape->Curves();
  std::vector<v1::CurveWeight> weights;
  for (size_t item = 0; item < card.items.size(); ++item) {
    if (card.weights[rule][item] == 1) continue;
    v1::CurveWeight& weight = weights.emplace_back();
    weight.set_feature(model.schema.features[card.items[item].feature].name);
    weight.set_weight(card.weights[rule][item]);
  }
  return weights;
}

std::string CardFormulaText(const Model& model, int rule, size_t score) {
  const Predictor& predictor = model.predictor;
  const double points = Printed(model, predictor.tree.leaves[rule].scores[score].intercept);
  std::string text = FormatNumber(points) + " + curves";
  const std::string weights =
      absl::StrJoin(WeightsOf(model, rule), ", ", [](std::string* list, const v1::CurveWeight& w) {
        absl::StrAppend(list, NameText(w.feature()), " = ", FormatNumber(w.weight()));
      });
  if (!weights.empty()) absl::StrAppend(&text, " (weights: ", weights, ")");
  if (std::isfinite(predictor.floor)) {
    absl::StrAppend(&text, ", at least ", FormatNumber(predictor.floor));
  }
  return text;
}

}  // namespace nsnt
