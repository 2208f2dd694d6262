#include "client/cli/text.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/decimal.h"
#include "core/base/utf8.h"

namespace nsnt::cli {
namespace {

constexpr size_t kLineWidth = 100;

// Whether what follows a leading sign is only more signs, or a number such as 1,250.5, $3 or 1e-5.
bool IsHarmless(std::string_view rest) {
  if (rest.find_first_not_of("+- ") == std::string_view::npos) return true;
  const size_t end = rest.find_first_not_of("0123456789.,% $€£");
  if (end == std::string_view::npos) return true;
  int exponent = 0;
  return end > 0 && absl::ascii_isdigit(rest[end - 1]) && absl::ascii_tolower(rest[end]) == 'e' &&
         absl::SimpleAtoi(std::string(rest.substr(end + 1)), &exponent);
}

// The words of `text`, with a comparison kept beside both its sides and a sign beside its term.
std::vector<std::string> UnbrokenWords(const std::string& text) {
  std::vector<std::string> words;
  bool joins_next = false;
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    const bool comparison = !word.empty() && word.find_first_not_of("<>=!") == word.npos;
    if (!words.empty() && (joins_next || comparison)) {
      absl::StrAppend(&words.back(), " ", word);
    } else {
      words.emplace_back(word);
    }
    joins_next = comparison || word == "+" || word == "-";
  }
  return words;
}

}  // namespace

std::string PrintableLines(const std::string& text) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (std::string& line : lines) line = Printable(line);
  return absl::StrJoin(lines, "\n");
}

std::string CsvCell(std::string_view text) {
  std::string cell(text);
  // Some spreadsheets split at semicolons and tabs, which would start a new, undefused cell.
  // Readers drop the spaces around a cell that has no quotes.
  if (text.find_first_of(",\"\r\n;\t") == std::string_view::npos && !text.starts_with(' ') &&
      !text.ends_with(' ')) {
    return cell;
  }
  return "\"" + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + "\"";
}

std::string DefuseFormula(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return std::string(text);
  const char first = text[start];
  const bool formula = first == '=' || first == '@' ||
                       ((first == '+' || first == '-') && !IsHarmless(text.substr(start + 1)));
  return (formula ? "'" : "") + std::string(text);
}

std::string Multiplier(double points) {
  const double factor = std::exp(points);
  return "×" + Fixed(factor, PlacesFor(factor));
}

std::string Points(double change) { return Signed(RoundToDigits(100 * change, 3)); }

std::string Tabulate(const std::vector<TextRow>& rows, std::string_view alignment, size_t indent) {
  std::vector<size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], CountColumns(Printable(row[column])));
    }
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line(indent, ' ');
    for (size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string cell = Printable(row[column]);
      const std::string padding(widths[column] - CountColumns(cell), ' ');
      const bool right = alignment[std::min(column, alignment.size() - 1)] == 'r';
      absl::StrAppend(&line, right ? padding : cell, right ? cell : padding, "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string Paragraph(std::string_view text, size_t indent, size_t hanging) {
  std::string result;
  std::string line(indent, ' ');
  bool started = false;
  for (const std::string& word : UnbrokenWords(Printable(text))) {
    if (started && CountColumns(line) + 1 + CountColumns(word) > kLineWidth) {
      absl::StrAppend(&result, line, "\n");
      line = std::string(std::max(indent, hanging), ' ') + word;
    } else {
      absl::StrAppend(&line, started ? " " : "", word);
    }
    started = true;
  }
  return absl::StrCat(result, line, "\n");
}

std::string TableText(const TextTable& table) {
  return Paragraph(table.title + ":") + Tabulate(table.rows, table.alignment, 2) +
         (table.note.empty() ? "" : Paragraph(table.note, 2));
}

std::string WarningText(const std::string& message, size_t indent) {
  return Paragraph("Warning: " + message + ".", indent, indent + 2);
}

}  // namespace nsnt::cli
