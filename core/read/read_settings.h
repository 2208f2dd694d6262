#ifndef NSNT_CORE_READ_READ_SETTINGS_H_
#define NSNT_CORE_READ_READ_SETTINGS_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/read/header.h"
#include "core/read/notation.h"

namespace nsnt {

// As a delimiter, it stands for any run of spaces and tabs.
inline constexpr char kAnyWhitespace = '\v';

// The cells that stand for a missing value: the empty one, the caller's codes and the default
// words in any letter case.
class MissingValues {
 public:
  MissingValues() = default;
  // An empty text among the `codes` does away with the default words.
  explicit MissingValues(const std::vector<std::string>& codes);

  void Add(std::string_view code);

  // `text` is trimmed.
  bool Has(std::string_view text) const;
  bool HasCode(std::string_view text) const;
  bool Has(double number) const;
  bool HasNumbers() const { return !numbers_.empty(); }

  // Sorted, and none is empty.
  const std::vector<std::string>& codes() const { return codes_; }

 private:
  bool default_words_ = true;
  std::vector<std::string> codes_;
  std::vector<double> numbers_;
};

// Whether `text` is how some program writes a gap. Such a mark could also be a label, so it is a
// gap only among numbers or dates.
bool IsGapMark(std::string_view text);

// v1::ReadOptions, checked.
struct ReadSettings {
  std::optional<char> delimiter;
  std::string encoding;
  bool no_header = false;
  bool exact_labels = false;
  MissingValues missing;
  std::vector<std::pair<std::string, std::string>> missing_in;  // A column and a code.
  Notation notation;

  // What is missing in each column of `header`. A column in `missing_in` must be there.
  absl::StatusOr<std::vector<MissingValues>> MissingByColumn(Header& header) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_READ_SETTINGS_H_
