#ifndef NSNT_CORE_READ_RAW_COLUMN_H_
#define NSNT_CORE_READ_RAW_COLUMN_H_

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/advice.h"
#include "core/read/labels.h"
#include "core/read/read_settings.h"
#include "core/read/screening.h"
#include "core/read/sink.h"
#include "core/read/table_limits.h"

namespace nsnt {

// What the columns of one training table share.
struct ColumnContext {
  const ReadSettings& settings;
  const TableLimits& limits;
  Origin origin;
  Notation notation;
  std::string target;           // Its column's name.
  std::vector<int64_t> places;  // Of each row.
  std::vector<Advice> notices;
  std::vector<Advice> warnings;
};

// A training column whose type is not known until all of it has been seen. Plain numbers are held
// as doubles, and every other text once, so its size is that of the finished column.
class RawColumn {
 public:
  // `type` is the one that the caller demands, if any. `context` must outlive the column.
  RawColumn(std::string name, std::optional<FeatureType> type, MissingValues missing,
            ColumnContext& context)
      : name_(std::move(name)), demanded_(type), missing_(std::move(missing)), context_(&context) {}

  const std::string& name() const { return name_; }
  bool IsDemanded() const { return demanded_.has_value(); }
  void Demand(FeatureType type) { demanded_ = type; }
  const std::vector<std::string>& MissingCodes() const { return missing_.codes(); }
  bool IsMissingAt(size_t row) const;
  int64_t PresentRows() const { return counts_[kNumber] + counts_[kDate] + counts_[kWord]; }

  // The context's `places` has the cell's row already.
  absl::Status Add(const Cell& cell);

  // Adds all of `numbers` if they are plain and finite, and otherwise none.
  bool TryAddNumbers(std::span<const double> numbers);

  // Whether it holds more texts than a column of labels may have. The owner must then Convert or
  // Discard it.
  bool IsFull() const { return std::ssize(texts_) > context_->limits.max_categories; }

  // Whether nearly every row has a word of its own, or most have a reference such as 50145 or
  // Q/1159.
  bool HoldsTextIdentifiers() const;

  // Whether it has dates, all in forms that could also be labels.
  bool HasOnlyShortDates() const;

  // How its numbers are padded with zeros, if some are and all are digits alone.
  std::optional<Padding> ZeroPadding() const;

  // If it is a column of numbers or dates, makes the marks of gaps in it missing.
  void BlankGapMarks();

  // Frees the cells and ignores later ones.
  void Discard();
  bool IsDiscarded() const { return discarded_; }

  void KeepRows(const std::vector<bool>& keep);

  // The type that is demanded, or that the cells suggest.
  FeatureType Type() const;

  // How many cells can be read in each way only, if the column is of `type`.
  std::array<int64_t, 2> Proofs(FeatureType type) const;

  // Reads the texts held as numbers or dates, in the context's notation.
  absl::Status Convert();

  // Ends the column. These return its cells, and note in the context what the user should know.
  absl::StatusOr<std::vector<double>> TakeQuantities();
  // With each row's `target`, spellings that it tells apart are not merged.
  absl::StatusOr<std::vector<double>> TakeCodes(int most_labels, std::vector<std::string>& labels,
                                                std::span<const double> target = {});

 private:
  enum Kind : uint8_t { kNumber, kDate, kWord };
  struct Text {
    Spelling spelling;
    Kind kind = kWord;
    Readings readings;
    bool checked = false;  // By Doubt.
  };

  void AddText(std::string_view text);
  void AddSpelled(std::string_view text, double plain);
  void CountCode(std::string_view code);
  bool HoldsMixedReferences() const;
  bool IsBoolean() const;
  size_t CountDistinctNumbers(size_t enough) const;
  std::optional<Advice> Doubt(const Text& text, double value);
  absl::Status CheckPercentages() const;
  std::string Place(size_t row) const {
    return context_->origin.Name(context_->places[row], name_);
  }
  void NoteNotation(const Text& text);
  void NoteCodes() const;
  void NoteLabels(const Vocabulary& vocabulary) const;
  absl::Status Unreadable(size_t row, const Text& text, FeatureType type) const;
  absl::Status TooManyLabels(int most) const;
  Advice AsCategorical() const { return Option("options.categorical", name_); }
  std::string Subject() const { return "column " + QuoteText(name_); }

  std::string name_;
  std::optional<FeatureType> demanded_;
  MissingValues missing_;
  ColumnContext* context_;
  bool discarded_ = false;

  std::vector<double> cells_;  // Numbers, missing values, and boxed indices into `texts_`.
  std::deque<Text> texts_;     // A deque, as `indices_` views its strings.
  absl::flat_hash_map<std::string_view, uint32_t> indices_;
  std::optional<FeatureType> converted_;
  size_t converted_rows_ = 0;

  std::array<int64_t, 3> counts_ = {};                          // Of rows, by kind.
  std::array<std::array<int64_t, 2>, 2> proofs_ = {};           // For numbers and dates, by way.
  std::optional<std::pair<int64_t, std::string>> first_point_;  // A plain number's place and text.

  // Examples for the notes.
  std::string missing_word_;
  std::string missing_code_;
  int64_t coded_rows_ = 0;
  std::string gap_mark_;
  int64_t marked_rows_ = 0;
  std::string leading_zero_;
  std::string percentage_;
  std::string doubtful_;  // A cell whose notation was inferred.
  std::string short_year_;
  std::string_view unit_;  // The sign, such as $, that its numbers have.
  double largest_with_unit_ = 0;
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_RAW_COLUMN_H_
