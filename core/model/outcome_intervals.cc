#include "core/model/outcome_intervals.h"

#include <algorithm>
#include <cmath>

#include "core/base/status_macros.h"
#include "core/model/codec.h"
#include "core/objective/meaning.h"

namespace nsnt {
namespace {

struct RowWithPrediction {
  Table::RowView row;
  double prediction;

  double operator[](size_t feature) const {
    return feature < row.table->columns.size() ? row[feature] : prediction;
  }
};

}  // namespace

double OutcomeIntervals::Spread(const Objective& objective, Table::RowView row, double prediction,
                                double exposure) const {
  constexpr double kMostLogSpread = 700;
  double sum = log_spread;
  for (const Tree& tree : trees)
    sum += tree.leaves[tree.FindLeaf(RowWithPrediction{row, prediction})].scores[0].intercept;
  return LossSpread(objective, prediction, exposure) * std::exp(std::min(sum, kMostLogSpread));
}

Schema SpreadSchema(const Schema& schema) {
  Schema spread;
  spread.features.reserve(schema.features.size() + 1);
  for (const Feature& feature : schema.features) {
    spread.features.push_back(
        feature.categories.size() > OutcomeIntervals::kMostCategories ? Feature() : feature);
  }
  spread.features.emplace_back();
  return spread;
}

v1::StoredIntervals ToStored(const OutcomeIntervals& intervals) {
  v1::StoredIntervals stored;
  stored.set_log_spread(intervals.log_spread);
  for (const Tree& tree : intervals.trees) *stored.add_trees() = ToStored(tree);
  stored.mutable_multiples()->Add(intervals.multiples.begin(), intervals.multiples.end());
  stored.set_never_negative(intervals.never_negative);
  return stored;
}

absl::StatusOr<OutcomeIntervals> FromStored(const v1::StoredIntervals& stored,
                                            const Schema& schema) {
  if (stored.multiples().empty() ||
      static_cast<size_t>(stored.trees_size()) > OutcomeIntervals::kMostTrees) {
    return absl::InvalidArgumentError("the intervals have no multiples or too many trees");
  }
  OutcomeIntervals intervals{.log_spread = stored.log_spread(),
                             .multiples = {stored.multiples().begin(), stored.multiples().end()},
                             .never_negative = stored.never_negative()};
  const Schema spread = SpreadSchema(schema);
  for (const v1::StoredTree& tree : stored.trees()) {
    NSNT_ASSIGN_OR_RETURN(intervals.trees.emplace_back(), FromStored(tree, spread));
  }
  return intervals;
}

}  // namespace nsnt
