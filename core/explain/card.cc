#include "core/explain/card.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/decimal.h"
#include "core/explain/rule_text.h"
#include "core/model/contributions.h"

namespace nsnt {
namespace {

// Whether the printed card speaks of the first of two classes.
bool IsOfFirstClass(const Model& model) {
  return model.predictor.objective.link == Link::kLogistic && model.decision.positive_class == 0;
}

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

std::string RangeText(const Feature& feature, double lower, double upper) {
  const bool date = feature.type == FeatureType::kDate;
  if (!std::isfinite(upper)) {
    if (!std::isfinite(lower)) return "any value";
    return CellText(feature, lower) + (date ? " or later" : " or more");
  }
  return absl::StrCat(std::isfinite(lower) ? CellText(feature, lower) + " to " : "",
                      date ? "before " : "under ", CellText(feature, upper));
}

std::string LevelText(const Feature& feature, const CardLine& line) {
  switch (line.kind) {
    case v1::CARD_LINE_KIND_GROUP:
      return absl::StrJoin(line.categories, ", ", [&](std::string* text, int category) {
        *text += LabelText(feature.categories[category]);
      });
    case v1::CARD_LINE_KIND_UNSEEN:
      return "(any other label)";
    case v1::CARD_LINE_KIND_CODE:
      return absl::StrCat("(code ", CellText(feature, line.lower), ")");
    case v1::CARD_LINE_KIND_GAP:
      return "(missing)";
    default:
      return RangeText(feature, line.lower, line.upper);
  }
}

// Stored evidence, which is of the second of two classes, for the positive one.
v1::LineEvidence PrintedEvidence(const Model& model, v1::LineEvidence evidence) {
  if (!IsOfFirstClass(model) || evidence.rows() == 0) return evidence;
  evidence.set_events(static_cast<double>(evidence.rows()) - evidence.events());
  evidence.set_actual(1 - evidence.actual());
  evidence.set_expected(1 - evidence.expected());
  if (!evidence.has_interval()) return evidence;
  const v1::Interval stored = evidence.interval();
  evidence.mutable_interval()->set_lower(1 - stored.upper());
  evidence.mutable_interval()->set_upper(1 - stored.lower());
  return evidence;
}

v1::CardLine LineMessage(const Model& model, const Scorecard& card, const CardLine& line) {
  v1::CardLine message;
  message.set_kind(line.kind);
  if (line.item >= 0) {
    const Feature& feature = model.schema.features[card.items[line.item].feature];
    message.set_feature(feature.name);
    message.set_level(LevelText(feature, line));
    for (const int category : line.categories) message.add_categories(feature.categories[category]);
  }
  if (line.rule >= 0) message.set_level(RuleId(line.rule));
  if (line.kind == v1::CARD_LINE_KIND_WEIGHT) {
    message.set_points(line.points);
    return message;
  }
  message.set_class_name(PrintedClass(model, line.score));
  if (std::isfinite(line.lower)) message.set_lower(line.lower);
  if (std::isfinite(line.upper)) message.set_upper(line.upper);
  message.set_points(Printed(model, line.points));
  if (line.kind == v1::CARD_LINE_KIND_SLOPE)
    message.set_end_points(Printed(model, line.end_points));
  return message;
}

void AddLines(const Model& model, const Scorecard& curves, v1::Scorecard& card) {
  for (const CardLine& line : CardLines(model.predictor)) {
    *card.add_lines() = LineMessage(model, curves, line);
  }
  if (!model.card_statistics || model.card_statistics->lines().empty()) return;
  const v1::CardStatistics& statistics = *model.card_statistics;
  card.set_evidence_sample(statistics.sample());
  card.set_evidence_rows(statistics.rows());
  for (int index = 0; index < card.lines_size(); ++index) {
    v1::CardLine& line = *card.mutable_lines(index);
    if (line.kind() == v1::CARD_LINE_KIND_WEIGHT) continue;
    *line.mutable_evidence() = PrintedEvidence(model, statistics.lines(index));
  }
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
  AddLines(model, curves, card);
  return card;
}

}  // namespace

std::string PrintedClass(const Model& model, size_t score) {
  const Objective& objective = model.predictor.objective;
  if (!objective.PredictsClass()) return "";
  return model.schema
      .classes[objective.link == Link::kLogistic ? model.decision.positive_class : score];
}

double Printed(const Model& model, double points) {
  const bool negated = IsOfFirstClass(model) && !model.predictor.scale;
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
  for (const int item : WeightedItems(card, rule)) {
    v1::CurveWeight& weight = weights.emplace_back();
    weight.set_feature(model.schema.features[card.items[item].feature].name);
    weight.set_weight(card.weights[rule][item]);
  }
  return weights;
}

std::string CardFormulaText(const Model& model, int rule, size_t score) {
  const Predictor& predictor = model.predictor;
  const double points = Printed(model, predictor.tree.leaves[rule].scores[score].intercept);
  std::string text = FormatNumber(points) + (predictor.scale ? " + rounded curves" : " + curves");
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
