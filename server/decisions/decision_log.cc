#include "server/decisions/decision_log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <random>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "server/decisions/log_files.h"
#include "server/decisions/record.h"
#include "server/runtime/log.h"

namespace nsnt::server {
namespace {

namespace fs = std::filesystem;

std::string DayOf(absl::Time time) { return RecordTime(time).substr(0, kDayLength); }

// A letter comes first, so that no reader takes an id for a number.
std::string RandomIdPrefix() {
  std::random_device device;
  return absl::StrCat("d", absl::Hex(device(), absl::kZeroPad8),
                      absl::Hex(device(), absl::kZeroPad8), "-");
}

bool TryLock(const Descriptor& file) { return flock(file.Number(), LOCK_EX | LOCK_NB) == 0; }

// No reply was sent for a line that was not finished, so nothing is lost with it.
absl::Status CutUnfinishedLine(const Descriptor& file, const fs::path& path) {
  const off_t size = lseek(file.Number(), 0, SEEK_END);
  off_t end = size;
  std::array<char, 4096> block;
  for (size_t line_end = std::string_view::npos; end > 0 && line_end == std::string_view::npos;) {
    const off_t count = std::min<off_t>(end, block.size());
    if (pread(file.Number(), block.data(), count, end - count) != count) {
      return FileError("read", path);
    }
    line_end = std::string_view(block.data(), count).rfind('\n');
    end -= count - static_cast<off_t>(line_end + 1);
  }
  if (end == size || ftruncate(file.Number(), end) == 0) return absl::OkStatus();
  return FileError("repair", path);
}

void LogFault(const absl::Status& status) {
  if (status.ok()) return;
  Log(Level::kError, "decision_log_fault", {{"message", std::string(status.message())}});
}

}  // namespace

bool DecisionLog::File::IsAtPath() const {
  struct stat held = {};
  struct stat named = {};
  return fstat(descriptor.Number(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

DecisionLog::DecisionLog(fs::path folder, int days)
    : folder_(std::move(folder)), days_(days), id_prefix_(RandomIdPrefix()) {}

absl::StatusOr<std::unique_ptr<DecisionLog>> DecisionLog::Open(const fs::path& folder, int days) {
  std::unique_ptr<DecisionLog> log(new DecisionLog(folder, days));
  absl::Status status = MakeFolders(folder);
  if (status.ok()) status = log->OpenLocked(DayOf(absl::Now()));
  if (!status.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat(status.message(), " (give --decisions a writable folder)"));
  }
  LogFault(log->Tidy());
  log->keeper_ = std::jthread([self = log.get()](const auto& stop) { self->KeepUp(stop); });
  return log;
}

std::string DecisionLog::NewId() { return absl::StrCat(id_prefix_, ++ids_given_); }

absl::Status DecisionLog::Append(std::string lines) {
  constexpr size_t kBytesInOneTurn = 256 << 10;  // So that a batch does not hold single rows up.
  for (size_t start = 0, end = 0; start < lines.size(); start = end) {
    if (start > 0) std::this_thread::yield();
    end = lines.find('\n', std::min(start + kBytesInOneTurn, lines.size() - 1)) + 1;
    NSNT_RETURN_IF_ERROR(AppendAtOnce(std::span(lines).subspan(start, end - start)));
  }
  return absl::OkStatus();
}

absl::Status DecisionLog::AppendAtOnce(std::span<char> bytes) {
  const std::string_view lines(bytes.data(), bytes.size());
  const std::lock_guard lock(mutex_);
  // Taken under the lock, so that each file is in order of time.
  const std::string time = RecordTime(absl::Now());
  for (size_t start = 0; start < lines.size(); start = lines.find('\n', start) + 1) {
    time.copy(&bytes[start + kTimeOffset], kTimeLength);
  }
  const absl::Status status = WriteLocked(time.substr(0, kDayLength), lines);
  if (status.ok()) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("no answer is given, as it cannot be logged: ", status.message()));
}

absl::Status DecisionLog::Health() const {
  const int error = failure_;
  if (error == 0) return absl::OkStatus();
  return absl::UnavailableError("the server cannot write its decision log: " +
                                std::generic_category().message(error));
}

absl::Status DecisionLog::OpenLocked(const std::string& day) {
  file_.reset();
  for (int number = 1;; ++number) {
    fs::path path = LogPath(folder_, day, number);
    // Log rotation may leave a file in this place that only root can write.
    if (access(path.c_str(), F_OK) == 0 &&
        (access(path.c_str(), W_OK) != 0 || !IsOwnLogFile(path))) {
      continue;
    }
    NSNT_ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(path, O_RDWR | O_CREAT | O_APPEND));
    if (!TryLock(file)) {
      if (errno == EWOULDBLOCK) continue;
      return FileError("lock", path);
    }
    CloseToOthers(path).IgnoreError();  // Tidy reports it.
    NSNT_RETURN_IF_ERROR(CutUnfinishedLine(file, path));
    NSNT_RETURN_IF_ERROR(SyncParent(path));
    file_ = std::make_shared<File>(File{day, std::move(path), std::move(file)});
    return absl::OkStatus();
  }
}

absl::Status DecisionLog::WriteLocked(const std::string& day, std::string_view lines) {
  absl::Status status = TryWriteLocked(day, lines);
  const int error = status.ok() ? 0 : std::max(errno, 1);
  if (failure_.exchange(error) == 0) LogFault(status);
  if (!status.ok()) failed_bytes_ = lines.size();
  const bool unfinished = !status.ok() || !lines.ends_with('\n');
  if (unfinished && file_ && !CutUnfinishedLine(file_->descriptor, file_->path).ok()) file_.reset();
  return status;
}

absl::Status DecisionLog::TryWriteLocked(const std::string& day, std::string_view lines) {
  // Checked at every write, since a file that was renamed may be compressed and deleted at once.
  if (!file_ || file_->day != day || !file_->IsAtPath()) NSNT_RETURN_IF_ERROR(OpenLocked(day));
  if (unsynced_.empty() || unsynced_.back() != file_) unsynced_.push_back(file_);
  return WriteAll(file_->descriptor, lines) ? absl::OkStatus() : FileError("write", file_->path);
}

// No calls come to a server that is not ready, so it finds out by itself when it can write again.
// The blanks end no line, and are cut off at once.
void DecisionLog::Probe() {
  const std::lock_guard lock(mutex_);
  if (failure_ == 0 && file_ && file_->IsAtPath()) return;
  WriteLocked(DayOf(absl::Now()), std::string(failure_ == 0 ? 0 : failed_bytes_, ' '))
      .IgnoreError();
}

absl::Status DecisionLog::Sync() {
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<const File>> files = std::exchange(unsynced_, {});
  lock.unlock();
  absl::Status status;
  for (const auto& file : files) {
    if (fdatasync(file->descriptor.Number()) != 0) status = FileError("sync", file->path);
  }
  return status;
}

// Deletes old files, and repairs those whose replica has gone.
absl::Status DecisionLog::Tidy() const {
  NSNT_ASSIGN_OR_RETURN(const LogDays days, ListLogFiles(folder_));
  const std::string first_kept = days_ == 0 ? "" : DayOf(absl::Now() - absl::Hours(24) * days_);
  absl::Status status;
  for (const auto& [day, paths] : days) {
    for (const fs::path& path : paths) {
      if (!IsOwnLogFile(path)) continue;
      if (day < first_kept) {
        const absl::Status removed = RemoveFile(path);
        if (!absl::IsNotFound(removed)) status.Update(removed);
        continue;
      }
      status.Update(CloseToOthers(path));
      if (path.extension() != ".jsonl") continue;
      if (const auto file = Descriptor::Open(path, O_RDWR); file.ok() && TryLock(*file)) {
        status.Update(CutUnfinishedLine(*file, path));
      }
    }
  }
  return status;
}

void DecisionLog::KeepUp(const std::stop_token& stop) {
  constexpr int kSecondsBetweenTidying = 3600;
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any wake;
  for (int64_t second = 1;; ++second) {
    const bool last =
        wake.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); });
    LogFault(Sync());
    if (last) return;
    Probe();
    if (second % kSecondsBetweenTidying == 0) LogFault(Tidy());
  }
}

}  // namespace nsnt::server
