// The one place where a line of a table is found not to be a row.
#ifndef NSNT_CORE_READ_ROW_FILTER_H_
#define NSNT_CORE_READ_ROW_FILTER_H_

#include <bitset>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/read/column_sums.h"
#include "core/read/read_settings.h"
#include "core/read/sink.h"

namespace nsnt {

struct RowPolicy {
  // Each row is owed an answer, so only a CSV file's notes and closing totals are skipped, and a
  // blank row between others is a bad row.
  bool answers = false;
  bool answers_blank_rows = false;  // A line of bare delimiters is a row of missing values.
  bool answers_every_line = false;  // Not even notes and totals are skipped.
};

// Passes a table on without the lines that it can show are not data. A line in doubt is held until
// the next row, or the end of the table, settles it.
class RowFilter final : public TableSink {
 public:
  // The references must outlive the filter.
  RowFilter(RowPolicy policy, const ReadSettings& settings, TableSink& sink)
      : policy_(policy), settings_(settings), sink_(sink) {}

  absl::Status Bind(Header& header, const Origin& origin) override;
  absl::Status AddRow(std::span<const Cell> cells, int64_t place) override;
  absl::Status AddColumns(std::span<const PackedColumn> columns, size_t rows,
                          int64_t first_place) override;
  absl::Status AddBadRow(std::span<const Cell> cells, int64_t place,
                         const Advice& message) override;
  // A line of a CSV file with nothing in any of its `cells`.
  absl::Status AddBlankLine(std::span<const Cell> cells, int64_t line);
  absl::Status Finish();

  // Names the lines skipped since the last call, if there were any.
  std::optional<std::string> TakeNotice();

 private:
  enum class Doubt : uint8_t {
    kNone,
    kBlank,     // Padding at the end, and a bad row elsewhere.
    kFooter,    // A note at the end, and a row elsewhere.
    kLastSum,   // A total at the end, and a row elsewhere.
    kSum,       // A total wherever it stands.
    kFalseSum,  // It is called a total and is none: an error at the end, and a row elsewhere.
  };
  struct Line {
    std::vector<std::pair<std::string, Cell>> cells;  // Each with its own copy of the text.
    int64_t place = 0;
    Doubt doubt = Doubt::kNone;
    std::optional<Advice> fault;  // Why it does not fit the header.
    int64_t repeats = 1;

    Line(std::span<const Cell> from, int64_t at, Doubt kind = Doubt::kNone);
    std::vector<Cell> Cells() const;
  };

  bool SkipsNotes() const;
  bool CouldStartARow(std::string_view text) const;
  Doubt AsNote(std::span<const Cell> cells, bool& certain) const;
  bool RepeatsHeader(std::span<const Cell> cells) const;
  bool MayBeUnits(std::span<const Cell> cells) const;
  bool HeadStartsWithUnits() const;
  absl::Status ReleaseHead();
  absl::Status Screen(std::span<const Cell> cells, int64_t place);
  Doubt AsTotal(std::span<const Cell> cells, const ColumnSums::Numbers& numbers);
  absl::Status Hold(Line line);
  absl::Status Release(bool at_end);
  void Count(std::span<const Cell> cells, const ColumnSums::Numbers& numbers);
  void Skip(std::span<const Cell> cells, int64_t place);

  const RowPolicy policy_;
  const ReadSettings& settings_;
  TableSink& sink_;
  Origin origin_;
  std::vector<std::string> names_;
  size_t width_ = 0;  // Without the unnamed columns at the end.

  std::vector<Line> head_;  // The first rows, while the first of them may hold units.
  bool past_head_ = false;
  std::vector<Line> held_;  // The lines in doubt since the last row.
  size_t held_bytes_ = 0;

  int64_t rows_ = 0;
  bool set_apart_ = false;           // A blank line or a total has come since the last row.
  std::bitset<256> row_starts_;      // The kinds of character that rows have started with.
  bool starts_have_spaces_ = false;  // A row's first cell had several words.
  ColumnSums sums_;
  bool has_totals_ = false;
  bool total_is_label_ = false;        // A row has mentioned a total without being one.
  std::set<std::string> total_words_;  // Those seen so far. One that comes again is a label.

  int64_t skipped_ = 0;
  std::string first_skipped_;
};

bool IsBlank(std::span<const Cell> cells);

// The first cell that is not blank, trimmed; empty if there is none.
std::string_view FirstText(std::span<const Cell> cells);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_ROW_FILTER_H_
