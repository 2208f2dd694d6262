#include "core/read/raw_column.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/data/date.h"
#include "core/read/scan.h"

namespace nsnt {
namespace {

// An index is boxed in the payload of a NaN that differs from kMissing, the only other NaN held.
constexpr uint64_t kBoxTag = 0x7ffc'0000;

double Box(uint32_t index) { return std::bit_cast<double>(kBoxTag << 32 | index); }
bool IsBoxed(double cell) { return std::bit_cast<uint64_t>(cell) >> 32 == kBoxTag; }
uint32_t Unbox(double cell) { return static_cast<uint32_t>(std::bit_cast<uint64_t>(cell)); }

// Whether the plain number `text` has a spelling that its value would lose, as 4.10 and 1E5 have.
bool IsSpelledOddly(std::string_view text, bool point) {
  return (point && (text.back() == '0' || text.back() == '.' || text[0] == '.')) ||
         std::ranges::any_of(text, [](char byte) { return byte > '9'; });
}

std::string CountRows(int64_t rows) { return absl::StrCat(rows, rows == 1 ? " row" : " rows"); }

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
  } else if (missing_.Has(cell.number)) {
    CountCode(NumberLabel(cell.number));
    cells_.push_back(kMissing);
  } else {
    cells_.push_back(cell.number);
    ++counts_[kNumber];
  }
  return absl::OkStatus();
}

bool RawColumn::TryAddNumbers(std::span<const double> numbers) {
  if (discarded_ || missing_.HasNumbers()) return false;
  if (const OddCells odd = CountNonFinite(numbers); odd.missing + odd.outside > 0) return false;
  cells_.insert(cells_.end(), numbers.begin(), numbers.end());
  counts_[kNumber] += std::ssize(numbers);
  return true;
}

void RawColumn::CountCode(std::string_view code) {
  if (coded_rows_++ == 0) missing_code_ = code;
}

void RawColumn::AddText(std::string_view text) {
  if (missing_.Has(text)) {
    if (missing_.HasCode(text)) {
      CountCode(text);
    } else if (missing_word_.empty()) {
      missing_word_ = text;
    }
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
      // The spelling matters for as long as the column may prove to hold labels.
      const bool may_be_label =
          !demanded_ && !converted_ &&
          (counts_[kWord] > 0 || std::ssize(texts_) < context_->limits.max_categories / 2);
      if (may_be_label && IsSpelledOddly(text, point)) return AddSpelled(text, plain);
      ++counts_[kNumber];
      return cells_.push_back(plain);
    }
  }
  AddSpelled(text, kMissing);
}

