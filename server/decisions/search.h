#ifndef NSNT_SERVER_DECISIONS_SEARCH_H_
#define NSNT_SERVER_DECISIONS_SEARCH_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/job.h"
#include "server/decisions/decision_log.h"

namespace nsnt::server {

struct DecisionQuery {
  std::string name;
  int version = 0;  // 0 for any.
  std::string id;   // Empty for any.
  std::optional<absl::Time> since;
  std::optional<absl::Time> until;  // Not itself included.
};

// Reads the records that match a query, the oldest first. It holds a block of each of one day's
// files, however large they are.
class DecisionSearch {
 public:
  DecisionSearch(DecisionLog::Days days, const DecisionQuery& query);
  ~DecisionSearch();

  // The next record, without its line end; unset after the last.
  absl::StatusOr<std::optional<std::string>> Next(const Job& job);

 private:
  class Cursor;

  absl::Status OpenNextDay(const Job& job);
  absl::Status Advance(Cursor& cursor, const Job& job) const;

  DecisionLog::Days days_;
  const std::string model_mark_;
  const std::string rarest_mark_;
  const std::string since_;
  const std::string until_;
  std::vector<Cursor> cursors_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_DECISIONS_SEARCH_H_
