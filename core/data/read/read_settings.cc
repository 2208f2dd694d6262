#include "core/data/read/read_settings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/data/text.h"

namespace nsnt {

MissingValues::MissingValues(std::vector<std::string> texts) : texts_(std::move(texts)) {
  for (std::string& text : texts_) {
    text = std::string(Trim(text));
    if (const double number = ParsePlainNumber(text); !IsMissing(number))
      numbers_.push_back(number);
  }
  std::ranges::sort(texts_);
  std::ranges::sort(numbers_);
}

bool MissingValues::Has(std::string_view text) const {
  if (text.empty()) return true;
  if (!IsDefault()) {
    if (std::ranges::binary_search(texts_, text, std::less<>())) return true;
    if (!HasNumbers()) return false;
    const Readings readings = ReadNumber(text);  // -999 may be written -999.0 or -999,0.
    const double number = readings.In(readings.Proof());
    return !IsMissing(number) && Has(number);
  }
  if (text.size() > 4 || absl::ascii_isdigit(text.back())) return false;
  constexpr std::array<absl::string_view, 6> kDefault = {"NA", "N/A", "NaN", "null", "?", "#N/A"};
  return std::ranges::any_of(kDefault, [&](absl::string_view word) {
    return absl::EqualsIgnoreCase(word, {text.data(), text.size()});
  });
}

bool MissingValues::Has(double number) const {
  return IsMissing(number) || std::ranges::binary_search(numbers_, number);
}

}  // namespace nsnt
