// The places where a hardened tree may cut a feature.
#ifndef NSNT_CORE_HARDEN_BINS_H_
#define NSNT_CORE_HARDEN_BINS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/harden/taught_rows.h"
#include "core/tree/tree.h"

namespace nsnt::hardening {

using Bin = uint32_t;

// A feature's cells in numbered bins: one for each category and one for unseen ones, or ascending
// ranges of numbers with short decimals between them. The last bin holds the missing cells.
class CuttableFeature {
 public:
  CuttableFeature() = default;
  CuttableFeature(const TaughtRows& taught, int feature);

  int Index() const { return feature_; }
  bool IsCategorical() const { return categorical_; }
  Bin MissingBin() const { return missing_bin_; }
  Bin BinOf(RowIndex row) const { return bins_[row]; }

  // The split that sends the first `left_count` bins of `order` one way and the rest the other.
  // Ranges of numbers are in ascending order. Any other cell goes with the `heavier_right` side.
  Split SplitBetween(std::span<const Bin> order, size_t left_count, bool heavier_right) const;

 private:
  int feature_ = 0;
  bool categorical_ = false;
  Bin missing_bin_ = 0;
  std::vector<double> thresholds_;  // Between each range and the next.
  std::vector<Bin> bins_;           // Of each row.
};

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_BINS_H_
