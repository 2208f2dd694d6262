#ifndef NSNT_SERVER_DECISIONS_SEARCH_H_
#define NSNT_SERVER_DECISIONS_SEARCH_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/job.h"
#include "server/decisions/log_files.h"

namespace nsnt::server {

struct DecisionQuery {
  std::string name;
  int version = 0;  // 0 for any.
  std::string id;   // Empty for any.
  std::optional<absl::Time> since;
  std::optional<absl::Time> until;  // Not itself included.
};

// Reads the records that match a query, the oldest first. It holds a block of each of one day's
// files, however large they are. A record that is in a file and in its copy is given once.
class DecisionSearch {
 public:
  DecisionSearch(std::filesystem::path folder, const DecisionQuery& query);
  ~DecisionSearch();

  // The next record, without its line end; unset after the last.
  absl::StatusOr<std::optional<std::string>> Next(const Job& job);

 private:
  class Cursor;

  // False after the last day.
  absl::StatusOr<bool> OpenNextDay(const Job& job);
  absl::Status Advance(Cursor& cursor, const Job& job) const;

  const std::filesystem::path folder_;
  const std::string model_mark_;
  const std::string rarest_mark_;
  const std::string since_;
  const std::string until_;
  LogDays days_;
  std::optional<std::filesystem::file_time_type> listed_;  // The folder's time, as of `days_`.
  std::string day_;                                        // That of `cursors_`.
  std::vector<Cursor> cursors_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_DECISIONS_SEARCH_H_
