// Reading files, and writing them so that a crash leaves the old content or the new.
#ifndef NSNT_SERVER_RUNTIME_FILES_H_
#define NSNT_SERVER_RUNTIME_FILES_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace nsnt::server {

// Owns a file descriptor.
class Descriptor {
 public:
  static absl::StatusOr<Descriptor> Open(const std::filesystem::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int Number() const { return number_; }

 private:
  explicit Descriptor(int number) : number_(number) {}

  int number_;
};

// These return NOT_FOUND if the path does not exist.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);
absl::StatusOr<std::vector<std::string>> ListFolder(const std::filesystem::path& folder);

// Waits for the exclusive lock on `path`, which lasts as long as the result or the process.
absl::StatusOr<Descriptor> LockFile(const std::filesystem::path& path);

// These return once the change is on disk. A failed WriteFile leaves no file.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes);
absl::Status MoveFile(const std::filesystem::path& from, const std::filesystem::path& to);
absl::Status RemoveFile(const std::filesystem::path& path);
absl::Status MakeFolders(const std::filesystem::path& folder);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_FILES_H_
