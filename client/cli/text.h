// Pieces of text for people and for spreadsheets.
#ifndef NSNT_CLIENT_CLI_TEXT_H_
#define NSNT_CLIENT_CLI_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/printable.h"
#include "core/present/plain_text.h"

namespace nsnt::cli {

// As Printable, keeping line breaks.
std::string PrintableLines(const std::string& text);

// `text` as a CSV cell, quoted where it must be.
std::string CsvCell(std::string_view text);

// `text`, after an apostrophe if a spreadsheet would run it as a formula. Numbers and bare signs
// are left alone.
std::string DefuseFormula(std::string_view text);

// What adding `points` to a logarithm multiplies by: "×1.80".
std::string Multiplier(double points);

// A change of a share in percentage points, with its sign: "+4.52".
std::string Points(double change);

// Lines of printable cells in columns. `alignment` holds 'l' or 'r' for each column; its last
// letter stands for the rest.
std::string Tabulate(const std::vector<TextRow>& rows, std::string_view alignment, size_t indent);

// Printable lines of `text`, indented, and broken at spaces to fit a terminal. Lines after the
// first are indented by `hanging`, if that is more.
std::string Paragraph(std::string_view text, size_t indent = 0, size_t hanging = 0);

// The title, the rows indented beneath it, and the note.
std::string TableText(const TextTable& table);

std::string WarningText(const std::string& message, size_t indent = 0);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_TEXT_H_
