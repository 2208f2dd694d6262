// The command's files and standard streams. Every failed read or write is an error.
#ifndef NSNT_CLIENT_CLI_IO_H_
#define NSNT_CLIENT_CLI_IO_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "nsnt/client.h"

namespace nsnt::cli {

// The pieces of a CSV file, or of standard input for the path "-", each as soon as it can be read.
// It may be compressed with gzip.
// `on_progress`, if given, is told the share of a regular file that has been read.
absl::StatusOr<TableSource> OpenCsv(const std::string& path,
                                    std::function<void(double)> on_progress = nullptr);

// The whole of a file, or of standard input for "-".
absl::StatusOr<std::string> ReadFile(const std::string& path);

// Replaces the contents of a file, or prints for "-".
absl::Status WriteFile(const std::string& path, std::string_view bytes);

bool PrintsToTerminal();

// Writes to standard output, and flushes.
absl::Status Print(std::string_view bytes);

// Writes the line "nsnt: LABEL: MESSAGE" to standard error, with control characters made harmless.
void Tell(std::string_view label, std::string_view message);

// One line on standard error that redraws itself, and is wiped at the end. It shows on a terminal
// only.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Wipe(); }

  void Show(std::string_view stage, double fraction) const;
  void Wipe() const;

 private:
  bool visible_;
};

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_IO_H_
