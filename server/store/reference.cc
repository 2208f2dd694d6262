#include "server/store/reference.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace nsnt::server {
namespace {

constexpr size_t kLongestName = 64;

bool IsWord(const std::string& text) {
  return !text.empty() && text.size() <= kLongestName && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  });
}

absl::Status Misspelled(const std::string& text, const char* what, const char* start) {
  return absl::InvalidArgumentError(absl::StrCat(
      "\"", absl::CHexEscape(text.substr(0, 2 * kLongestName)), "\" is not ", what, ": use 1 to ",
      kLongestName, R"( letters, digits, "_", "-" and ".", starting with )", start));
}

}  // namespace

absl::Status CheckName(const std::string& name) {
  if (IsWord(name) && absl::ascii_isalnum(name[0])) return absl::OkStatus();
  return Misspelled(name, "a model name", "a letter or digit");
}

absl::Status CheckAlias(const std::string& alias) {
  if (IsWord(alias) && absl::ascii_isalpha(alias[0])) return absl::OkStatus();
  return Misspelled(alias, "an alias", "a letter");
}

std::optional<int> ParseVersion(const std::string& text) {
  int number = 0;
  if (!absl::SimpleAtoi(text, &number) || number < 1 || absl::StrCat(number) != text) {
    return std::nullopt;
  }
  return number;
}

absl::StatusOr<Reference> Reference::Parse(const std::string& text) {
  const size_t at = text.find('@');
  Reference reference{.name = text.substr(0, at)};
  NSNT_RETURN_IF_ERROR(CheckName(reference.name));
  if (at == std::string::npos) return reference;
  const std::string label = text.substr(at + 1);
  if (const std::optional<int> version = ParseVersion(label)) {
    reference.version = *version;
  } else if (CheckAlias(label).ok()) {
    reference.alias = label;
  } else {
    return absl::InvalidArgumentError(absl::StrCat(
        "after \"", reference.name, "@\" must come a version number from 1, or an alias"));
  }
  return reference;
}

}  // namespace nsnt::server
