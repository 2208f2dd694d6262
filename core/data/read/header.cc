#include "core/data/read/header.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/data/text.h"

namespace nsnt {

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
  Sort();
  const auto twin =
      std::ranges::adjacent_find(sorted_, {}, [](auto& entry) { return entry.first; });
  if (twin == sorted_.end()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("column ", QuoteText(twin->first),
                                                 " appears twice, as columns ", twin[0].second + 1,
                                                 " and ", twin[1].second + 1, " (rename one)"));
}

std::optional<size_t> Header::Find(std::string_view name) {
  Sort();
  const auto exact = std::ranges::lower_bound(sorted_, std::pair(name, size_t{0}));
  if (exact != sorted_.end() && exact->first == name) return exact->second;
  if (folded_.empty()) {
    for (const auto& [text, column] : sorted_) {
      const auto [entry, added] = folded_.try_emplace(FoldText(text), column);
      if (!added) entry->second.reset();
    }
  }
  const auto found = folded_.find(FoldText(name));
  return found == folded_.end() ? std::nullopt : found->second;
}

absl::StatusOr<size_t> Header::Require(std::string_view name) {
  if (const std::optional<size_t> column = Find(name)) return *column;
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
