// Labels of categories and classes, which one table may spell in several ways.
#ifndef NSNT_CORE_READ_LABELS_H_
#define NSNT_CORE_READ_LABELS_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/call_once.h"
#include "absl/container/flat_hash_map.h"
#include "core/data/schema.h"

namespace nsnt {

// Reads true, t, yes, y and 1, and their opposites, in any letter case.
std::optional<bool> ParseBoolean(std::string_view text);

// Whether `texts` are all words for true and false, and not codes that resemble some. A single
// letter or digit needs its opposite or its full word among them: Y, N, 0 and T are four codes.
bool AreBooleans(std::span<const std::string_view> texts);

// Whether true and false may stand for 1 and 0 in a numeric feature: it held only those in
// training, or it belongs to an imported tree and its range is unknown.
bool TakesBooleans(const Feature& feature);

// The label that a number stands for.
std::string NumberLabel(double number);

struct Spelling {
  std::string text;
  int64_t rows = 0;
  // Of the target over those rows, where it is known: the mean, and the squared distances from it.
  double mean = 0;
  double squares = 0;
};

struct Vocabulary {
  std::vector<std::string> labels;  // Sorted; by value where all are numbers.
  std::vector<int> codes;           // For each spelling, the index of its label.
  std::string merged;               // An example of two spellings made one; may be empty.
  std::string parted;               // An example of two that the target kept apart; may be empty.
};

// Gives spellings that differ only in case, spacing, Unicode form, a trailing ".0" or the word for
// a boolean one label: the commonest of them. Spellings whose rows plainly differ in their target
// mean different things, and stay apart. With `exact`, only equal texts share a label.
Vocabulary MergeSpellings(std::span<const Spelling> spellings, bool exact);

// Finds texts among the labels of a model. It indexes them only when that is needed, so it costs
// nothing to make. Thread-safe.
class LabelIndex {
 public:
  // `labels` must outlive the index.
  explicit LabelIndex(std::span<const std::string> labels) : labels_(labels) {}

  std::optional<int> FindExact(std::string_view text) const;

  // Also finds another spelling of exactly one label.
  std::optional<int> Find(std::string_view text) const;

 private:
  void IndexSpellings() const;

  std::span<const std::string> labels_;
  mutable absl::once_flag texts_indexed_;
  mutable absl::flat_hash_map<std::string_view, int> by_text_;
  mutable absl::once_flag spellings_indexed_;
  mutable absl::flat_hash_map<std::string, std::optional<int>>
      by_key_;  // Unset where labels collide.
  mutable absl::flat_hash_map<std::string, std::optional<int>> by_number_;  // Likewise.
  mutable bool boolean_ = false;
};

// An index for each of `features`, which must outlive them.
using LabelIndexes = std::deque<LabelIndex>;
LabelIndexes IndexLabels(std::span<const Feature> features);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_LABELS_H_
