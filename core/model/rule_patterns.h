#ifndef NSNT_CORE_MODEL_RULE_PATTERNS_H_
#define NSNT_CORE_MODEL_RULE_PATTERNS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/data/table.h"
#include "core/tree/tree.h"

namespace nsnt {

// Bit k is set where a row passes a rule's k-th test.
using Pattern = uint8_t;

// Says, for every rule of a tree, which of its tests a row passes. The tree must outlive it.
class RulePatterns {
 public:
  // A rule has a pattern for each subset of its tests, so its last test takes any further columns.
  static constexpr size_t kMostTests = 8;

  // All that a rule asks of one feature; or of several, in a sum or in that last test.
  struct Test {
    std::vector<int> features;  // Ascending.
    Path steps;
  };

  explicit RulePatterns(const Tree& tree);

  // In the order that the rule's path first meets them.
  const std::vector<Test>& TestsOf(int rule) const { return tests_[rule]; }
  int PatternCount(int rule) const { return 1 << tests_[rule].size(); }

  // For each rule in turn, the pattern of each of `rows`.
  std::vector<Pattern> Of(const Table& table, RowSpan rows) const;

  // The share of rows with each pattern, for each rule, if its tests were independent and each
  // split divided the rows as it divides `supports`, which has an entry for each rule.
  std::vector<std::vector<double>> SharesFromSupports(const std::vector<double>& supports) const;

 private:
  const Tree& tree_;
  std::vector<std::vector<Test>> tests_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_RULE_PATTERNS_H_
