#include "core/data/read/raw_column.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/data/date.h"
#include "core/data/read/scan.h"

namespace nsnt {
namespace {

// An index is boxed in the payload of a NaN that differs from kMissing, the only other NaN held.
constexpr uint64_t kBoxTag = 0x7ffc'0000;

double Box(uint32_t index) { return std::bit_cast<double>(kBoxTag << 32 | index); }
bool IsBoxed(double cell) { return std::bit_cast<uint64_t>(cell) >> 32 == kBoxTag; }
uint32_t Unbox(double cell) { return static_cast<uint32_t>(std::bit_cast<uint64_t>(cell)); }

}  // namespace

bool RawColumn::IsMissingAt(size_t row) const {
  return IsMissing(cells_[row]) && !IsBoxed(cells_[row]);
}

absl::Status RawColumn::Add(const Cell& cell) {
  if (discarded_) return absl::OkStatus();
  if (cell.nested || std::isinf(cell.number)) {
    return absl::InvalidArgumentError(
        context_->origin.Name(context_->places[cells_.size()], name_) +
        (cell.nested ? ": a cell cannot be a list or an object"
                     : ": an infinity is not a finite number"));
  }
  if (IsMissing(cell.number)) {
    AddText(Trim(cell.text));
  } else if (context_->settings.missing.Has(cell.number)) {
    cells_.push_back(kMissing);
  } else {
    cells_.push_back(cell.number);
    ++counts_[kNumber];
  }
  return absl::OkStatus();
}

bool RawColumn::TryAddNumbers(std::span<const double> numbers) {
  if (discarded_ || context_->settings.missing.HasNumbers()) return false;
  if (const OddCells odd = CountNonFinite(numbers); odd.missing + odd.outside > 0) return false;
  cells_.insert(cells_.end(), numbers.begin(), numbers.end());
  counts_[kNumber] += std::ssize(numbers);
  return true;
}

void RawColumn::AddText(std::string_view text) {
  const ReadSettings& settings = context_->settings;
  if (settings.missing.Has(text)) {
    if (missing_word_.empty()) missing_word_ = text;
    return cells_.push_back(kMissing);
  }
  const bool as_labels = demanded_ == FeatureType::kCategorical;
  if (const double plain = as_labels ? kMissing : ParsePlainNumber(text); !IsMissing(plain)) {
    const bool point = text.find('.') != std::string_view::npos;
    const std::optional<Way> decimal = context_->notation.decimal;
    if (!point || decimal == kDecimalPoint ||
        (!decimal && (context_->origin.ImpliesDecimalPoint() || !CouldBeGrouped(text)))) {
      if (point && !first_point_) first_point_.emplace(context_->places[cells_.size()], text);
      proofs_[kNumber][kDecimalPoint] += point;
      ++counts_[kNumber];
      return cells_.push_back(plain);
    }
  }
  auto found = indices_.find(text);
  if (found == indices_.end()) {
    Text& added = texts_.emplace_back(Text{.spelling = {std::string(text)}});
    if (added.readings = ReadNumber(text); added.readings.Any()) {
      added.kind = kNumber;
    } else if (added.readings = ReadDate(text); added.readings.Any()) {
      added.kind = kDate;
    }
    found = indices_.emplace(added.spelling.text, texts_.size() - 1).first;
  }
  Text& entry = texts_[found->second];
  ++entry.spelling.rows;
  ++counts_[entry.kind];
  if (const std::optional<Way> way = entry.readings.Proof()) ++proofs_[entry.kind][*way];
  cells_.push_back(Box(found->second));
}

bool RawColumn::HasUniqueWords() const {
  constexpr int64_t kFewestRows = 20;
  const int64_t distinct = std::ranges::count_if(
      texts_, [](const Text& text) { return text.kind == kWord && text.spelling.rows > 0; });
  return counts_[kWord] >= kFewestRows && distinct * 10 >= counts_[kWord] * 9;
}

void RawColumn::Discard() {
  *this = RawColumn(name_, demanded_, *context_);
  discarded_ = true;
}

void RawColumn::KeepRows(const std::vector<bool>& keep) {
  size_t kept = 0;
  for (size_t row = 0; row < cells_.size(); ++row) {
    const double cell = cells_[row];
    if (keep[row]) {
      cells_[kept++] = cell;
    } else if (IsBoxed(cell)) {
      --texts_[Unbox(cell)].spelling.rows;
      --counts_[texts_[Unbox(cell)].kind];
    } else if (!IsMissing(cell)) {
      --counts_[converted_ == FeatureType::kDate ? kDate : kNumber];
    }
  }
  cells_.resize(kept);
  converted_rows_ = 0;
}

bool RawColumn::IsBoolean() const {
  const auto boolean_text = [](const Text& text) {
    return text.spelling.rows == 0 || ParseBoolean(text.spelling.text).has_value();
  };
  const auto boolean_number = [](double cell) { return IsMissing(cell) || cell == 0 || cell == 1; };
  return counts_[kWord] > 0 && std::ranges::all_of(texts_, boolean_text) &&
         std::ranges::all_of(cells_, boolean_number);
}

size_t RawColumn::CountDistinctNumbers(size_t enough) const {
  absl::flat_hash_set<uint64_t> seen;
  for (size_t row = 0; row < cells_.size() && seen.size() < enough; ++row) {
    const double cell = cells_[row];
    if (IsBoxed(cell) ? texts_[Unbox(cell)].kind != kWord : !IsMissing(cell)) {
      seen.insert(std::bit_cast<uint64_t>(cell));
    }
  }
  return seen.size();
}

// A column with words is still numeric if they fill fewer rows than its numbers, or have far fewer
// distinct values. Convert then refuses the words.
FeatureType RawColumn::Type() const {
  if (demanded_) return *demanded_;
  if (converted_) return *converted_;
  const int64_t quantities = counts_[kNumber] + counts_[kDate];
  if (counts_[kWord] > 0) {
    if (quantities == 0 || IsBoolean()) return FeatureType::kCategorical;
    const size_t many = 10 + 2 * std::ranges::count(texts_, kWord, &Text::kind);
    if (quantities < counts_[kWord] && CountDistinctNumbers(many) < many) {
      return FeatureType::kCategorical;
    }
  }
  return counts_[kDate] > counts_[kNumber] ? FeatureType::kDate : FeatureType::kNumeric;
}

std::array<int64_t, 2> RawColumn::Proofs(FeatureType type) const {
  const std::array<int64_t, 2>& proofs = proofs_[type == FeatureType::kDate ? kDate : kNumber];
  return proofs[0] + proofs[1] > 0 && Type() == type ? proofs : std::array<int64_t, 2>{};
}

absl::Status RawColumn::Unreadable(size_t row, const Text& text, FeatureType type) const {
  const bool fits = text.kind == (type == FeatureType::kDate ? kDate : kNumber);
  const Advice fault(context_->origin.Name(context_->places[row], name_), ": ",
                     WhyUnreadable(text.spelling.text, type, fits ? text.readings : Readings{}));
  if (fits && demanded_) return InvalidArgument(fault);
  if (fits) return InvalidArgument(fault, ", or else is a label (pass ", AsCategorical(), ")");
  const Advice as_missing("list it with ", Option("read.missing_values"), " if it means no value");
  if (demanded_) return InvalidArgument(fault, " (", as_missing, ")");
  return InvalidArgument(fault, " (pass ", AsCategorical(), " if it is a label, or ", as_missing,
                         ")");
}

absl::Status RawColumn::Convert() {
  const FeatureType type = Type();
  if (type == FeatureType::kCategorical) return TooManyLabels(context_->limits.max_categories);
  const Kind kind = type == FeatureType::kDate ? kDate : kNumber;
  const std::optional<Way> way = context_->notation.For(type);
  if (kind == kNumber && way == kDecimalComma && first_point_) {
    return InvalidArgument(context_->origin.Name(first_point_->first, name_), ": ",
                           WhyUnreadable(first_point_->second, type, {{0, kMissing}}));
  }
  const bool boolean = kind == kNumber && IsBoolean();
  // Only a caller that knows the column as a date can mean days by a bare number.
  const bool refuse_numbers =
      kind == kDate && counts_[kNumber] > 0 && (!demanded_ || context_->origin.IsCsv());
  for (size_t row = converted_rows_; row < cells_.size(); ++row) {
    double& cell = cells_[row];
    if (IsBoxed(cell)) {
      const Text& text = texts_[Unbox(cell)];
      cell = text.kind == kind ? text.readings.In(way) : kMissing;
      if (boolean) cell = *ParseBoolean(text.spelling.text) ? 1 : 0;
      if (IsMissing(cell)) return Unreadable(row, text, type);
    } else if (refuse_numbers && !IsMissing(cell)) {
      return Unreadable(row, {.spelling = {FormatNumber(cell)}}, type);
    }
  }
  for (const Text& text : texts_) {
    if (text.spelling.rows > 0) NoteNotation(text);
  }
  indices_.clear();
  texts_.clear();
  converted_ = type;
  converted_rows_ = cells_.size();
  return absl::OkStatus();
}

void RawColumn::NoteNotation(const Text& text) {
  const std::string& spelling = text.spelling.text;
  const auto example = [&] {
    const FeatureType type = text.kind == kDate ? FeatureType::kDate : FeatureType::kNumeric;
    const double value = text.readings.In(context_->notation.For(type));
    return QuoteText(spelling) + " as " +
           (text.kind == kDate ? FormatDate(value) : FormatNumber(value));
  };
  // In a file of commas, "1,2" may also be a list.
  const bool odd_comma = text.kind == kNumber && text.readings.Proof() == kDecimalComma &&
                         context_->origin.ImpliesDecimalPoint();
  if (doubtful_.empty() && (text.readings.Ambiguous() || odd_comma)) doubtful_ = example();
  if (short_year_.empty() && text.kind == kDate && HasShortYear(spelling)) short_year_ = example();
  if (text.kind != kNumber) return;
  if (leading_zero_.empty() && HasLeadingZero(spelling)) leading_zero_ = example();
  const std::string_view unit = UnitSign(spelling);
  if (unit.empty()) return;
  if (percentage_.empty() && unit == "%") percentage_ = example();
  if (std::ranges::count(units_, unit) == 0) units_.push_back(unit);
  rows_with_unit_ += text.spelling.rows;
}

absl::StatusOr<std::vector<double>> RawColumn::TakeQuantities() {
  NSNT_RETURN_IF_ERROR(Convert());
  const bool date = converted_ == FeatureType::kDate;
  if (!leading_zero_.empty() && !demanded_) {
    context_->warnings.emplace_back(Subject(), " has leading zeros: read ", leading_zero_,
                                    " (pass ", AsCategorical(), " if it is a code)");
  }
  if (Notation stated = context_->settings.notation;
      !doubtful_.empty() && !stated.For(*converted_)) {
    context_->notices.emplace_back(Subject(), ": read ", doubtful_, " (pass ",
                                   Option(date ? "read.date_order" : "read.decimal"),
                                   " if that is wrong)");
  }
  if (!short_year_.empty()) {
    context_->warnings.emplace_back(Subject() + " has two-digit years: read " + short_year_ +
                                    " (write them in full if that is wrong)");
  }
  if (units_.size() > 1) {
    context_->warnings.emplace_back(Subject() + " mixes " + QuoteText(units_[0]) + " and " +
                                    QuoteText(units_[1]) + ", which were not converted");
  } else if (!percentage_.empty() && rows_with_unit_ < counts_[kNumber]) {
    context_->warnings.emplace_back(Subject() + " mixes percentages and bare numbers: read " +
                                    percentage_);
  } else if (!percentage_.empty()) {
    context_->notices.emplace_back(Subject() + " holds percentages: read " + percentage_);
  }
  return std::move(cells_);
}

absl::Status RawColumn::TooManyLabels(int most) const {
  return Advice(Subject(), " has more than the limit of ", most,
                " different labels (group them, or leave a feature out with ",
                Option("options.ignore"), ")")
      .ToStatus(absl::StatusCode::kResourceExhausted);
}

absl::StatusOr<std::vector<double>> RawColumn::TakeCodes(int most_labels,
                                                         std::vector<std::string>& labels) {
  std::vector<Spelling> spellings;
  absl::flat_hash_map<uint64_t, uint32_t> indices;
  for (double& cell : cells_) {
    if (IsMissing(cell) && !IsBoxed(cell)) continue;
    const auto [entry, added] =
        indices.try_emplace(std::bit_cast<uint64_t>(cell), spellings.size());
    if (added) {
      if (std::ssize(spellings) >= std::max<int64_t>(most_labels, context_->limits.max_categories))
        return TooManyLabels(most_labels);
      spellings.push_back({IsBoxed(cell) ? texts_[Unbox(cell)].spelling.text : NumberLabel(cell)});
    }
    ++spellings[entry->second].rows;
    cell = entry->second;
  }
  Vocabulary vocabulary = MergeSpellings(spellings, context_->settings.exact_labels);
  if (std::ssize(vocabulary.labels) > most_labels) return TooManyLabels(most_labels);
  for (double& cell : cells_) {
    if (!IsMissing(cell)) cell = vocabulary.codes[static_cast<size_t>(cell)];
  }
  NoteLabels(vocabulary);
  labels = std::move(vocabulary.labels);
  return std::move(cells_);
}

void RawColumn::NoteLabels(const Vocabulary& vocabulary) const {
  if (!vocabulary.merged.empty()) {
    context_->warnings.emplace_back(Subject(), " spells a label in several ways: read ",
                                    vocabulary.merged, " (pass ", Option("read.exact_labels", true),
                                    " if they differ)");
  }
  if (!demanded_ && counts_[kWord] > 0 && counts_[kWord] < PresentRows() &&
      vocabulary.labels.size() > 2) {
    context_->warnings.emplace_back(
        Subject(), " has mostly words, so its numbers and dates are labels too (pass ",
        AsCategorical(), " to confirm, or list words for no value with ",
        Option("read.missing_values"), ")");
  }
  if (!missing_word_.empty() && context_->settings.missing.IsDefault()) {
    context_->notices.emplace_back(Subject(), ": read ", QuoteText(missing_word_),
                                   " as missing (if it is a label, give your own list with ",
                                   Option("read.missing_values"), ")");
  }
}

}  // namespace nsnt
