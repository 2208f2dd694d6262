#include "core/present/html.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/printable.h"
#include "core/present/svg_text.h"

namespace nsnt::html {
namespace {

// Any text may break anywhere and any picture may shrink, so that nothing is wider than the page.
constexpr char kPageStyle[] = R"(
@page { margin: 16mm 14mm; }
body { font: 14px/1.4 system-ui, sans-serif; color: #1f2933; background: #fff; max-width: 760px;
  margin: 24px auto; padding: 0 12px; overflow-wrap: anywhere; }
h1 { font-size: 24px; }
h2 { font-size: 19px; margin: 28px 0 8px; border-bottom: 2px solid #1f2933; }
h3 { font-size: 14px; margin: 18px 0 4px; }
h2, h3 { break-after: avoid; }
p { margin: 6px 0; }
table { border-collapse: collapse; max-width: 100%; font-size: 13px; }
th, td { text-align: left; vertical-align: top; padding: 2px 14px 2px 0; }
th { border-bottom: 1px solid #52606d; }
td { border-bottom: 1px solid #d9dee4; }
tr, svg, .short, .curve-row { break-inside: avoid; }
.r { text-align: right; font-variant-numeric: tabular-nums; }
.brief { white-space: nowrap; }
small { display: block; margin-top: 4px; color: #52606d; font-size: 12px; }
pre { font: 12px/1.4 monospace; white-space: pre-wrap; margin: 4px 0; }
svg { max-width: 100%; height: auto; vertical-align: top; }
.tree svg { display: block; }
.bar { border-top: 10px solid #0072b2; margin-top: 4px; }
.curve-row { display: flex; gap: 8px; margin: 8px 0; }
.curve-row svg { flex: none; align-self: start; }
@media print { body { max-width: none; margin: 0; padding: 0; } }
)";

std::string RowOfCells(const TextTable& table, const TextRow& row, const char* tag) {
  // So short a cell is not broken to make room for a long one. A row of them still fits the page.
  const size_t longest_unbroken = 72 / std::max<size_t>(4, table.rows.front().size());
  std::string markup = "<tr>";
  for (size_t column = 0; column < row.size(); ++column) {
    const bool right = table.alignment[std::min(column, table.alignment.size() - 1)] == 'r';
    const std::string classes = absl::StrCat(
        right ? "r " : "", Printable(row[column]).size() <= longest_unbroken ? "brief" : "");
    absl::StrAppend(&markup, "<", tag, classes.empty() ? "" : " class=\"" + classes + "\"", ">",
                    Escaped(row[column]), "</", tag, ">");
  }
  return markup + "</tr>\n";
}

}  // namespace

std::string Escaped(const std::string& text) { return svg::Escape(Printable(text)); }

std::string Element(const char* tag, const std::string& text) {
  return absl::StrCat("<", tag, ">", Escaped(text), "</", tag, ">\n");
}

std::string Code(const std::string& lines) {
  std::string markup;
  for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    markup += Element("pre", std::string(line));
  }
  return markup;
}

std::string Table(const TextTable& table) {
  constexpr size_t kMostRowsKeptTogether = 16;
  std::string markup =
      table.rows.size() <= kMostRowsKeptTogether ? "<div class=\"short\">" : "<div>";
  if (!table.title.empty()) markup += Element("h3", table.title);
  markup += "<table>";
  if (!table.rows.front().empty())
    absl::StrAppend(&markup, "<thead>", RowOfCells(table, table.rows.front(), "th"), "</thead>");
  for (size_t row = 1; row < table.rows.size(); ++row)
    markup += RowOfCells(table, table.rows[row], "td");
  return absl::StrCat(markup, "</table>", table.note.empty() ? "" : Element("small", table.note),
                      "</div>\n");
}

std::string Page(const std::string& title, const std::string& body) {
  return absl::StrCat(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
)",
      Element("title", title), "<style>", kPageStyle, "</style>\n</head>\n<body>\n",
      Element("h1", title), body, "</body>\n</html>\n");
}

}  // namespace nsnt::html
