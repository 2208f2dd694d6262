#ifndef NSNT_SERVER_DECISIONS_DECISION_LOG_H_
#define NSNT_SERVER_DECISIONS_DECISION_LOG_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "server/runtime/files.h"

namespace nsnt::server {

// The folder of records, which replicas may share: each appends to a file of its own for the day,
// on which it holds a lock. docs/audit.md says what is synced, and when. Thread-safe.
class DecisionLog {
 public:
  // Creates `folder`, and cuts off any line that a crash left unfinished. Files are deleted once
  // all of their day is more than `days` ago, or never with 0.
  static absl::StatusOr<std::unique_ptr<DecisionLog>> Open(const std::filesystem::path& folder,
                                                           int days);

  // An id that no replica has given or will give.
  std::string NewId();

  // Fills in the time of each of RecordLines's `lines`, and hands them to the operating system.
  // After an error, which is UNAVAILABLE, the log may hold some of them, each whole.
  absl::Status Append(std::string lines);

  // UNAVAILABLE from when a write fails until one succeeds, which is tried every second. The
  // message names no path.
  absl::Status Health() const;

  const std::filesystem::path& Folder() const { return folder_; }

 private:
  struct File {
    std::string day;
    std::filesystem::path path;
    Descriptor descriptor;

    // False once it has been renamed or deleted.
    bool IsAtPath() const;
  };

  DecisionLog(std::filesystem::path folder, int days);

  absl::Status AppendAtOnce(std::span<char> bytes);
  absl::Status OpenLocked(const std::string& day);
  absl::Status WriteLocked(const std::string& day, std::string_view lines);
  absl::Status TryWriteLocked(const std::string& day, std::string_view lines);
  void Probe();
  absl::Status Sync();
  absl::Status Tidy() const;
  void KeepUp(const std::stop_token& stop);

  const std::filesystem::path folder_;
  const int days_;
  const std::string id_prefix_;
  std::atomic<uint64_t> ids_given_ = 0;
  std::mutex mutex_;
  std::shared_ptr<const File> file_;
  std::vector<std::shared_ptr<const File>> unsynced_;
  size_t failed_bytes_ = 0;       // Of the last write that failed.
  std::atomic<int> failure_ = 0;  // The errno of the last write, or 0.
  std::jthread keeper_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_DECISIONS_DECISION_LOG_H_
