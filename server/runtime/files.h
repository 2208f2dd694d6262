// Reading files, and writing them so that a crash leaves the old content or the new. What is
// created is closed to all but its owner and group.
#ifndef NSNT_SERVER_RUNTIME_FILES_H_
#define NSNT_SERVER_RUNTIME_FILES_H_

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"

namespace nsnt::server {

// Owns a file descriptor.
class Descriptor {
 public:
  static absl::StatusOr<Descriptor> Open(const std::filesystem::path& path, int flags);
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int Number() const { return number_; }

 private:
  int number_;
};

// Says that `action`, such as "write", failed on `path`.
absl::Status FileError(const char* action, const std::filesystem::path& path, int error = errno);

// False, with errno set, if only some of `bytes` could be written.
bool WriteAll(const Descriptor& file, std::string_view bytes);

// These return NOT_FOUND if the path does not exist.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);
absl::StatusOr<std::vector<std::string>> ListFolder(const std::filesystem::path& folder);

// Waits for the exclusive lock on `path`, unless `job` is cancelled. The lock lasts as long as the
// result or the process.
absl::StatusOr<Descriptor> LockFile(const std::filesystem::path& path, const Job& job);

// Takes every permission from users who are neither the owner nor in the group.
absl::Status CloseToOthers(const std::filesystem::path& path);

// These return once the change is on disk. A failed WriteFile leaves no file.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes);
absl::Status MoveFile(const std::filesystem::path& from, const std::filesystem::path& to);
absl::Status RemoveFile(const std::filesystem::path& path);
absl::Status MakeFolders(const std::filesystem::path& folder);
absl::Status SyncParent(const std::filesystem::path& path);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_FILES_H_
