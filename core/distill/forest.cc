#include "core/distill/forest.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/base/status_macros.h"
#include "core/distill/random_tree.h"
#include "core/tree/growth.h"

namespace nsnt {
namespace {

// These bound a tree's memory: its leaves, and its leaves times the classes.
constexpr size_t kMostLeaves = 4096;
constexpr size_t kMostNumbers = 128 * 1024;
// On a wide table more tries cost much and gain little.
constexpr int kMostTries = 40;

}  // namespace

absl::StatusOr<Forest> Forest::Grow(const Dataset& data, RowSpan rows, int trees,
                                    double feature_share, Random random, const Job& job) {
  const size_t width = std::max<size_t>(1, data.schema.classes.size());
  const GrowthLimits limits{.max_leaves =
                                static_cast<int>(std::min(kMostLeaves, kMostNumbers / width))};
  const int tries =
      std::min(kMostTries, static_cast<int>(std::ceil(feature_share * data.schema.FeatureCount())));
  Forest forest;
  forest.members_.resize(trees);
  job.ParallelFor(trees, [&](size_t index) {
    auto& [tree, means] = forest.members_[index];
    tree = GrowRandomTree(data, rows, limits, tries, random.Fork(index), job).value_or(Tree());
    means = ScoreMatrix(tree.leaves.size(), width);
    for (size_t leaf = 0; leaf < tree.leaves.size(); ++leaf) {
      const std::vector<Formula> scores = std::move(tree.leaves[leaf].scores);
      std::ranges::transform(scores, means.Row(leaf).begin(), &Formula::intercept);
    }
  });
  NSNT_RETURN_IF_ERROR(job.Check());  // The only way for a tree to fail.
  return forest;
}

// All rows go down a tree together, which is several times faster than one at a time.
ScoreMatrix Forest::Outputs(const Table& table, RowSpan rows) const {
  const Table chosen = table.Select(rows);
  ScoreMatrix outputs(rows.size(), members_.front().means.width);
  const double share = 1 / static_cast<double>(members_.size());
  for (const auto& [tree, means] : members_) {
    RowList order = AllRows(rows.size());
    std::vector<std::pair<NodeId, std::span<RowIndex>>> pending = {{tree.Root(), order}};
    while (!pending.empty()) {
      const auto [node, members] = pending.back();
      pending.pop_back();
      if (members.empty()) continue;
      if (IsLeaf(node)) {
        const std::span<const double> mean = means.Row(LeafIndex(node));
        for (const RowIndex row : members) {
          for (size_t i = 0; i < mean.size(); ++i) outputs.Row(row)[i] += share * mean[i];
        }
        continue;
      }
      const size_t left = PartitionRows(tree.splits[node], chosen, members);
      pending.emplace_back(tree.children[node].right, members.subspan(left));
      pending.emplace_back(tree.children[node].left, members.first(left));
    }
  }
  return outputs;
}

}  // namespace nsnt
