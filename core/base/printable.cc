#include "core/base/printable.h"

#include <cstddef>
#include <cstdint>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "core/base/utf8.h"

namespace nsnt {
namespace {

bool IsControl(int32_t code) {
  return (code >= 0 && code < 0x20) || (code >= 0x7F && code <= 0x9F) ||
         (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = FirstCharacter(text);
    if (IsControl(code)) {
      result += absl::StrFormat("\\u%04x", code);
    } else {
      result += text.substr(0, bytes);
    }
    text.remove_prefix(bytes);
  }
  return result;
}

std::string QuoteText(std::string_view text) {
  constexpr size_t kLongest = 60;
  const std::string shown(FirstBytes(text, kLongest));
  return '"' + absl::Utf8SafeCHexEscape(shown) + (shown.size() < text.size() ? "...\"" : "\"");
}

}  // namespace nsnt
