// The characters of UTF-8 text. A byte that is not UTF-8 counts as one character.
#ifndef NSNT_CORE_BASE_UTF8_H_
#define NSNT_CORE_BASE_UTF8_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace nsnt {

struct Character {
  int32_t code_point = -1;  // Negative for a byte that is not UTF-8.
  size_t bytes = 1;
};

// `text` is not empty.
Character FirstCharacter(std::string_view text);

// The longest start of `text` that ends between characters and has at most this many bytes, or
// fills at most this many columns.
std::string_view FirstBytes(std::string_view text, size_t bytes);
std::string_view FirstColumns(std::string_view text, size_t columns);

// The columns that `text` fills in a monospaced font.
size_t CountColumns(std::string_view text);

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_UTF8_H_
