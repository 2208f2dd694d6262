#include "core/model/rule_patterns.h"

#include <algorithm>
#include <set>

namespace nsnt {
namespace {

std::vector<RulePatterns::Test> TestsOnPath(const Tree& tree, const Path& path) {
  std::vector<RulePatterns::Test> tests;
  for (const PathStep& step : path) {
    const Split& split = tree.splits[step.split];
    std::set<int> features;
    for (const Term& term : split.terms) features.insert(term.feature);
    if (split.kind != Split::Kind::kOblique) features = {split.feature};
    auto test = std::ranges::find_if(tests, [&](const RulePatterns::Test& earlier) {
      return std::ranges::equal(earlier.features, features);
    });
    if (test == tests.end()) {
      if (tests.size() < RulePatterns::kMostTests) tests.emplace_back();
      test = tests.end() - 1;
      features.insert(test->features.begin(), test->features.end());
      test->features.assign(features.begin(), features.end());
    }
    test->steps.push_back(step);
  }
  return tests;
}

}  // namespace

RulePatterns::RulePatterns(const Tree& tree) : tree_(tree) {
  for (const Path& path : tree.Paths()) tests_.push_back(TestsOnPath(tree, path));
}

std::vector<Pattern> RulePatterns::Of(const Table& table, RowSpan rows) const {
  const size_t count = rows.size();
  std::vector<uint8_t> rights(tree_.splits.size() * count);  // All ones for the right side.
  for (uint8_t* right = rights.data(); const Split& split : tree_.splits) {
    for (const RowIndex row : rows) *right++ = split.GoesRight(table.Row(row)) ? 0xFF : 0;
  }
  std::vector<Pattern> patterns(tests_.size() * count);
  for (int rule = 0; rule < std::ssize(tests_); ++rule) {
    Pattern* const own = patterns.data() + rule * count;
    std::fill_n(own, count, PatternCount(rule) - 1);
    for (size_t test = 0; test < tests_[rule].size(); ++test) {
      for (const PathStep& step : tests_[rule][test].steps) {
        const uint8_t* const right = rights.data() + step.split * count;
        const uint8_t wanted = step.right ? 0xFF : 0;
        for (size_t i = 0; i < count; ++i) own[i] &= ~((right[i] ^ wanted) & (1U << test));
      }
    }
  }
  return patterns;
}

std::vector<std::vector<double>> RulePatterns::SharesFromSupports(
    const std::vector<double>& supports) const {
  std::vector<double> under(tree_.splits.size());
  const auto rows_at = [&](NodeId node) {
    return IsLeaf(node) ? supports[LeafIndex(node)] : under[node];
  };
  for (int split = tree_.SplitCount() - 1; split >= 0; --split) {
    under[split] = rows_at(tree_.children[split].left) + rows_at(tree_.children[split].right);
  }
  std::vector<std::vector<double>> all;
  for (const std::vector<Test>& tests : tests_) {
    std::vector<double>& shares = all.emplace_back(1, 1.0);
    for (const Test& test : tests) {
      double passing = 1;
      for (const auto [split, right] : test.steps) {
        const Children children = tree_.children[split];
        passing *=
            under[split] > 0 ? rows_at(right ? children.right : children.left) / under[split] : 0.5;
      }
      for (size_t pattern = 0, count = shares.size(); pattern < count; ++pattern) {
        shares.push_back(shares[pattern] * passing);
        shares[pattern] *= 1 - passing;
      }
    }
  }
  return all;
}

}  // namespace nsnt
