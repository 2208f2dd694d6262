#include "core/read/csv_layout.h"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/data/text.h"
#include "core/read/csv_parser.h"
#include "core/read/header.h"

namespace nsnt {
namespace {

// What one record looks like under one delimiter.
struct Shape {
  int line = 0;
  size_t width = 0;
  size_t filled = 0;  // An empty first cell counts where others follow: it heads an index.
  size_t wanted = 0;
  std::string first_cell;
  bool ends_filled = false;
};

struct Candidate {
  CsvLayout layout;
  Shape header;
  size_t fitting_records = 0;
  bool overhung = false;  // A row has a value past the header's end.

  auto Rank() const {
    return std::tuple(header.wanted, header.width > 1, fitting_records, header.width);
  }
};

Shape ShapeOf(std::span<const Cell> cells, int line, std::span<const std::string_view> wanted) {
  std::vector<std::string_view> names;
  for (const Cell& cell : cells) names.push_back(cell.text);
  Header header(std::move(names));
  Shape shape{.line = line, .width = cells.size()};
  for (size_t column = 0; column < header.size(); ++column) shape.filled += !header[column].empty();
  if (shape.filled > 0 && header[0].empty() && !header[1].empty()) ++shape.filled;
  for (const std::string_view name : wanted) shape.wanted += header.Find(name).has_value();
  if (shape.filled == 0) return shape;
  shape.first_cell = header[0];
  shape.ends_filled = !header[header.size() - 1].empty();
  return shape;
}

// The records that are not blank. A line that cannot be parsed may be a title, and is passed over.
std::vector<Shape> ShapesOf(std::string_view head, char delimiter,
                            std::span<const std::string_view> wanted, const TableLimits& limits) {
  std::vector<Shape> shapes;
  for (int line = 0; !head.empty();) {
    CsvParser parser(delimiter, line, limits, [&](std::span<const Cell> cells, int64_t at) {
      const Shape shape = ShapeOf(cells, static_cast<int>(at), wanted);
      if (shape.filled > 0) shapes.push_back(shape);
      return absl::OkStatus();
    });
    const absl::Status status = parser.Parse(head, true);
    if (status.ok() || absl::IsResourceExhausted(status)) break;
    const int next = static_cast<int>(parser.line()) + 1;
    head = SkipLines(head, next - line);
    line = next;
  }
  return shapes;
}

// Whether each of `rows` has one cell more than `header`, and starts with a name of its own. Among
// commas, other numbers than a count from the start could be the halves of decimals.
bool HaveRowNames(std::span<const Shape> rows, const Shape& header, char delimiter) {
  std::set<std::string_view> names;
  for (const Shape& row : rows) {
    if (row.width == 1) continue;  // A note.
    if (row.width != header.width + 1 || !names.insert(row.first_cell).second) return false;
  }
  if (header.width < 2 || names.size() < 2) return false;
  const std::string& first = rows.front().first_cell;
  return delimiter != ',' || first == "0" || first == "1" || absl::ascii_isalpha(first[0]);
}

// The header is the record with the most wanted names, no later than the first one that is as full
// as the data: only sparser lines can be titles.
Candidate ChooseHeader(const std::vector<Shape>& shapes, char delimiter, bool no_header) {
  Candidate best{.layout = {.delimiter = delimiter}};
  if (shapes.empty()) return best;
  std::vector<size_t> filled(shapes.size());
  std::ranges::transform(shapes, filled.begin(), &Shape::filled);
  std::ranges::sort(filled);
  const size_t usual = filled[filled.size() * 3 / 4];
  const auto rank = [&](const Shape& shape) {
    return std::pair(shape.wanted, shape.filled * 2 > usual);
  };
  best.header = shapes.front();
  for (int index = 0; !no_header && index < std::ssize(shapes); ++index) {
    if (rank(shapes[index]) > rank(best.header)) {
      best.header = shapes[index];
      best.layout.title_lines = index;
    }
    if (shapes[index].filled >= usual) break;
  }
  // Unless the header is recognised, lines that could not be parsed are left to give their error.
  if (best.header.wanted > 0 || best.layout.title_lines > 0) {
    best.layout.skipped_lines = best.header.line;
  }
  best.fitting_records = std::ranges::count(shapes, best.header.width, &Shape::width);
  const std::span<const Shape> rows = std::span(shapes).subspan(best.layout.title_lines + 1);
  best.overhung = std::ranges::any_of(
      rows, [&](const Shape& row) { return row.width > best.header.width && row.ends_filled; });
  best.layout.row_names = !no_header && best.overhung && HaveRowNames(rows, best.header, delimiter);
  return best;
}

Candidate BestCandidate(std::string_view head, std::span<const std::string_view> wanted,
                        const ReadSettings& settings, const TableLimits& limits) {
  if (settings.no_header) wanted = {};
  std::optional<Candidate> best;
  for (const char delimiter : settings.delimiter ? std::string(1, *settings.delimiter) : ",;\t|") {
    if (best && head.find(delimiter) == std::string_view::npos) continue;
    const Candidate candidate =
        ChooseHeader(ShapesOf(head, delimiter, wanted, limits), delimiter, settings.no_header);
    // A delimiter that leaves the header in one piece has shown nothing.
    if (!best || (candidate.header.width > 1 && candidate.Rank() > best->Rank())) best = candidate;
  }
  return *best;
}

// The delimiter that a first line such as `sep=;` states for Excel.
std::optional<char> StatedDelimiter(std::string_view head) {
  head.remove_prefix(head.starts_with('"') ? 1 : 0);
  if (head.size() < 5 || FoldText(head.substr(0, 4)) != "sep=") return std::nullopt;
  const std::string_view rest = head.substr(5, head.find_first_of("\r\n") - 5);
  const bool stated =
      std::string_view(",;\t| :^~").find(head[4]) != std::string_view::npos &&
      rest.find_first_not_of(std::string{head[4], '"', ' '}) == std::string_view::npos;
  return stated ? std::optional(head[4]) : std::nullopt;
}

}  // namespace

std::string_view SkipLines(std::string_view text, int count) {
  for (; count > 0; --count) {
    const size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
  return text;
}

std::optional<CsvLayout> FindLayoutAtOnce(std::string_view two_lines,
                                          std::span<const std::string_view> wanted,
                                          const ReadSettings& settings, const TableLimits& limits) {
  if (wanted.size() < 2) return std::nullopt;
  const Candidate best = BestCandidate(two_lines, wanted, settings, limits);
  const bool shown = best.header.wanted == wanted.size() && best.header.line == 0 && !best.overhung;
  return shown ? std::optional(best.layout) : std::nullopt;
}

CsvLayout FindLayout(std::string_view head, std::span<const std::string_view> wanted,
                     const ReadSettings& settings, const TableLimits& limits) {
  const std::optional<char> stated = StatedDelimiter(head);
  if (!stated) return BestCandidate(head, wanted, settings, limits).layout;
  ReadSettings told = settings;
  if (!told.delimiter) told.delimiter = stated;
  CsvLayout layout = BestCandidate(SkipLines(head, 1), wanted, told, limits).layout;
  ++layout.skipped_lines;
  return layout;
}

}  // namespace nsnt
