#include "core/read/column_sums.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "core/data/text.h"
#include "core/read/read_settings.h"

namespace nsnt {
namespace {

// The terms may have been rounded for display.
bool IsSum(double value, double sum) {
  return value != 0 && std::abs(value - sum) <= 1e-4 * std::abs(value);
}

Readings NumberIn(const Cell& cell) {
  return IsMissing(cell.number) ? ReadNumber(Trim(cell.text))
                                : Readings{{cell.number, cell.number}};
}

}  // namespace

ColumnSums::ColumnSums(std::span<const std::string> names) {
  for (const std::string& name : names) columns_.push_back({.summed = !name.empty()});
}

ColumnSums::Numbers ColumnSums::Read(std::span<const Cell> cells) {
  Numbers row(columns_.size());
  for (size_t index = 0; index < columns_.size(); ++index) {
    bool& summed = columns_[index].summed;
    if (!summed) continue;
    row[index] = NumberIn(cells[index]);
    summed = row[index].Any() || std::ranges::none_of(cells[index].text, absl::ascii_isdigit) ||
             IsGapMark(cells[index].text);
  }
  return row;
}

void ColumnSums::Add(const Numbers& row) {
  for (size_t index = 0; index < columns_.size(); ++index) {
    Column& column = columns_[index];
    const Readings& readings = row[index];
    if (!readings.Any()) continue;
    column.terms += readings.values[0] != 0 ? 1 : 0;
    for (const Way way : {kDecimalPoint, kDecimalComma}) {
      Sum& sum = column.ways[way];
      sum.all += readings.values[way];
      sum.group += readings.values[way];
      sum.largest = std::max(sum.largest, std::abs(readings.values[way]));
    }
  }
}

ColumnSums::Match ColumnSums::Compare(const Numbers& row) const {
  Match match;
  for (size_t index = 0; index < columns_.size(); ++index) {
    const Column& column = columns_[index];
    const Readings& readings = row[index];
    if (!readings.Any() || (readings.values[0] == 0 && column.terms == 0)) continue;
    bool met = false;
    bool exceeds = false;
    for (const Way way : {kDecimalPoint, kDecimalComma}) {
      const double value = readings.values[way];
      const Sum& sum = column.ways[way];
      met = met || IsSum(value, sum.all) || IsSum(value, sum.group);
      exceeds = exceeds || (IsSum(value, sum.all) && std::abs(value) > sum.largest);
    }
    ++(met ? match.columns : match.misses);
    match.terms += exceeds ? column.terms : 0;
  }
  return match;
}

bool ColumnSums::HasAnyOf(std::span<const Cell> cells) const {
  return std::ranges::any_of(cells, [&](const Cell& cell) {
    const Readings readings = NumberIn(cell);
    return std::ranges::any_of(columns_, [&](const Column& column) {
      return column.terms > 1 && (IsSum(readings.values[0], column.ways[0].all) ||
                                  IsSum(readings.values[1], column.ways[1].all));
    });
  });
}

void ColumnSums::StartGroup() {
  for (Column& column : columns_) column.ways[0].group = column.ways[1].group = 0;
}

}  // namespace nsnt
