#include "core/read/unusual.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/decimal.h"
#include "core/base/printable.h"
#include "core/data/date.h"
#include "core/read/scan.h"

namespace nsnt {
namespace {

// A number is out of range beyond this many times the largest size seen in training.
constexpr int kRangeFactor = 20;
// A column has moved if most of its rows are this many spreads from the training median.
constexpr double kMovedSpreads = 4;
// Fewer rows cannot show that, and a sample of the second count is enough to.
constexpr size_t kFewestMovedRows = 20;
constexpr size_t kMovedSampleRows = 64;

// The training range, with each end moved out by half its distance from the median or by a spread.
std::pair<double, double> UsualRange(const Feature& feature) {
  if (feature.IsCategorical()) return {-HUGE_VAL, HUGE_VAL};
  return {feature.min - std::max(feature.spread, feature.typical / 2 - feature.min / 2),
          feature.max + std::max(feature.spread, feature.max / 2 - feature.typical / 2)};
}

std::string StatisticText(const Feature& feature, double value) {
  if (feature.type == FeatureType::kDate) return FormatDate(value);
  return FormatNumber(feature.whole_numbers ? value : RoundToDigits(value, 6));
}

double LargestSize(const Feature& feature) { return std::max(-feature.min, feature.max); }

std::string OutOfRangeText(const Feature& feature) {
  return absl::StrCat(" is over ", kRangeFactor, " times the largest size seen in training, ",
                      StatisticText(feature, LargestSize(feature)));
}

bool IsFarFromMedian(const Feature& feature, double cell) {
  return std::abs(cell - feature.typical) > kMovedSpreads * feature.spread &&
         !feature.IsSpecial(cell);
}

// A few extreme training values can stretch the range so far that a change of unit stays inside it.
bool HasMoved(const Feature& feature, std::span<const double> cells) {
  // Where most training rows had one end's value, every other value is far from the median.
  if (feature.type != FeatureType::kNumeric || cells.size() < kFewestMovedRows ||
      feature.typical == feature.min || feature.typical == feature.max) {
    return false;
  }
  const size_t count = std::min(cells.size(), kMovedSampleRows);
  const size_t step = cells.size() / count;
  size_t far = 0;
  for (size_t i = 0; i < count; ++i) far += IsFarFromMedian(feature, cells[i * step]) ? 1 : 0;
  return 2 * far > count;
}

// A special code is never outside.
OddCells CountOdd(const Feature& feature, std::span<const double> cells, double least,
                  double greatest) {
  OddCells odd = CountOddCells(cells, least, greatest);
  for (const double code : feature.special_codes) {
    if (odd.outside == 0 || (code >= least && code <= greatest)) continue;
    odd.outside -= cells.size() - odd.missing - CountOddCells(cells, code, code).outside;
  }
  return odd;
}

void SumUpColumn(const Feature& feature, std::span<const double> cells, const Batch& batch,
                 std::vector<v1::RowNote>& notes) {
  const auto [least, greatest] = UsualRange(feature);
  const OddCells odd = CountOdd(feature, cells, least, greatest);
  const bool moved = 2 * odd.outside <= cells.size() && HasMoved(feature, cells);
  if (odd.outside == 0 && (odd.missing == 0 || feature.missing_rows > 0) && !moved) return;

  enum Fault : uint8_t { kGap, kBelow, kAbove, kMoved };
  std::array<v1::RowNote, 4> by_fault;
  auto error = batch.errors.begin();
  for (size_t index = 0; index < cells.size(); ++index) {
    const int64_t row = batch.first_row + static_cast<int64_t>(index);
    const double cell = cells[index];
    if (error != batch.errors.end() && error->row() == row) {
      ++error;
    } else if (IsUnusual(feature, cell)) {
      v1::RowNote& note = by_fault[IsMissing(cell) ? kGap : cell < feature.min ? kBelow : kAbove];
      if (note.rows().empty()) note.set_finding(WhyUnusual(feature, cell));
      note.add_rows(row);
    } else if (moved && IsFarFromMedian(feature, cell)) {
      by_fault[kMoved].add_rows(row);
    }
  }
  by_fault[kMoved].set_finding("is far from its training median, " +
                               StatisticText(feature, feature.typical) +
                               ", as most of the table is (check its unit)");
  for (v1::RowNote& note : by_fault) {
    if (note.rows().empty()) continue;
    note.set_row(note.rows(0));
    note.set_column(feature.name);
    note.set_finding(absl::StrCat("column ", QuoteText(feature.name), " ", note.finding()));
    note.set_message(CountedFinding(note.rows_size(), note.finding()));
    notes.push_back(std::move(note));
  }
}

}  // namespace

bool KnowsTrainingRows(std::span<const Feature> features) {
  return std::ranges::none_of(features, [](const Feature& feature) {
    return feature.min == -DBL_MAX && feature.max == DBL_MAX;
  });
}

bool IsUnusual(const Feature& feature, double cell) {
  if (IsMissing(cell)) return feature.missing_rows == 0;
  const auto [least, greatest] = UsualRange(feature);
  return (cell < least || cell > greatest) && !feature.IsSpecial(cell);
}

std::string WhyUnusual(const Feature& feature, double cell) {
  if (IsMissing(cell)) return "is missing, but never was in training";
  std::string hint = PercentHint(feature, cell);
  if (hint.empty() && feature.type == FeatureType::kNumeric) {
    hint = " (check its unit, and whether it is a code for no value)";
  }
  return absl::StrCat("is well ", cell < feature.min ? "below" : "above",
                      " the range seen in training, ", StatisticText(feature, feature.min), " to ",
                      StatisticText(feature, feature.max), hint);
}

double LargestInRange(const Feature& feature) {
  if (feature.type != FeatureType::kNumeric || LargestSize(feature) == 0) return DBL_MAX;
  return std::min(kRangeFactor * LargestSize(feature), DBL_MAX);
}

Advice WhyOutOfRange(const Feature& feature, double cell) {
  return {FormatNumber(cell),
          OutOfRangeText(feature),
          PercentHint(feature, cell),
          " (check its unit, or pass ",
          Option("row_options.allow_out_of_range", true),
          " to have it answered)"};
}

std::string PercentHint(const Feature& feature, double cell) {
  constexpr double kGreatestShare = 3;
  const bool shares = feature.type == FeatureType::kNumeric && !feature.whole_numbers &&
                      std::abs(feature.typical) <= 1 && feature.min >= -1 &&
                      feature.max <= kGreatestShare;
  if (!shares || cell < feature.max || !IsUnusual(feature, cell)) return "";
  return " (if it is a percentage, it needs its % sign: a bare 4.5 is read as 450%)";
}

std::vector<v1::RowNote> SumUpUnusual(const Schema& schema, const Batch& batch) {
  std::vector<v1::RowNote> notes;
  if (!KnowsTrainingRows(schema.features)) return notes;
  for (int feature = 0; feature < schema.FeatureCount(); ++feature) {
    SumUpColumn(schema.features[feature], batch.table.columns[feature], batch, notes);
  }
  return notes;
}

std::vector<v1::RowNote> SumUpOutOfRange(const Schema& schema, const Table& table) {
  std::vector<v1::RowNote> notes;
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    const Feature& feature = schema.features[index];
    const double largest = LargestInRange(feature);
    const size_t rows = CountOdd(feature, table.columns[index], -largest, largest).outside;
    if (rows == 0) continue;
    v1::RowNote& note = notes.emplace_back();
    note.set_column(feature.name);
    note.set_message(CountedFinding(static_cast<int64_t>(rows),
                                    "column " + QuoteText(feature.name) + OutOfRangeText(feature) +
                                        "; such rows are scored here, but refused in prediction"));
  }
  return notes;
}

std::string CountedFinding(int64_t rows, const std::string& finding) {
  return absl::StrCat("in ", rows, rows == 1 ? " row, " : " rows, ", finding);
}

}  // namespace nsnt
