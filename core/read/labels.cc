#include "core/read/labels.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <map>
#include <set>
#include <tuple>

#include "core/base/decimal.h"
#include "core/data/text.h"
#include "core/read/notation.h"

namespace nsnt {
namespace {

// 12.0 is how pandas writes the code 12 in a column with gaps.
std::string_view WithoutZeroFraction(std::string_view text) {
  const size_t point = text.find_last_not_of('0');
  if (point == std::string_view::npos || point == 0 || text[point] != '.') return text;
  return IsMissing(ParsePlainNumber(text)) ? text : text.substr(0, point);
}

std::string LabelKey(std::string_view text) { return FoldText(WithoutZeroFraction(text)); }

std::string BooleanKey(std::string_view text) { return *ParseBoolean(text) ? "1" : "0"; }

bool IsBoolean(std::string_view text) { return ParseBoolean(text).has_value(); }

// Whether the two means are further apart than chance would ever put them.
bool DifferInTarget(const Spelling& one, const Spelling& other) {
  constexpr int64_t kFewestRows = 10;
  constexpr double kStandardErrors = 5;
  if (std::min(one.rows, other.rows) < kFewestRows) return false;
  const auto rows = static_cast<double>(one.rows + other.rows);
  const double variance = (one.squares + other.squares) / (rows - 2);
  const double error = std::sqrt(variance * rows / static_cast<double>(one.rows * other.rows));
  return std::abs(one.mean - other.mean) > kStandardErrors * error;
}

std::vector<std::string> Sorted(std::vector<std::string> labels) {
  std::vector<std::pair<double, std::string>> keyed;
  keyed.reserve(labels.size());
  for (std::string& label : labels) {
    const double value = ReadNumber(label).In(kDecimalPoint);
    keyed.emplace_back(value, std::move(label));
  }
  if (std::ranges::any_of(keyed, [](const auto& entry) { return IsMissing(entry.first); })) {
    for (auto& entry : keyed) entry.first = 0;
  }
  std::ranges::sort(keyed);
  for (size_t i = 0; i < keyed.size(); ++i) labels[i] = std::move(keyed[i].second);
  return labels;
}

// As ParsePlainNumber, but also for a code of 16 digits that a double holds exactly.
double ExactNumber(std::string_view text) {
  constexpr int64_t kLimit = int64_t{1} << 53;
  int64_t whole = 0;
  std::from_chars(text.data(), text.data() + text.size(), whole);
  const bool exact = -kLimit < whole && whole < kLimit && std::to_string(whole) == text;
  return exact ? static_cast<double>(whole) : ParsePlainNumber(text);
}

}  // namespace

std::optional<bool> ParseBoolean(std::string_view text) {
  constexpr std::array<std::string_view, 5> kTrue = {"true", "t", "yes", "y", "1"};
  constexpr std::array<std::string_view, 5> kFalse = {"false", "f", "no", "n", "0"};
  const std::string key = LabelKey(text);
  if (std::ranges::count(kTrue, key) > 0) return true;
  if (std::ranges::count(kFalse, key) > 0) return false;
  return std::nullopt;
}

bool AreBooleans(std::span<const std::string_view> texts) {
  if (!std::ranges::all_of(texts, IsBoolean)) return false;
  std::set<std::string> keys;
  for (const std::string_view text : texts) keys.insert(LabelKey(text));
  const auto is_backed = [&](const char* key, std::initializer_list<const char*> backers) {
    return !keys.contains(key) ||
           std::ranges::any_of(backers, [&](const char* backer) { return keys.contains(backer); });
  };
  return keys.size() <= 2 ||
         (is_backed("t", {"f", "true"}) && is_backed("f", {"t", "false"}) &&
          is_backed("y", {"n", "yes"}) && is_backed("n", {"y", "no"}) &&
          is_backed("1", {"0", "true", "yes"}) && is_backed("0", {"1", "false", "no"}));
}

bool TakesBooleans(const Feature& feature) {
  return (feature.whole_numbers && feature.min >= 0 && feature.max <= 1) || feature.max == DBL_MAX;
}

std::string NumberLabel(double number) { return FormatNumber(number == 0 ? 0 : number); }

Vocabulary MergeSpellings(std::span<const Spelling> spellings, bool exact) {
  std::vector<std::string_view> texts;
  std::map<std::string, std::vector<size_t>> groups;
  for (size_t i = 0; i < spellings.size(); ++i) {
    const std::string& text = spellings[i].text;
    texts.emplace_back(text);
    groups[exact ? text : LabelKey(text)].push_back(i);
  }
  if (!exact && groups.size() > 2 && AreBooleans(texts)) {
    groups.clear();
    for (size_t i = 0; i < spellings.size(); ++i)
      groups[BooleanKey(spellings[i].text)].push_back(i);
  }

  Vocabulary vocabulary{.codes = std::vector<int>(spellings.size())};
  std::map<std::string, std::vector<size_t>> members;
  for (auto& [key, group] : groups) {
    std::ranges::sort(group, {}, [&](size_t i) {
      return std::tuple<int64_t, std::string_view>(-spellings[i].rows, spellings[i].text);
    });
    const Spelling& commonest = spellings[group.front()];
    const auto other = std::ranges::find_if(
        group, [&](size_t i) { return DifferInTarget(commonest, spellings[i]); });
    if (other != group.end()) {
      vocabulary.parted = QuoteText(spellings[*other].text) + " and " + QuoteText(commonest.text);
      for (const size_t i : group) members[spellings[i].text].push_back(i);
      continue;
    }
    members[std::string(exact ? commonest.text : WithoutZeroFraction(commonest.text))] = group;
    if (const std::string& rarest = spellings[group.back()].text; rarest != commonest.text) {
      vocabulary.merged = QuoteText(rarest) + " as " + QuoteText(commonest.text);
    }
  }
  for (const auto& [label, group] : members) vocabulary.labels.push_back(label);
  vocabulary.labels = Sorted(std::move(vocabulary.labels));
  for (int code = 0; code < std::ssize(vocabulary.labels); ++code) {
    for (const size_t i : members[vocabulary.labels[code]]) vocabulary.codes[i] = code;
  }
  return vocabulary;
}

LabelIndexes IndexLabels(std::span<const Feature> features) {
  LabelIndexes indexes;
  for (const Feature& feature : features) indexes.emplace_back(feature.categories);
  return indexes;
}

std::optional<int> LabelIndex::FindExact(std::string_view text) const {
  constexpr size_t kLabelsWorthAnIndex = 8;
  if (labels_.size() < kLabelsWorthAnIndex) {
    const auto found = std::ranges::find(labels_, text);
    return found == labels_.end() ? std::nullopt : std::optional<int>(found - labels_.begin());
  }
  absl::call_once(texts_indexed_, [this] {
    for (int code = 0; code < std::ssize(labels_); ++code) by_text_[labels_[code]] = code;
  });
  const auto found = by_text_.find(text);
  return found == by_text_.end() ? std::nullopt : std::optional(found->second);
}

void LabelIndex::IndexSpellings() const {
  // A lone "F" or "N" is no sign of a boolean, nor is a pair such as "F" and "N".
  boolean_ = labels_.size() == 2 && std::ranges::all_of(labels_, IsBoolean) &&
             ParseBoolean(labels_[0]) != ParseBoolean(labels_[1]);
  for (int code = 0; code < std::ssize(labels_); ++code) {
    const auto [entry, added] =
        by_key_.try_emplace(boolean_ ? BooleanKey(labels_[code]) : LabelKey(labels_[code]), code);
    if (!added) entry->second.reset();
    if (const double number = ExactNumber(labels_[code]); !IsMissing(number)) {
      const auto [same, first] = by_number_.try_emplace(NumberLabel(number), code);
      if (!first) same->second.reset();
    }
  }
}

std::optional<int> LabelIndex::Find(std::string_view text) const {
  if (const std::optional<int> code = FindExact(text)) return code;
  absl::call_once(spellings_indexed_, [this] { IndexSpellings(); });
  const auto found = by_key_.find(boolean_ && IsBoolean(text) ? BooleanKey(text) : LabelKey(text));
  if (found != by_key_.end()) return found->second;
  const double number = ExactNumber(text);
  if (IsMissing(number)) return std::nullopt;
  if (const std::optional<int> code = FindExact(NumberLabel(number))) return code;
  const auto equal = by_number_.find(NumberLabel(number));
  return equal == by_number_.end() ? std::nullopt : equal->second;
}

}  // namespace nsnt
