// A feature as a card's fit sees it: in bins, with round numbers between them.
#ifndef NSNT_CORE_CARD_COLUMN_H_
#define NSNT_CORE_CARD_COLUMN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/card/recipe.h"
#include "core/data/table.h"
#include "core/objective/trend.h"

namespace nsnt {

// What is asked of one feature's curve.
struct ColumnPlan {
  Trend trend = Trend::kFree;
  bool steps = false;          // Flat bands in place of slopes.
  std::vector<double> breaks;  // Ascending. Where there are any, they are the curve's edges.
  std::vector<double> codes;   // Ascending. Numbers that are codes, and so outside the curve.
  std::vector<int> order;      // Every category, from least to greatest; empty for no order.
};

namespace card_fit {

// The ordinary bins come first: ascending ranges of a number, labels in their order, or the common
// labels. Then come the extra bins: the gap's, and one for each code or one for all rare labels.
struct Column {
  enum class Form : uint8_t { kSlopes, kSteps, kLabels };

  struct Total {
    double rows = 0;
    double row_ways = 0;  // The sum of their `ways`.
    double weight = 0;
    double weight_ways = 0;
  };

  Column() = default;
  Column(const Dataset& data, int feature, ColumnPlan plan, const CardRecipe& recipe);

  size_t GapBin() const { return ordinary_bins; }
  size_t RareBin() const { return ordinary_bins + 1; }  // It also takes unseen labels.
  bool IsNumber() const { return category_bins.empty(); }
  bool IsFixed() const { return !plan.breaks.empty(); }

  int feature = 0;
  ColumnPlan plan;
  Form form = Form::kSlopes;
  size_t ordinary_bins = 0;
  std::vector<double> edges;   // Of a number: edge i is the least value of bin i + 1.
  std::vector<double> digits;  // For each edge, about how many more it has than the roundest.
  std::vector<uint32_t> category_bins;
  std::vector<Total> totals;   // For each bin.
  std::vector<uint32_t> bins;  // For each row.
  std::vector<float> ways;     // For each row, how far it is from its bin's start to its end.
};

}  // namespace card_fit
}  // namespace nsnt

#endif  // NSNT_CORE_CARD_COLUMN_H_
