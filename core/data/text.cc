#include "core/data/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "absl/strings/ascii.h"

namespace nsnt {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";

bool IsAscii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

bool IsPadding(char byte) { return byte == ' ' || byte == '\0' || (byte >= '\t' && byte <= '\r'); }

const utf8proc_uint8_t* Bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string FoldUnicode(std::string_view text) {
  constexpr auto kOptions = static_cast<utf8proc_option_t>(  // NOLINT: a set of flags.
      UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(Bytes(text), std::ssize(text), &folded, kOptions);
  const std::unique_ptr<void, decltype(&std::free)> owner(folded, &std::free);
  return size < 0 ? std::string(text) : std::string(folded, folded + size);
}

}  // namespace

bool IsUtf8(std::string_view bytes) {
  if (IsAscii(bytes)) return true;
  while (!bytes.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(Bytes(bytes), std::ssize(bytes), &character);
    if (size < 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

std::string_view Trim(std::string_view text) {
  while (!text.empty() && (IsPadding(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(IsPadding(text.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (IsPadding(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(IsPadding(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

std::string FoldText(std::string_view text) {
  std::string key = IsAscii(text) ? std::string(text) : FoldUnicode(text);
  absl::AsciiStrToLower(&key);
  std::ranges::replace_if(key, IsPadding, ' ');
  absl::RemoveExtraAsciiWhitespace(&key);
  return key;
}

}  // namespace nsnt
