#include "core/base/utf8.h"

#include <utf8proc.h>

#include <iterator>

namespace nsnt {
namespace {

size_t ColumnsOf(Character character) {
  return character.code_point < 0 ? 1 : utf8proc_charwidth(character.code_point);
}

std::string_view StartWithin(std::string_view text, size_t room, size_t (*size_of)(Character)) {
  size_t end = 0;
  while (end < text.size()) {
    const Character next = FirstCharacter(text.substr(end));
    if (size_of(next) > room) break;
    room -= size_of(next);
    end += next.bytes;
  }
  return text.substr(0, end);
}

}  // namespace

Character FirstCharacter(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  const utf8proc_ssize_t bytes = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code_point);
  return bytes > 0 ? Character{code_point, static_cast<size_t>(bytes)} : Character{};
}

std::string_view FirstBytes(std::string_view text, size_t bytes) {
  return StartWithin(text, bytes, [](Character character) { return character.bytes; });
}

std::string_view FirstColumns(std::string_view text, size_t columns) {
  return StartWithin(text, columns, ColumnsOf);
}

size_t CountColumns(std::string_view text) {
  size_t columns = 0;
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    columns += ColumnsOf(next);
    text.remove_prefix(next.bytes);
  }
  return columns;
}

}  // namespace nsnt
