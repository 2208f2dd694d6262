#include "core/read/header.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/data/text.h"

namespace nsnt {

std::string Twin::Describe() const {
  return absl::StrCat("column ", QuoteText(name), " appears twice, as columns ", first + 1, " and ",
                      second + 1);
}

Header::Header(std::vector<std::string_view> names) : names_(std::move(names)) {
  for (std::string_view& name : names_) name = Trim(name);
}

void Header::Sort() {
  if (!sorted_.empty()) return;
  sorted_.reserve(size());
  for (size_t column = 0; column < size(); ++column) {
    if (!names_[column].empty()) sorted_.emplace_back(names_[column], column);
  }
  std::ranges::sort(sorted_);
}

absl::Status Header::CheckDistinct() {
  const std::vector<Twin> twins = Twins();
  if (twins.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(twins[0].Describe() + " (rename one)");
}

std::vector<Twin> Header::Twins() {
  Sort();
  std::vector<Twin> twins;
  for (size_t first = 0, next = 1; next < sorted_.size(); ++next) {
    if (sorted_[next].first != sorted_[first].first) {
      first = next;
    } else {
      twins.push_back(
          {std::string(sorted_[next].first), sorted_[first].second, sorted_[next].second});
    }
  }
  return twins;
}

std::optional<size_t> Header::Find(std::string_view name) {
  Sort();
  const auto exact = std::ranges::lower_bound(sorted_, std::pair(name, size_t{0}));
  if (exact != sorted_.end() && exact->first == name) return exact->second;
  if (folded_.empty()) {
    for (const auto& [text, column] : sorted_) {
      const auto [entry, added] = folded_.try_emplace(FoldText(text), column);
      if (!added && entry->second && names_[*entry->second] != text) entry->second.reset();
    }
  }
  const auto found = folded_.find(FoldText(name));
  return found == folded_.end() ? std::nullopt : found->second;
}

absl::StatusOr<size_t> Header::Require(std::string_view name) {
  if (const std::optional<size_t> column = Find(name)) return *column;
  // The command's CSV has an apostrophe before a name that a spreadsheet would run.
  if (name.find_first_of("=+-@") == 0) {
    if (const std::optional<size_t> column = Find("'" + std::string(name))) return *column;
  }
  constexpr size_t kListed = 12;
  std::string list = names_.empty() ? "none" : "";
  for (size_t column = 0; column < std::min(size(), kListed); ++column) {
    absl::StrAppend(&list, column > 0 ? ", " : "", QuoteText(names_[column]));
  }
  if (size() > kListed) absl::StrAppend(&list, " and ", size() - kListed, " more");
  return absl::InvalidArgumentError(
      absl::StrCat("there is no column ", QuoteText(name), "; the columns are ", list));
}

}  // namespace nsnt
