#ifndef NSNT_CORE_DATA_READ_READ_SETTINGS_H_
#define NSNT_CORE_DATA_READ_READ_SETTINGS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/read/notation.h"

namespace nsnt {

// The cells that stand for a missing value.
class MissingValues {
 public:
  // The default list, in any letter case.
  MissingValues() = default;
  explicit MissingValues(std::vector<std::string> texts);

  // `text` is trimmed.
  bool Has(std::string_view text) const;
  bool Has(double number) const;
  bool HasNumbers() const { return !numbers_.empty(); }
  bool IsDefault() const { return texts_.empty(); }

 private:
  std::vector<std::string> texts_;
  std::vector<double> numbers_;
};

// v1::ReadOptions, checked.
struct ReadSettings {
  std::optional<char> delimiter;
  std::string encoding;
  bool no_header = false;
  bool exact_labels = false;
  MissingValues missing;
  Notation notation;
};

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_READ_READ_SETTINGS_H_
