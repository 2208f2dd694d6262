#ifndef NSNT_CORE_READ_FEED_H_
#define NSNT_CORE_READ_FEED_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/read/read_settings.h"
#include "core/read/row_filter.h"
#include "core/read/sink.h"
#include "core/read/table_limits.h"
#include "nsnt/v1/data.pb.h"

namespace nsnt {

class CsvReader;

// Gives the pieces of a v1::Table, in any of its forms, to a sink.
class TableFeed {
 public:
  // The names of `wanted` mark the header of a CSV file, and must outlive the feed. Bad options
  // are reported by the first Read.
  TableFeed(const v1::ReadOptions& options, const TableLimits& limits,
            std::span<const Feature> wanted, RowPolicy policy = {});
  ~TableFeed();

  const ReadSettings& settings() const { return settings_; }
  const TableLimits& limits() const { return limits_; }

  // Every call takes the same sink. After an error, it returns that error.
  absl::Status Read(const v1::Table& piece, bool last, TableSink& sink);

  // Names the lines that were found not to be data since the last call, if there were any.
  std::optional<std::string> TakeNotice() { return filter_ ? filter_->TakeNotice() : std::nullopt; }

 private:
  absl::Status ReadPiece(const v1::Table& piece, bool last, RowFilter& sink);
  absl::Status ReadRows(const v1::Table& piece, TableSink& sink);
  absl::Status ReadColumns(const v1::Table& piece, TableSink& sink);

  ReadSettings settings_;
  TableLimits limits_;
  std::span<const Feature> wanted_;
  RowPolicy policy_;
  absl::Status status_;
  std::optional<RowFilter> filter_;
  std::unique_ptr<CsvReader> csv_;
  int64_t rows_ = 0;  // Of the forms other than CSV.
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_FEED_H_
