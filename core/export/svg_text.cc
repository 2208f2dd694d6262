#include "core/export/svg_text.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace nsnt::svg {
namespace {

// In pixels. The font is monospaced, so that a text's width follows from its length.
constexpr double kCharacterWidth = 7.3;

// Makes `text` safe as XML content. It also drops the characters that XML has no way to hold.
std::string Escape(const std::string& text) {
  std::string escaped = absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\uFFFE", ""}, {"\uFFFF", ""}});
  std::erase_if(escaped, [](unsigned char byte) { return byte < ' '; });
  return escaped;
}

}  // namespace

Label MakeLabel(const std::string& text, int longest) {
  int columns = 0;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    const auto byte = static_cast<unsigned char>(text[end]);
    if ((byte & 0xC0) == 0x80) continue;  // Inside a UTF-8 character.
    if (columns >= longest) break;
    columns += byte >= 0xE3 ? 2 : 1;  // East Asian characters and emoji are twice as wide.
  }
  const bool cut = end < text.size();
  return {.full = Escape(text),
          .shown = Escape(text.substr(0, end)) + (cut ? "…" : ""),
          .width = static_cast<int>(std::ceil((columns + cut) * kCharacterWidth))};
}

std::string Text(int x, int middle, const Label& label, const char* attributes) {
  return absl::StrFormat(
      R"(<text x="%d" y="%d"%s>%s%s</text>)", x, middle + 4, attributes, label.shown,
      label.shown == label.full ? "" : absl::StrCat("<title>", label.full, "</title>"));
}

}  // namespace nsnt::svg
