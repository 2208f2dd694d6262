#include "core/base/printable.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"

namespace nsnt {
namespace {

struct Control {
  size_t bytes = 0;  // 0 where there is none.
  unsigned code_point = 0;
};

Control LeadingControl(std::string_view text) {
  const auto byte = [&](size_t at) -> unsigned {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7F) return {1, byte(0)};
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) <= 0x9F) return {2, byte(1)};
  if (byte(0) == 0xE2 && (byte(1) & byte(2) & 0x80) != 0) {
    const unsigned code = 0x2000 | (byte(1) & 0x3F) << 6 | (byte(2) & 0x3F);
    if ((code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069)) return {3, code};
  }
  return {};
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Control control = LeadingControl(text);
    if (control.bytes == 0) {
      result += text.front();
    } else {
      result += absl::StrFormat("\\u%04x", control.code_point);
    }
    text.remove_prefix(std::max<size_t>(control.bytes, 1));
  }
  return result;
}

std::string QuoteText(std::string_view text) {
  constexpr size_t kLongest = 60;
  size_t size = std::min(text.size(), kLongest);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return '"' + absl::Utf8SafeCHexEscape(std::string(text.substr(0, size))) +
         (size < text.size() ? "...\"" : "\"");
}

}  // namespace nsnt
