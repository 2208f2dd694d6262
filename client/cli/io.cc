#include "client/cli/io.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/text.h"
#include "core/base/status_macros.h"

namespace nsnt::cli {
namespace {

constexpr size_t kPieceBytes = 256 << 10;
constexpr char kWipeLine[] = "\r\x1b[K";

// UNKNOWN whatever the cause, so that a missing file never gets a missing model's exit code.
absl::Status Failure(const std::string& action) {
  return absl::UnknownError("cannot " + action + ": " + std::strerror(errno));
}

bool WriteAll(FILE* file, std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
}

struct Input {
  std::string name;
  std::shared_ptr<FILE> file;

  static absl::StatusOr<Input> Open(const std::string& path) {
    if (path == "-") return Input{"standard input", {stdin, [](FILE*) {}}};
    FILE* file = std::fopen(path.c_str(), "rb");
    if (file == nullptr) return Failure("read " + path);
    return Input{path, {file, [](FILE* open) { std::fclose(open); }}};
  }

  // The size of a regular file; otherwise 0.
  size_t Size() const {
    struct stat facts{};
    return fstat(fileno(file.get()), &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : 0;
  }

  // Waits a moment for input, and says whether Read would return at once.
  bool Ready() const {
    pollfd wanted = {.fd = fileno(file.get()), .events = POLLIN};
    return poll(&wanted, 1, /*timeout=*/100) != 0;
  }

  // Empty at the end. Unlike fread, it does not hold back the rows of a slow pipe.
  absl::StatusOr<std::string> Read() const {
    std::string bytes(kPieceBytes, '\0');
    const ssize_t count = TEMP_FAILURE_RETRY(read(fileno(file.get()), bytes.data(), bytes.size()));
    if (count < 0) return Failure("read " + name);
    bytes.resize(count);
    return bytes;
  }
};

// A table's bytes, inflated if they are gzipped. gzread would do both, but it waits for a full
// buffer, which would hold back the answers to a slow pipe.
class TableInput {
 public:
  explicit TableInput(Input input) : input_(std::move(input)) {}
  TableInput(const TableInput&) = delete;
  TableInput& operator=(const TableInput&) = delete;
  ~TableInput() { inflateEnd(&zlib_); }

  bool Ready() const { return zlib_.avail_in > 0 || input_.Ready(); }

  // Empty at the end.
  absl::StatusOr<std::string> Read() {
    constexpr int kGzipWindow = MAX_WBITS + 16;
    std::string text;
    while (text.empty()) {
      if (zlib_.avail_in == 0) {
        NSNT_ASSIGN_OR_RETURN(bytes_, input_.Read());
        if (offset_ == 0) gzipped_ = bytes_.starts_with('\x1f');
        if (offset_ == 0 && gzipped_) result_ = inflateInit2(&zlib_, kGzipWindow);
        offset_ += bytes_.size();
        if (!gzipped_ || (bytes_.empty() && result_ == Z_STREAM_END)) return std::move(bytes_);
        zlib_.next_in = reinterpret_cast<Bytef*>(bytes_.data());
        zlib_.avail_in = bytes_.size();
      }
      if (result_ == Z_STREAM_END) inflateReset(&zlib_);  // Files may have been joined.
      text.resize(kPieceBytes);
      zlib_.next_out = reinterpret_cast<Bytef*>(text.data());
      zlib_.avail_out = text.size();
      result_ = inflate(&zlib_, Z_SYNC_FLUSH);
      if (result_ != Z_OK && result_ != Z_STREAM_END) {
        return absl::InvalidArgumentError(input_.name +
                                          " is a gzip file that is damaged or cut short");
      }
      text.resize(text.size() - zlib_.avail_out);
    }
    return text;
  }

  // How far into the file it is.
  double Offset() const { return static_cast<double>(offset_); }

 private:
  Input input_;
  std::string bytes_;  // The last that were read.
  size_t offset_ = 0;
  bool gzipped_ = false;
  z_stream zlib_{};
  int result_ = Z_OK;
};

}  // namespace

absl::StatusOr<TableSource> OpenCsv(const std::string& path,
                                    std::function<void(double)> on_progress) {
  NSNT_ASSIGN_OR_RETURN(const Input input, Input::Open(path));
  return [input, table = std::make_shared<TableInput>(input), size = input.Size(),
          on_progress = std::move(on_progress),
          done = size_t{0}]() mutable -> absl::StatusOr<std::optional<v1::Table>> {
    v1::Table piece;
    if (!table->Ready()) return piece;
    NSNT_ASSIGN_OR_RETURN(*piece.mutable_csv(), table->Read());
    done += piece.csv().size();
    if (done == 0) {
      return absl::InvalidArgumentError(input.name + " is empty; a table needs a header and rows");
    }
    if (piece.csv().empty()) return std::nullopt;
    if (on_progress && size > 0) on_progress(table->Offset() / static_cast<double>(size));
    return piece;
  };
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  NSNT_ASSIGN_OR_RETURN(const Input input, Input::Open(path));
  std::string bytes;
  while (true) {
    NSNT_ASSIGN_OR_RETURN(const std::string piece, input.Read());
    if (piece.empty()) return bytes;
    bytes += piece;
  }
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  if (path == "-") return Print(bytes);
  FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return Failure("write " + path);
  absl::Status status = WriteAll(file, bytes) ? absl::OkStatus() : Failure("write " + path);
  if (std::fclose(file) != 0) status.Update(Failure("write " + path));
  return status;
}

bool PrintsToTerminal() { return isatty(STDOUT_FILENO) != 0; }

absl::Status Print(std::string_view bytes) {
  return WriteAll(stdout, bytes) ? absl::OkStatus() : Failure("write to standard output");
}

void Tell(std::string_view label, std::string_view message) {
  const std::string wipe = isatty(STDERR_FILENO) != 0 ? kWipeLine : "";
  WriteAll(stderr, wipe + "nsnt: " + std::string(label) + ": " + Printable(message) + "\n");
}

ProgressBar::ProgressBar() : visible_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Wipe() const {
  if (visible_) WriteAll(stderr, kWipeLine);
}

void ProgressBar::Show(std::string_view stage, double fraction) const {
  if (!visible_) return;
  constexpr int kWidth = 24;
  const double done = std::clamp(fraction, 0.0, 1.0);
  const std::string bar(static_cast<int>(done * kWidth), '#');
  std::fprintf(stderr, "\r[%-*s] %3.0f%% %.44s\x1b[K", kWidth, bar.c_str(), 100 * done,
               Printable(stage).c_str());
}

}  // namespace nsnt::cli
