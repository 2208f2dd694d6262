// Recognises the lines that people and programs put within and below a table.
#ifndef NSNT_CORE_READ_NOT_DATA_H_
#define NSNT_CORE_READ_NOT_DATA_H_

#include <span>
#include <string>
#include <string_view>

#include "core/read/sink.h"

namespace nsnt {

bool IsBlank(std::span<const Cell> cells);

// The first cell that is not blank, trimmed; empty if there is none.
std::string_view FirstText(std::span<const Cell> cells);

// Whether `cells` are a note or comment rather than a row, whole or damaged, of `width` cells. A
// line that is `set_apart` follows a blank one.
bool IsNote(std::span<const Cell> cells, size_t width, bool set_apart);

// Whether `cells` are a line of dashes, as under a header.
bool IsRuler(std::span<const Cell> cells);

// Whether `cells` are the `header` again, as where files were joined.
bool RepeatsHeader(std::span<const Cell> cells, std::span<const std::string> header);

// Whether `text` is a word such as "Total" and nothing else.
bool IsTotalWord(std::string_view text);

// Whether `text` could head a row of sums, as "Subtotal" and "North total" could.
bool MentionsTotal(std::string_view text);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_NOT_DATA_H_
