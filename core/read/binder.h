#ifndef NSNT_CORE_READ_BINDER_H_
#define NSNT_CORE_READ_BINDER_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/batch.h"
#include "core/data/table.h"
#include "core/read/labels.h"
#include "core/read/read_settings.h"
#include "core/read/sink.h"
#include "core/read/table_limits.h"

namespace nsnt {

// v1::RowOptions documents the first five fields.
struct BindOptions {
  bool strict = false;
  bool skip_bad_rows = false;
  std::vector<std::string> keep;
  bool strict_inputs = false;  // It needs `record_places`.
  bool allow_out_of_range = false;
  bool record_places = false;  // A row that does not fit the header gets 0.
  bool last_kept_is_id = false;
  const LabelIndexes* labels = nullptr;  // Those of the features, where the caller keeps them.
  std::vector<std::string> may_lack;  // Features that are all missing where the table lacks them.
};

// As v1::RowNote, but `row` counts within its BoundRows.
struct BindNote {
  size_t row = 0;
  std::string column;
  Advice message;
};

struct BoundRows {
  Table table;
  std::vector<std::vector<std::string>> kept;
  std::vector<BindNote> warnings;
  std::vector<BindNote> errors;
  std::vector<UnseenLabel> unseen;
  std::vector<int64_t> places;  // Of each row, if the options ask for them.
};

// Reads cells as the types of known features.
class Binder final : public TableSink {
 public:
  // All but `options` must outlive the binder.
  Binder(std::span<const Feature> features, BindOptions options, const ReadSettings& settings,
         const TableLimits& limits);

  absl::Status Bind(Header& header, const Origin& origin) override;
  absl::Status AddRow(std::span<const Cell> cells, int64_t place) override;
  absl::Status AddColumns(std::span<const PackedColumn> columns, size_t rows,
                          int64_t first_place) override;
  absl::Status AddBadRow(std::span<const Cell> cells, int64_t place,
                         const Advice& message) override;

  // The rows since the last call. Unless this is the `last`, there are none while a cell such as
  // 01/02/2024 waits for a later one to show how it is meant.
  absl::StatusOr<BoundRows> Take(bool last);

  // Before any row, gives it a table's memory to put the next rows in.
  void Reuse(Table spare);

  const BindOptions& options() const { return options_; }
  const Origin& origin() const { return origin_; }

 private:
  struct Spot {
    size_t row;
    size_t feature;
    int64_t place;
  };
  struct Waiting {
    Spot spot;
    std::string text;
    Readings readings;
  };

  // Whether `header` has the features and the kept columns, exactly so named, at `columns`.
  bool HasOnly(const Header& header, std::span<const size_t> columns) const;
  absl::Status FindColumns(Header& header);
  absl::Status FindMissingCodes(Header& header);
  const MissingValues& MissingOf(size_t feature) const {
    return missing_.empty() ? settings_.missing : missing_[feature];
  }
  void FailUnusual();
  bool MayHold(size_t bytes);
  absl::Status Grow(size_t rows);
  void KeepCell(size_t kept, const Cell& cell);
  void Keep(std::span<const Cell> cells);
  void ReadCodes(const PackedColumn& input, size_t feature, int64_t first_place);
  double Read(const Cell& cell, const Spot& spot);
  double ReadLabel(std::string_view text, const Spot& spot);
  double ReadQuantity(std::string_view text, const Spot& spot);
  double Choose(std::string_view text, const Readings& readings, const Spot& spot);
  double LargestAllowed(size_t feature) const;
  double InRange(double value, const Spot& spot);
  void Settle(FeatureType type, std::optional<Way> way);
  void StopWaiting(size_t patience);
  BindNote NoteAt(const Spot& spot, const Advice& message) const;
  double Fail(const Spot& spot, const Advice& message);
  absl::Status Verdict() const;

  std::span<const Feature> features_;
  BindOptions options_;
  const ReadSettings& settings_;
  const TableLimits& limits_;
  Origin origin_;
  Notation notation_;
  std::vector<size_t> columns_;         // In the input: of each feature, then of each kept column.
  std::vector<Twin> twins_;             // Of features.
  std::vector<MissingValues> missing_;  // For each feature; empty where all are as in `settings_`.
  const std::optional<LabelIndexes> own_labels_;  // Where the options give none.
  const LabelIndexes& labels_;
  std::array<std::vector<Waiting>, 2> waiting_;  // Numbers, then dates.
  std::vector<std::string_view> units_;  // The first sign, such as $, of each feature in a file.
  BoundRows bound_;
  size_t rows_ = 0;
  size_t failures_ = 0;
  int64_t kept_bytes_ = 0;
  absl::Status out_of_room_;
  bool has_rounded_id_ = false;
  int64_t first_place_ = 0;   // Of the first row of all.
  std::vector<bool> failed_;  // For each row up to the last bad one.
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_BINDER_H_
