#include "server/runtime/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace nsnt::server {
namespace {

namespace fs = std::filesystem;

absl::Status WriteAndSync(const fs::path& path, std::string_view bytes) {
  NSNT_ASSIGN_OR_RETURN(const Descriptor file,
                        Descriptor::Open(path, O_WRONLY | O_CREAT | O_TRUNC));
  if (!WriteAll(file, bytes)) return FileError("write", path);
  return fsync(file.Number()) == 0 ? absl::OkStatus() : FileError("sync", path);
}

}  // namespace

// absl::ErrnoToStatus is not used: its PERMISSION_DENIED and INVALID_ARGUMENT blame the caller.
absl::Status FileError(const char* action, const fs::path& path, int error) {
  const std::string message = absl::StrCat("cannot ", action, " ", path.string(), ": ",
                                           std::generic_category().message(error));
  if (error == ENOENT) return absl::NotFoundError(message);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
    return absl::ResourceExhaustedError(message);
  }
  return absl::InternalError(message);
}

absl::Status SyncParent(const fs::path& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  NSNT_ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(folder, O_RDONLY | O_DIRECTORY));
  return fsync(file.Number()) == 0 ? absl::OkStatus() : FileError("sync", folder);
}

bool WriteAll(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.Number(), bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

absl::StatusOr<Descriptor> Descriptor::Open(const fs::path& path, int flags) {
  const int number = open(path.c_str(), flags | O_CLOEXEC, 0660);
  if (number < 0) return FileError("open", path);
  return Descriptor(number);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  NSNT_ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(path, O_RDONLY));
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (const ssize_t count = read(file.Number(), block.data(), block.size())) {
    if (count < 0) return FileError("read", path);
    bytes.append(block.data(), count);
  }
  return bytes;
}

absl::StatusOr<std::vector<std::string>> ListFolder(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return FileError("list", folder, error.value());
  return names;
}

absl::StatusOr<Descriptor> LockFile(const fs::path& path, const Job& job) {
  NSNT_ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(path, O_RDWR | O_CREAT));
  while (flock(file.Number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return FileError("lock", path);
    NSNT_RETURN_IF_ERROR(job.Check());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return file;
}

absl::Status WriteFile(const fs::path& path, std::string_view bytes) {
  absl::Status status = WriteAndSync(path, bytes);
  if (!status.ok()) unlink(path.c_str());
  return status;
}

absl::Status MoveFile(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) return FileError("write", to);
  return SyncParent(to);
}

absl::Status RemoveFile(const fs::path& path) {
  if (unlink(path.c_str()) != 0) return FileError("remove", path);
  return SyncParent(path);
}

absl::Status CloseToOthers(const fs::path& path) {
  struct stat state = {};
  // A link leads to someone else's file, and a sticky folder is meant for everyone.
  if (lstat(path.c_str(), &state) != 0 || S_ISLNK(state.st_mode) ||
      (state.st_mode & S_ISVTX) != 0 || (state.st_mode & S_IRWXO) == 0 ||
      chmod(path.c_str(), state.st_mode & ALLPERMS & ~S_IRWXO) == 0) {
    return absl::OkStatus();
  }
  return FileError("keep other users from", path);
}

absl::Status MakeFolders(const fs::path& folder) {
  std::error_code ignored;
  if (folder.empty() || fs::is_directory(folder, ignored)) return absl::OkStatus();
  NSNT_RETURN_IF_ERROR(MakeFolders(folder.parent_path()));
  if (mkdir(folder.c_str(), 0770) != 0 && errno != EEXIST) return FileError("create", folder);
  return SyncParent(folder);
}

}  // namespace nsnt::server
