// The changes to one name, one JSON object a line. The versions and the index stay the truth: an
// older release, a crash or a person can change them without a line, and ChangesSince finds that.
#ifndef NSNT_SERVER_STORE_HISTORY_H_
#define NSNT_SERVER_STORE_HISTORY_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "nsnt/v1/audit.pb.h"
#include "server/store/versions.h"

namespace nsnt::server {

using History = std::vector<v1::HistoryEvent>;

// The text of the history in `folder`; empty if it has none.
absl::StatusOr<std::string> ReadHistory(const std::filesystem::path& folder);

// Passes over a line that is damaged.
History ParseHistory(const std::string& text);
std::string HistoryLines(const History& events);

// The events that lead from where `recorded` ends to `stored`, without a caller. Only a saved
// version has a time, which its file gives.
History ChangesSince(const History& recorded, const ModelVersions& stored);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_STORE_HISTORY_H_