// `plain` is the text's value if it is a plain number, and otherwise missing.
void RawColumn::AddSpelled(std::string_view text, double plain) {
  auto found = indices_.find(text);
  if (found == indices_.end()) {
    Text& added = texts_.emplace_back(Text{.spelling = {std::string(text)}});
    added.readings = IsMissing(plain) ? ReadNumber(text) : Readings{{plain, plain}};
    if (added.readings.Any()) {
      added.kind = kNumber;
    } else if (added.readings = ReadDate(text, context_->notation.century_start);
               added.readings.Any()) {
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

bool RawColumn::HoldsTextIdentifiers() const {
  constexpr int64_t kFewestRows = 20;
  if (PresentRows() >= kFewestRows && HoldsMixedReferences()) return true;
  if (Type() != FeatureType::kCategorical) return false;
  const int64_t distinct = std::ranges::count_if(
      texts_, [](const Text& text) { return text.kind == kWord && text.spelling.rows > 0; });
  return counts_[kWord] >= kFewestRows && distinct * 10 >= counts_[kWord] * 9;
}

// Whole numbers beside codes such as Q/1159: too many to be slips, and most of both different.
bool RawColumn::HoldsMixedReferences() const {
  constexpr int64_t kFewestCodes = 5;
  const int64_t codes = std::ranges::count_if(texts_, [](const Text& text) {
    const std::string& word = text.spelling.text;
    return text.kind == kWord && text.spelling.rows > 0 && absl::ascii_isalpha(word[0]) &&
           word.find_first_of("0123456789") != std::string::npos;
  });
  if (counts_[kNumber] == 0 || codes < kFewestCodes || codes * 2 < counts_[kWord] ||
      codes * 20 < PresentRows()) {
    return false;
  }
  const auto whole = [](double cell) { return IsMissing(cell) || cell == std::floor(cell); };
  const size_t half = counts_[kNumber] / 2 + 1;
  return std::ranges::all_of(cells_, whole) && CountDistinctNumbers(half) >= half &&
         Type() != FeatureType::kCategorical;
}

bool RawColumn::HasOnlyShortDates() const {
  return counts_[kDate] > 0 && !converted_ && std::ranges::all_of(texts_, [](const Text& text) {
           return text.kind != kDate || ParseShortDate(text.spelling.text).has_value();
         });
}

std::optional<Padding> RawColumn::ZeroPadding() const {
  if (converted_ || demanded_ || counts_[kNumber] < PresentRows()) return std::nullopt;
  Padding padding{.rows = PresentRows()};
  for (const Text& text : texts_) {
    const auto& [spelling, rows, mean, squares] = text.spelling;
    if (rows == 0 || !HasLeadingZero(spelling)) continue;
    if (!std::ranges::all_of(spelling, absl::ascii_isdigit)) return std::nullopt;
    if (spelling.size() > padding.example.size()) padding.example = spelling;
    padding.padded_rows += rows;
  }
  if (padding.padded_rows == 0) return std::nullopt;
  const double end = std::pow(10, padding.example.size());
  for (size_t row = 0; row < cells_.size(); ++row) {
    if (IsMissingAt(row)) continue;
    const Text* text = IsBoxed(cells_[row]) ? &texts_[Unbox(cells_[row])] : nullptr;
    const double value = text ? text->readings.In(context_->notation.decimal) : cells_[row];
    if (!(value >= 0) || value != std::floor(value)) return std::nullopt;
    padding.least = std::min(padding.least, value);
    padding.greatest = std::max(padding.greatest, value);
    padding.one_width &= text ? text->spelling.text.size() == padding.example.size()
                              : value >= end / 10 && value < end;
  }
  padding.distinct = static_cast<int64_t>(CountDistinctNumbers(cells_.size()));
  return padding;
}

void RawColumn::BlankGapMarks() {
  if (counts_[kWord] == 0 || demanded_ == FeatureType::kCategorical) return;
  std::vector<bool> is_mark;
  int64_t marks = 0;
  for (const Text& text : texts_) {
    is_mark.push_back(text.kind == kWord && IsGapMark(text.spelling.text));
    marks += is_mark.back() ? text.spelling.rows : 0;
  }
  // A target that is mostly "None" has that as a class.
  const bool only_marks =
      marks == counts_[kWord] && marks < PresentRows() && name_ != context_->target;
  if (marks == 0 || (!only_marks && Type() == FeatureType::kCategorical)) return;
  for (size_t row = 0; row < cells_.size(); ++row) {
    if (!IsBoxed(cells_[row]) || !is_mark[Unbox(cells_[row])]) continue;
    Spelling& mark = texts_[Unbox(cells_[row])].spelling;
    if (gap_mark_.empty()) gap_mark_ = mark.text;
    --mark.rows;
    cells_[row] = kMissing;
  }
  counts_[kWord] -= marks;
  marked_rows_ += marks;
}

void RawColumn::Discard() {
  *this = RawColumn(name_, demanded_, {}, *context_);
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
  const auto boolean_number = [](double cell) { return IsMissing(cell) || cell == 0 || cell == 1; };
  if (counts_[kWord] == 0 || !std::ranges::all_of(cells_, boolean_number)) return false;
  std::vector<std::string_view> words;
  for (const Text& text : texts_) {
    if (text.spelling.rows > 0) words.emplace_back(text.spelling.text);
  }
  if (!std::ranges::all_of(words, [](auto word) { return ParseBoolean(word).has_value(); })) {
    return false;
  }
  if (std::ranges::count(cells_, 0) > 0) words.emplace_back("0");
  if (std::ranges::count(cells_, 1) > 0) words.emplace_back("1");
  // Codes that only resemble booleans are labels too, but are no numbers.
  return demanded_ != FeatureType::kNumeric || AreBooleans(words);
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
  // Beside anything else, 2011-12 is a word, as 2012-13 is.
  const bool dates_are_words = counts_[kDate] < PresentRows() && HasOnlyShortDates();
  const int64_t words = counts_[kWord] + (dates_are_words ? counts_[kDate] : 0);
  const int64_t quantities = PresentRows() - words;
  if (words > 0) {
    if (quantities == 0 || IsBoolean()) return FeatureType::kCategorical;
    const size_t many = 10 + 2 * std::ranges::count(texts_, kWord, &Text::kind) +
                        (dates_are_words ? 3 * std::ranges::count(texts_, kDate, &Text::kind) : 0);
    if (quantities < words && CountDistinctNumbers(many) < many) return FeatureType::kCategorical;
  }
  return counts_[kDate] > counts_[kNumber] ? FeatureType::kDate : FeatureType::kNumeric;
}

std::array<int64_t, 2> RawColumn::Proofs(FeatureType type) const {
  const std::array<int64_t, 2>& proofs = proofs_[type == FeatureType::kDate ? kDate : kNumber];
  return proofs[0] + proofs[1] > 0 && Type() == type ? proofs : std::array<int64_t, 2>{};
}

absl::Status RawColumn::Unreadable(size_t row, const Text& text, FeatureType type) const {
  const bool fits = text.kind == (type == FeatureType::kDate ? kDate : kNumber);
  const Advice fault(Place(row), ": ",
                     WhyUnreadable(text.spelling.text, type, fits ? text.readings : Readings{}));
  if (fits && demanded_) return InvalidArgument(fault);
  if (fits) return InvalidArgument(fault, ", or else is a label (pass ", AsCategorical(), ")");
  const Advice as_missing = IfNoValue(row == 0 && text.kind == kWord);
  if (demanded_) return InvalidArgument(fault, " (", as_missing, ")");
  const Advice or_ignore("; ", Option("options.ignore", name_), " leaves the column out");
  return InvalidArgument(fault, " (pass ", AsCategorical(), " if it is a label, or ", as_missing,
                         name_ == context_->target ? Advice() : or_ignore, ")");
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
      Text& text = texts_[Unbox(cell)];
      cell = text.kind == kind ? text.readings.In(way) : kMissing;
      if (boolean) cell = *ParseBoolean(text.spelling.text) ? 1 : 0;
      if (IsMissing(cell)) return Unreadable(row, text, type);
      if (std::exchange(text.checked, true)) continue;
      if (const auto doubt = Doubt(text, cell)) return InvalidArgument(Place(row), ": ", *doubt);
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

// Why `text` may not mean `value`, if it may not.
std::optional<Advice> RawColumn::Doubt(const Text& text, double value) {
  const std::string& spelling = text.spelling.text;
  if (text.kind == kDate) return CenturyInDoubt(spelling, value, context_->notation);
  const std::string_view unit = UnitSign(spelling);
  if (unit.empty()) return std::nullopt;
  if (unit_.empty()) unit_ = unit;
  largest_with_unit_ = std::max(largest_with_unit_, std::abs(value));
  if (unit == unit_) return std::nullopt;
  return Advice(WhyUnitsClash(spelling, unit_), "; ", Option("options.ignore", name_),
                " leaves the column out");
}

// Beside 5%, a bare 0.06 is a share, but a bare 6 has more likely lost its sign.
absl::Status RawColumn::CheckPercentages() const {
  const double largest = std::max(1.0, largest_with_unit_);
  for (size_t row = 0; unit_ == "%" && row < cells_.size(); ++row) {
    if (!(std::abs(cells_[row]) > largest)) continue;
    return InvalidArgument(Place(row), ": ", FormatNumber(cells_[row]),
                           " has no % sign, unlike other cells (give it one, or remove them all)");
  }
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
  if (percentage_.empty() && UnitSign(spelling) == "%") percentage_ = example();
}

absl::StatusOr<std::vector<double>> RawColumn::TakeQuantities() {
  NSNT_RETURN_IF_ERROR(Convert());
  NSNT_RETURN_IF_ERROR(CheckPercentages());
  const bool date = converted_ == FeatureType::kDate;
  NoteCodes();
  const double code = ParsePlainNumber(missing_code_);
  if (!IsMissing(code) && context_->settings.missing.Has(code) &&
      std::ranges::any_of(cells_, [&](double cell) { return cell < code; }) &&
      std::ranges::any_of(cells_, [&](double cell) { return cell > code; })) {
    context_->warnings.emplace_back(Subject(), " has values on both sides of the missing code ",
                                    missing_code_,
                                    " (if it is a real value here, name the other columns with ",
                                    Option("read.missing_in"), ")");
  }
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
  if (!short_year_.empty() && !context_->notation.century_start) {
    context_->warnings.emplace_back(Subject(), " has two-digit years: read ", short_year_,
                                    " (pass ", Option("read.century_start"), " if that is wrong)");
  }
  if (!percentage_.empty()) {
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
                                                         std::vector<std::string>& labels,
                                                         std::span<const double> target) {
  std::vector<Spelling> spellings;
  absl::flat_hash_map<uint64_t, uint32_t> indices;
  for (size_t row = 0; row < cells_.size(); ++row) {
    double& cell = cells_[row];
    if (IsMissingAt(row)) continue;
    const auto [entry, added] =
        indices.try_emplace(std::bit_cast<uint64_t>(cell), spellings.size());
    if (added) {
      if (std::ssize(spellings) >= std::max<int64_t>(most_labels, context_->limits.max_categories))
        return TooManyLabels(most_labels);
      spellings.push_back({IsBoxed(cell) ? texts_[Unbox(cell)].spelling.text : NumberLabel(cell)});
    }
    Spelling& spelling = spellings[entry->second];
    ++spelling.rows;
    cell = entry->second;
    if (target.empty()) continue;
    const double step = target[row] - spelling.mean;
    spelling.mean += step / static_cast<double>(spelling.rows);
    spelling.squares += step * (target[row] - spelling.mean);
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

void RawColumn::NoteCodes() const {
  if (coded_rows_ > 0) {
    context_->notices.emplace_back(Subject(), " has a missing code, such as ",
                                   QuoteText(missing_code_), ", in ", CountRows(coded_rows_));
  }
  if (marked_rows_ > 0) {
    context_->notices.emplace_back(Subject(), ": read marks such as ", QuoteText(gap_mark_),
                                   " as missing in ", CountRows(marked_rows_));
  }
}

void RawColumn::NoteLabels(const Vocabulary& vocabulary) const {
  NoteCodes();
  if (!vocabulary.parted.empty()) {
    context_->notices.emplace_back(Subject(), ": kept ", vocabulary.parted,
                                   " apart, as their rows differ in the target");
  }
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
  if (!missing_word_.empty()) {
    context_->notices.emplace_back(Subject(), ": read ", QuoteText(missing_word_),
                                   " as missing (pass ", Option("read.missing_values", ""),
                                   " if it is a label)");
  }
}

}  // namespace nsnt
