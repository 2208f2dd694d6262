#include "core/model/card_lines.h"

#include <algorithm>
#include <map>
#include <utility>

namespace nsnt {
namespace {

// The bands and slopes of a number, which cover every value.
std::vector<CardLine> RangeLines(const std::vector<Curve::Knot>& knots) {
  std::vector<CardLine> lines;
  const auto add = [&](Curve::Knot from, Curve::Knot to) {
    if (from.at == to.at) return;
    const bool flat = from.points == to.points;
    if (flat && !lines.empty() && lines.back().kind == v1::CARD_LINE_KIND_BAND &&
        lines.back().points == from.points) {
      lines.back().upper = to.at;
      return;
    }
    lines.push_back({.kind = flat ? v1::CARD_LINE_KIND_BAND : v1::CARD_LINE_KIND_SLOPE,
                     .lower = from.at,
                     .upper = to.at,
                     .points = from.points,
                     .end_points = to.points});
  };
  add({-HUGE_VAL, knots.front().points}, knots.front());
  for (size_t i = 1; i < knots.size(); ++i) add(knots[i - 1], knots[i]);
  add(knots.back(), {HUGE_VAL, knots.back().points});
  return lines;
}

std::vector<CardLine> CurveLines(const Curve& curve) {
  std::vector<CardLine> lines;
  if (curve.knots.empty()) {
    for (CategoryGroup& group : GroupsOf(curve)) {
      lines.push_back({.kind = v1::CARD_LINE_KIND_GROUP,
                       .categories = std::move(group.categories),
                       .points = group.points});
    }
    lines.push_back({.kind = v1::CARD_LINE_KIND_UNSEEN, .points = curve.unseen_points});
  } else {
    lines = RangeLines(curve.knots);
    for (const Curve::Knot& code : curve.codes) {
      lines.push_back({.kind = v1::CARD_LINE_KIND_CODE, .lower = code.at, .points = code.points});
    }
  }
  lines.push_back({.kind = v1::CARD_LINE_KIND_GAP, .points = curve.missing_points});
  const auto is_zero = [](const CardLine& line) {
    return line.points == 0 && line.end_points == 0;
  };
  if (std::ranges::all_of(lines, is_zero)) lines.clear();
  return lines;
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

std::vector<CardLine> CardLines(const Predictor& predictor) {
  const Scorecard& card = predictor.shape->Curves();
  const int scores = predictor.objective.ScoreCount();
  std::vector<CardLine> lines;
  for (int item = 0; item < std::ssize(card.items); ++item) {
    for (int score = 0; score < scores; ++score) {
      for (CardLine& line : CurveLines(card.items[item].curves[score])) {
        line.item = item;
        line.score = score;
        lines.push_back(std::move(line));
      }
    }
  }
  for (int rule = 0; rule < predictor.tree.LeafCount(); ++rule) {
    for (int score = 0; score < scores; ++score) {
      lines.push_back({.kind = v1::CARD_LINE_KIND_RULE,
                       .rule = rule,
                       .score = score,
                       .points = predictor.tree.leaves[rule].scores[score].intercept});
    }
    for (const int item : WeightedItems(card, rule)) {
      lines.push_back({.kind = v1::CARD_LINE_KIND_WEIGHT,
                       .item = item,
                       .rule = rule,
                       .points = card.weights[rule][item]});
    }
  }
  return lines;
}

std::vector<int> WeightedItems(const Scorecard& card, int rule) {
  std::vector<int> items;
  for (int item = 0; item < std::ssize(card.items); ++item) {
    if (card.weights[rule][item] != 1) items.push_back(item);
  }
  return items;
}

}  // namespace nsnt
