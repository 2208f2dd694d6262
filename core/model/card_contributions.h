// A scorecard's contributions are its interventional Shapley values against its training rows.
//
// A score is the sum of the curves, plus what the row's rule adds: its points, and (weight - 1)
// times each weighted curve. Each of those terms is a product with a factor for each column, so its
// Shapley values depend on a row only through the row's pattern in that rule and that one curve.
#ifndef NSNT_CORE_MODEL_CARD_CONTRIBUTIONS_H_
#define NSNT_CORE_MODEL_CARD_CONTRIBUTIONS_H_

#include <memory>
#include <vector>

#include "core/model/contributions.h"
#include "core/model/model.h"
#include "core/model/rule_patterns.h"

namespace nsnt {

// What gives the contributions to one class, or to the number, before any floor. All points here,
// those of the curves too, are `sign` times the stored ones of `score`.
struct CardTables {
  // The entry at the row's pattern in `rule`, times the points of the curve of any `item`.
  struct Part {
    int rule = 0;
    int item = -1;
    std::vector<double> by_pattern;
  };

  // An ordinary value of the column gives `rule` to a row that passes its tests in `others`. The
  // least points of such a value are `best`, and the rule gives them `weight`.
  struct Move {
    int rule = 0;
    Pattern others = 0;
    double weight = 0;
    double best = 0;
  };

  // A feature's contribution is its curve's points less `mean`, plus each part in order. On a
  // points scale it also takes what rounding adds to the feature's own weighted curve.
  struct Column {
    int feature = 0;
    int item = -1;  // -1 without a curve.
    double mean = 0;
    std::vector<Part> parts;
    std::vector<Move> moves;
  };

  // What a rule adds to the unweighted curves: `points`, plus each factor times its item's curve.
  struct Extra {
    struct Product {
      int item = 0;
      double factor = 0;
    };
    double points = 0;
    std::vector<Product> products;
  };

  int score = 0;
  double sign = 1;
  double baseline = 0;
  std::vector<Column> columns;  // Those that the card reads, in the order of their features.
  std::vector<Extra> extras;    // One for each rule.
};

// `model` is a scorecard, and `patterns` are those of its tree. `label` is 0 without classes.
CardTables MakeCardTables(const Model& model, const RulePatterns& patterns, int label);

std::unique_ptr<const Attributor> MakeCardAttributor(const Model& model);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CARD_CONTRIBUTIONS_H_
