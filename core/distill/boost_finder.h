#ifndef NSNT_CORE_DISTILL_BOOST_FINDER_H_
#define NSNT_CORE_DISTILL_BOOST_FINDER_H_

#include <Eigen/Core>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/distill/booster.h"
#include "core/tree/growth.h"

namespace nsnt {

// Finds the splits of one boosted tree after another, from histograms of the loss's derivatives.
// The larger of two children gets its histogram as its parent's less its sibling's.
class BoostFinder : public SplitFinder {
 public:
  // Of one row or summed over several: the slope, the curvature, the count, and padding.
  using Sums = Eigen::Array4f;

  // The arguments must outlive the finder. `derivatives` has an entry for each row, and may change
  // between trees.
  BoostFinder(std::span<const ByteColumn> bytes, const std::vector<Sums>& derivatives, double ridge)
      : bytes_(bytes), derivatives_(derivatives), ridge_(static_cast<float>(ridge)) {}

  // Begins a tree that may split on `columns`.
  void Begin(std::span<const uint32_t> columns);

  // The proposal's split is a placeholder: Divide and Finish know the real one.
  std::optional<SplitProposal> Find(RowSpan rows, size_t min_child_rows) override;
  size_t Divide(const Split& split, const Table& table, std::span<RowIndex> rows) override;

  // The tree since Begin, with `rate` times the Newton step in each leaf. No steps: no split paid.
  BoostedTree Finish(double rate);

 private:
  struct Leaf {
    std::vector<Sums> histogram;
    Sums total;
    BoostedTree::Step best;
  };

  void Count(RowSpan rows, Leaf& leaf) const;

  std::span<const ByteColumn> bytes_;
  const std::vector<Sums>& derivatives_;
  float ridge_;
  std::vector<uint32_t> columns_;
  std::vector<size_t> offsets_;  // Of each of `columns_` in a histogram, then its size.
  std::vector<Leaf> leaves_;     // Kept from tree to tree, for their memory.
  absl::flat_hash_map<const RowIndex*, uint8_t> leaf_at_;  // By where its rows begin.
  std::vector<BoostedTree::Step> steps_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_BOOST_FINDER_H_
