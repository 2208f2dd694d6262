// The changes to one name, one JSON object a line. The versions and the index stay the truth: an
// older release, a crash or a person can change them without a line, and ChangesSince finds that.
#ifndef NSNT_SERVER_STORE_HISTORY_H_
#define NSNT_SERVER_STORE_HISTORY_H_

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "nsnt/v1/audit.pb.h"
#include "server/store/versions.h"

namespace nsnt::server {

using History = std::vector<v1::HistoryEvent>;

// Gives `use` each event of the history in `folder`, if it has one, and holds one at a time. A line
// that is damaged is passed over.
absl::Status ReadHistory(const std::filesystem::path& folder,
                         const std::function<void(const v1::HistoryEvent&)>& use);

// Returns once `events` are on disk.
absl::Status AppendHistory(const std::filesystem::path& folder, const History& events);

// What a history says that the store holds.
class Replay {
 public:
  void Add(const v1::HistoryEvent& event);

  // The events that lead from here to `stored`, without a caller. Only a saved version has a time,
  // which its file gives.
  History ChangesTo(const ModelVersions& stored) const;

 private:
  std::map<int, std::string> hashes_;
  std::map<std::string, int> aliases_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_STORE_HISTORY_H_
