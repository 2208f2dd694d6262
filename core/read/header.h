#ifndef NSNT_CORE_READ_HEADER_H_
#define NSNT_CORE_READ_HEADER_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace nsnt {

// A column with the name of an earlier one. A join leaves such pairs, with equal cells.
struct Twin {
  std::string name;
  size_t first = 0;
  size_t second = 0;

  // Says which columns they are.
  std::string Describe() const;
};

// The names of a table's columns. It views the names, which must outlive it. Not thread-safe.
class Header {
 public:
  explicit Header(std::vector<std::string_view> names);

  size_t size() const { return names_.size(); }

  // Trimmed; empty for a column without a name.
  std::string_view operator[](size_t column) const { return names_[column]; }

  // An error that names a column that appears twice.
  absl::Status CheckDistinct();

  // Each column that repeats a name, with the first of that name.
  std::vector<Twin> Twins();

  // The first column called `name`, or else the only one whose name differs from it just in
  // spelling.
  std::optional<size_t> Find(std::string_view name);

  // As Find, with an error that names the column and lists those that there are.
  absl::StatusOr<size_t> Require(std::string_view name);

 private:
  void Sort();

  std::vector<std::string_view> names_;
  // Both are filled on first use.
  std::vector<std::pair<std::string_view, size_t>> sorted_;
  absl::flat_hash_map<std::string, std::optional<size_t>> folded_;  // Unset where names collide.
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_HEADER_H_
