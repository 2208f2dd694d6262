// Pieces of text for people and for spreadsheets.
#ifndef NSNT_CLIENT_CLI_TEXT_H_
#define NSNT_CLIENT_CLI_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/printable.h"

namespace nsnt::cli {

// As Printable, keeping line breaks.
std::string PrintableLines(const std::string& text);

// `text` as a CSV cell, quoted where it must be.
std::string CsvCell(std::string_view text);

// `text`, after an apostrophe if a spreadsheet would run it as a formula. Numbers and bare signs
// are left alone.
std::string DefuseFormula(std::string_view text);

// About four significant digits, keeping every whole digit: 0.01235, 12.35, 123457.
std::string Rounded(double value);

// Rounded, with its sign.
std::string Signed(double value);

// What adding `points` to a logarithm multiplies by: "×1.80".
std::string Multiplier(double points);

// The decimal places that show three digits of `size`, for a column of numbers up to it.
int PlacesFor(double size);
std::string Fixed(double value, int places);

// A share as "12.3%". Only 0 and 1 print as 0% and 100%.
std::string Percent(double share);

// A change of a share in percentage points, with its sign: "+4.52".
std::string Points(double change);

// "1 row", "1,234 rows". The plural defaults to the singular with an s.
std::string Count(int64_t count, const std::string& singular, const std::string& plural = "");

using TextRow = std::vector<std::string>;

// Lines of printable cells in columns. `alignment` holds 'l' or 'r' for each column; its last
// letter stands for the rest.
std::string Tabulate(const std::vector<TextRow>& rows, std::string_view alignment, size_t indent);

// Printable lines of `text`, indented, and broken at spaces to fit a terminal. Lines after the
// first are indented by `hanging`, if that is more.
std::string Paragraph(std::string_view text, size_t indent = 0, size_t hanging = 0);

std::string WarningText(const std::string& message, size_t indent = 0);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_TEXT_H_
