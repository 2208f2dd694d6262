#include "core/data/recoding.h"

#include <algorithm>
#include <utility>

#include "core/base/decimal.h"

namespace nsnt {

double Recoding::Change::Recode(double cell) const {
  if (ranks.empty()) return IsAmong(cell, codes) ? stand_in : cell;
  return cell >= 0 ? ranks[static_cast<size_t>(cell)] : kMissing;
}

Recoding::Recoding(const Schema& schema) {
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    const Feature& feature = schema.features[index];
    if (feature.special_codes.empty() && feature.order.empty()) continue;
    std::vector<double> ranks(feature.order.size());
    for (int rank = 0; const int category : feature.order) ranks[category] = rank++;
    changes_.push_back({index, feature.special_codes, feature.typical, std::move(ranks)});
    for (const double code : feature.special_codes) flags_.push_back({index, code});
  }
}

Table Recoding::Apply(Table table) const {
  for (const Flag& flag : flags_) {
    std::vector<double> cells = table.columns[flag.feature];
    for (double& cell : cells) cell = cell == flag.code ? 1 : 0;
    table.columns.push_back(std::move(cells));
  }
  for (const Change& change : changes_) {
    for (double& cell : table.columns[change.feature]) cell = change.Recode(cell);
  }
  return table;
}

Schema Recoding::Apply(Schema schema) const {
  for (const Flag& flag : flags_) {
    schema.features.push_back(
        {.name = schema.features[flag.feature].name + " = " + FormatNumber(flag.code)});
  }
  for (const Change& change : changes_) {
    Feature& feature = schema.features[change.feature];
    if (change.ranks.empty()) {
      feature.typical = change.stand_in;
    } else {
      feature = {.name = feature.name};
    }
  }
  return schema;
}

}  // namespace nsnt
