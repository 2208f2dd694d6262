// The cells of a card file, written so that a spreadsheet in any locale leaves their meaning alone.
// docs/revising.md gives the grammar.
#ifndef NSNT_CORE_EXPORT_CARD_CELLS_H_
#define NSNT_CORE_EXPORT_CARD_CELLS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/export/card_sheet.h"
#include "core/read/labels.h"

namespace nsnt {

// The level of the line that gives the file's version. Every earlier version is read.
inline constexpr char kCardFormat[] = "nsnt card 1";

// What the file's points measure, and what the stored points are multiplied by to give them.
std::string CardUnit(const Model& model);
double CardSign(const Model& model);

std::string NumberCell(double number);
std::string NameCell(const std::string& name);
std::string LabelsCell(const std::vector<std::string>& labels, const std::vector<int>& chosen);
std::string LevelCell(const SheetLine& line, const Schema& schema);

// What the rows on one side of a split that is not oblique have in its column.
std::string SideCell(const Split& split, bool right, const Schema& schema);

// Reads those cells back. An error does not name the line.
struct CellReader {
  std::optional<char> decimal_mark;  // Of the file, where that is known.

  // Either mark is a decimal one. Where the number `may_be_large`, 1,234 needs `decimal_mark`.
  absl::StatusOr<double> Number(std::string_view text, bool may_be_large) const;

  // A number or date of `feature`, after any word such as "from".
  absl::StatusOr<double> Value(std::string_view text, const Feature& feature) const;

  // Fills in `split`, which has its feature, and says whether `text` is its right side. Both sides
  // of a split give the same one.
  absl::StatusOr<bool> Side(std::string_view text, const Feature& feature, const LabelIndex& labels,
                            Split& split) const;
};

// The indexes of the labels in braces, or of the one label that is all of `text`.
absl::StatusOr<std::vector<int>> ReadLabelsCell(std::string_view text, const LabelIndex& labels,
                                                const std::string& what);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_CARD_CELLS_H_
