#include "core/export/spellings.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "core/data/text.h"
#include "core/read/labels.h"
#include "core/read/notation.h"

namespace nsnt {
namespace {

enum class Capitals { kNone, kFirst, kEachWord, kAll };

std::string WithCapitals(std::string_view text, Capitals capitals) {
  std::string result;
  bool starts_word = true;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter);
    if (size <= 0) break;
    text.remove_prefix(size);
    const bool capital = capitals == Capitals::kAll ||
                         (capitals == Capitals::kEachWord && starts_word) ||
                         (capitals == Capitals::kFirst && result.empty());
    starts_word = letter == ' ' || letter == '-';
    std::array<utf8proc_uint8_t, 4> bytes{};
    const utf8proc_ssize_t written = utf8proc_encode_char(
        capital ? utf8proc_toupper(letter) : utf8proc_tolower(letter), bytes.data());
    result.append(bytes.begin(), bytes.begin() + written);
  }
  return result;
}

std::vector<std::string> LikelySpellings(const std::string& label) {
  std::vector<std::string> words = {label, FoldText(label), label + ".0"};
  if (ParseBoolean(label).has_value()) {
    words.insert(words.end(),
                 {"true", "t", "yes", "y", "1", "1.0", "false", "f", "no", "n", "0", "0.0"});
  }
  std::vector<std::string> spellings;
  for (const std::string& word : words) {
    for (const Capitals capitals :
         {Capitals::kNone, Capitals::kFirst, Capitals::kEachWord, Capitals::kAll}) {
      spellings.push_back(WithCapitals(word, capitals));
    }
  }
  return spellings;
}

}  // namespace

std::vector<std::vector<std::string>> CategorySpellings(const Feature& feature) {
  LabelIndex reader(feature.categories);
  std::vector<std::vector<std::string>> all(feature.categories.size());
  for (int category = 0; category < std::ssize(all); ++category) {
    std::vector<std::string>& spellings = all[category];
    spellings.push_back(feature.categories[category]);
    for (std::string& spelling : LikelySpellings(feature.categories[category])) {
      if (spelling.empty() || std::ranges::count(spellings, spelling) > 0) continue;
      if (reader.Find(spelling) == category) spellings.push_back(std::move(spelling));
    }
  }
  return all;
}

std::vector<std::string> MissingLabels(const Feature& feature) {
  if (feature.missing_codes.empty()) return {};
  LabelIndex reader(feature.categories);
  std::vector<std::string> labels;
  for (const std::string& code : feature.missing_codes) {
    if (reader.Find(code)) continue;
    labels.push_back(code);
    const double number = ParsePlainNumber(code + ".0");
    if (!IsMissing(number)) labels.push_back(code + ".0");
  }
  std::ranges::sort(labels);
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

std::vector<double> MissingQuantities(const Feature& feature) {
  std::vector<double> values;
  values.reserve(feature.missing_codes.size());
  for (const std::string& code : feature.missing_codes) {
    values.push_back(feature.type == FeatureType::kDate ? ReadDate(code).In(std::nullopt)
                                                        : ParsePlainNumber(code));
  }
  std::erase_if(values, IsMissing);
  return values;
}

}  // namespace nsnt
