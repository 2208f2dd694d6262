// A scorecard as the lines of one table.
#ifndef NSNT_CORE_MODEL_CARD_LINES_H_
#define NSNT_CORE_MODEL_CARD_LINES_H_

#include <cmath>
#include <vector>

#include "core/curve/curve.h"
#include "core/model/predictor.h"
#include "nsnt/v1/explanation.pb.h"

namespace nsnt {

// The categories to which a curve gives the same points.
struct CategoryGroup {
  double points = 0;
  std::vector<int> categories;  // Ascending.
};

// From the fewest points to the most; none for the curve of a number.
std::vector<CategoryGroup> GroupsOf(const Curve& curve);

// v1::CardLine documents the fields. Here points are as stored, not as printed.
struct CardLine {
  v1::CardLineKind kind = v1::CARD_LINE_KIND_UNSPECIFIED;
  int item = -1;  // Of the card; -1 for a rule.
  int rule = -1;  // For a rule or a weight.
  int score = 0;
  double lower = -HUGE_VAL;  // For a special code, the code.
  double upper = HUGE_VAL;
  std::vector<int> categories;
  double points = 0;  // For a weight, the weight.
  double end_points = 0;
};

// Every line of a scorecard; together they give its scores. A curve that is zero everywhere has
// none. Stored evidence follows this order, so docs/model-format.md fixes it.
std::vector<CardLine> CardLines(const Predictor& predictor);

// The items whose weight in `rule` is not 1.
std::vector<int> WeightedItems(const Scorecard& card, int rule);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CARD_LINES_H_
