#include "core/export/card_sheet.h"

#include <algorithm>
#include <set>
#include <string>

#include "core/base/advice.h"
#include "core/base/printable.h"
#include "core/base/status_macros.h"
#include "core/model/card_lines.h"
#include "core/model/card_points.h"

namespace nsnt {
namespace {

using SheetKind = SheetLine::Kind;

absl::Status IndexLine(const std::vector<SheetLine>& lines, int index, const Feature& feature,
                       SheetCurve& curve) {
  const SheetLine& line = lines[index];
  const auto claim = [&](int& owner, const std::string& what) {
    if (const int earlier = std::exchange(owner, index); earlier >= 0) {
      return InvalidArgument("line ", line.place, ": ", what, " of ", QuoteText(feature.name),
                             " is already in line ", lines[earlier].place);
    }
    return absl::OkStatus();
  };
  curve.of_category.resize(feature.categories.size(), -1);
  for (const int category : line.categories) {
    NSNT_RETURN_IF_ERROR(
        claim(curve.of_category[category], "the label " + QuoteText(feature.categories[category])));
  }
  if (line.IsRange()) curve.ranges.push_back(index);
  if (line.kind == SheetKind::kGap) return claim(curve.gap, "the gap");
  if (line.kind == SheetKind::kUnseen) return claim(curve.unseen, "the unseen label");
  if (line.kind != SheetKind::kCode) return absl::OkStatus();
  return claim(curve.of_code.try_emplace(line.at, -1).first->second, "this code");
}

// What the curve has no line for; empty if nothing.
std::string LackingLine(const SheetCurve& curve, const Feature& feature) {
  if (curve.gap < 0) return "a gap";
  for (size_t category = 0; category < feature.categories.size(); ++category) {
    if (curve.of_category[category] >= 0) continue;
    return "the label " + QuoteText(feature.categories[category]);
  }
  if (feature.IsCategorical()) return curve.unseen < 0 ? "an unseen label" : "";
  for (const double code : feature.special_codes) {
    if (!curve.of_code.contains(code)) return "the code " + FormatNumber(code);
  }
  return curve.ranges.empty() ? "its ordinary values" : "";
}

// Only a knot may share its level with the next line, which makes a jump.
absl::Status CheckRanges(const std::vector<SheetLine>& lines, const std::vector<int>& ranges) {
  for (size_t i = 1; i < ranges.size(); ++i) {
    const SheetLine& before = lines[ranges[i - 1]];
    if (lines[ranges[i]].at > before.at) continue;
    if (before.kind == SheetKind::kKnot && (i == 1 || lines[ranges[i - 2]].at < before.at))
      continue;
    return InvalidArgument("line ", lines[ranges[i]].place, ": line ", before.place,
                           " has the same level");
  }
  return absl::OkStatus();
}

Curve CurveOfLines(const std::vector<SheetLine>& lines, const SheetCurve& index) {
  Curve curve{.unseen_points = index.unseen < 0 ? 0 : lines[index.unseen].points,
              .missing_points = lines[index.gap].points};
  for (const int line : index.of_category) curve.category_points.push_back(lines[line].points);
  for (const auto& [code, line] : index.of_code) curve.codes.push_back({code, lines[line].points});
  const auto add = [&](double at, double points) {
    std::vector<Curve::Knot>& knots = curve.knots;
    if (knots.size() > 1 && knots[knots.size() - 2].at == at) knots.pop_back();
    if (knots.empty() || knots.back().at != at || knots.back().points != points) {
      knots.push_back({at, points});
    }
  };
  for (size_t i = 0; i < index.ranges.size(); ++i) {
    const SheetLine& line = lines[index.ranges[i]];
    if (std::isfinite(line.at)) add(line.at, line.points);
    if (line.kind == SheetKind::kBand && i + 1 < index.ranges.size()) {
      add(lines[index.ranges[i + 1]].at, line.points);
    }
  }
  if (curve.knots.empty() && !index.ranges.empty()) add(0, lines[index.ranges.front()].points);
  return curve;
}

Curve ZeroCurve(const Feature& feature) {
  Curve curve{.category_points = std::vector<double>(feature.categories.size())};
  if (!feature.IsCategorical()) curve.knots = {{0, 0}};
  for (const double code : feature.special_codes) curve.codes.push_back({code, 0});
  return curve;
}

absl::Status CheckTrendOfLines(const CardSheet& sheet, const SheetCurve& curve, int feature,
                               const Model& model) {
  const std::vector<int> chain = LinesByTrend(curve, feature, model);
  for (size_t i = 1; i < chain.size(); ++i) {
    const SheetLine& low = sheet.lines[chain[i - 1]];
    const SheetLine& high = sheet.lines[chain[i]];
    if (low.points <= high.points) continue;
    return InvalidArgument("line ", std::max(low.place, high.place), ": the model is monotone in ",
                           QuoteText(model.schema.features[feature].name),
                           ", but these points and those of line ", std::min(low.place, high.place),
                           " go the other way");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CardSheet::Curves> CardSheet::IndexCurves(const Schema& schema) const {
  Curves curves;
  std::map<std::pair<int, int>, int64_t> places;
  for (int index = 0; index < std::ssize(lines); ++index) {
    const SheetLine& line = lines[index];
    if (line.rule >= 0) continue;
    places.try_emplace({line.feature, line.score}, line.place);
    NSNT_RETURN_IF_ERROR(
        IndexLine(lines, index, schema.features[line.feature], curves[{line.feature, line.score}]));
  }
  for (auto& [key, curve] : curves) {
    const Feature& feature = schema.features[key.first];
    if (const std::string lacking = LackingLine(curve, feature); !lacking.empty()) {
      return InvalidArgument("line ", places[key], ": the lines of ", QuoteText(feature.name),
                             " give no points for ", lacking);
    }
    std::ranges::stable_sort(curve.ranges, {}, [&](int line) { return lines[line].at; });
    NSNT_RETURN_IF_ERROR(CheckRanges(lines, curve.ranges));
  }
  return curves;
}

absl::StatusOr<CardSheet> SheetOf(const Model& model) {
  const Predictor& predictor = model.predictor;
  const Scorecard& card = predictor.shape->Curves();
  if (card.weights.empty() ||
      std::ranges::count(predictor.tree.splits, Split::Kind::kOblique, &Split::kind) > 0) {
    return absl::FailedPreconditionError(
        "only a scorecard has a card, and only if its rules test one column at a time");
  }
  const std::vector<CardLine> lines = CardLines(predictor);
  std::set<std::pair<int, int>> sloped;
  for (const CardLine& line : lines) {
    if (line.kind == v1::CARD_LINE_KIND_SLOPE) sloped.emplace(line.item, line.score);
  }
  const std::map<v1::CardLineKind, SheetKind> kinds = {
      {v1::CARD_LINE_KIND_BAND, SheetKind::kBand},
      {v1::CARD_LINE_KIND_SLOPE, SheetKind::kKnot},
      {v1::CARD_LINE_KIND_GROUP, SheetKind::kGroup},
      {v1::CARD_LINE_KIND_CODE, SheetKind::kCode},
      {v1::CARD_LINE_KIND_GAP, SheetKind::kGap},
      {v1::CARD_LINE_KIND_UNSEEN, SheetKind::kUnseen},
      {v1::CARD_LINE_KIND_RULE, SheetKind::kRule},
      {v1::CARD_LINE_KIND_WEIGHT, SheetKind::kWeight}};
  CardSheet sheet{.tree = predictor.tree};
  for (int index = 0; index < std::ssize(lines); ++index) {
    const CardLine& from = lines[index];
    SheetLine line{.kind = kinds.at(from.kind),
                   .feature = from.item < 0 ? -1 : card.items[from.item].feature,
                   .score = from.score,
                   .rule = from.rule,
                   .at = from.lower,
                   .categories = from.categories,
                   .points = from.points};
    // A curve with a slope is all knots, so that moving one of them leaves it unbroken.
    if (line.IsRange() && sloped.contains({from.item, from.score})) {
      if (std::isinf(line.at)) continue;
      line.kind = SheetKind::kKnot;
      if (const double before = lines[index - 1].end_points; before != line.points) {
        sheet.lines.emplace_back(line).points = before;
      }
    }
    line.evidence = index;
    sheet.lines.push_back(std::move(line));
  }
  return sheet;
}

std::vector<int> LinesByTrend(const SheetCurve& curve, int feature, const Model& model) {
  const std::optional<PointScale>& scale = model.predictor.scale;
  const double sign = model.trends.Sign(feature) * (scale ? scale->Toward(1) : 1);
  if (sign == 0) return {};
  std::vector<int> chain = curve.ranges;
  for (const int category : model.schema.features[feature].order) {
    chain.push_back(curve.of_category[category]);
  }
  chain.erase(std::unique(chain.begin(), chain.end()), chain.end());
  if (sign < 0) std::ranges::reverse(chain);
  return chain;
}

absl::StatusOr<Predictor> BuildCard(const CardSheet& sheet, const Model& model) {
  NSNT_ASSIGN_OR_RETURN(const CardSheet::Curves curves, sheet.IndexCurves(model.schema));
  const int scores = model.predictor.objective.ScoreCount();
  std::map<int, int> items;  // By feature. One that adds nothing is left out.
  for (const SheetLine& line : sheet.lines) {
    if (line.rule < 0 && line.points != 0) items[line.feature] = 0;
  }
  Scorecard card;
  for (auto& [feature, item] : items) {
    item = static_cast<int>(card.items.size());
    card.items.push_back(
        {feature, std::vector<Curve>(scores, ZeroCurve(model.schema.features[feature]))});
  }
  for (const auto& [key, curve] : curves) {
    NSNT_RETURN_IF_ERROR(CheckTrendOfLines(sheet, curve, key.first, model));
    if (!items.contains(key.first)) continue;
    card.items[items[key.first]].curves[key.second] = CurveOfLines(sheet.lines, curve);
  }
  Predictor built = model.predictor;
  built.tree = sheet.tree;
  for (Leaf& leaf : built.tree.leaves) leaf.scores.assign(scores, {});
  card.weights.assign(built.tree.leaves.size(), std::vector<double>(items.size(), 1));
  for (const SheetLine& line : sheet.lines) {
    if (line.kind == SheetKind::kRule) {
      built.tree.leaves[line.rule].scores[line.score].intercept = line.points;
    } else if (line.kind == SheetKind::kWeight && items.contains(line.feature)) {
      card.weights[line.rule][items[line.feature]] = line.points;
    }
  }
  built.shape = CardShape(std::move(card));
  NSNT_RETURN_IF_ERROR(built.shape->Check(built, model.schema));
  NSNT_RETURN_IF_ERROR(CheckWholePoints(built));
  return built;
}

}  // namespace nsnt
