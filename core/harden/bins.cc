#include "core/harden/bins.h"

#include <algorithm>
#include <iterator>

#include "core/tree/bins.h"

namespace nsnt::hardening {
namespace {

constexpr size_t kMostRanges = 256;

}  // namespace

CuttableFeature::CuttableFeature(const TaughtRows& taught, int feature)
    : feature_(feature), categorical_(taught.schema.features[feature].IsCategorical()) {
  const std::vector<double>& cells = taught.table.columns[feature];
  if (!categorical_) thresholds_ = BinEdges(cells, AllRows(taught.sources.size()), kMostRanges);
  missing_bin_ =
      1 + (categorical_ ? taught.schema.features[feature].categories.size() : thresholds_.size());
  bins_.reserve(cells.size());
  for (const double cell : cells) {
    if (IsMissing(cell)) {
      bins_.push_back(missing_bin_);
    } else if (categorical_) {
      bins_.push_back(cell == kUnseenCategory ? missing_bin_ - 1 : static_cast<Bin>(cell));
    } else {
      bins_.push_back(std::ranges::upper_bound(thresholds_, cell) - thresholds_.begin());
    }
  }
}

Split CuttableFeature::SplitBetween(std::span<const Bin> order, size_t left_count,
                                    bool heavier_right) const {
  const std::span<const Bin> left = order.first(left_count);
  const std::span<const Bin> right = order.subspan(left_count);
  const auto only_gaps = [&](std::span<const Bin> side) {
    return side.size() == 1 && side.front() == missing_bin_;
  };
  if (only_gaps(left) || only_gaps(right)) {
    return {.kind = Split::Kind::kMissing, .feature = feature_};
  }

  std::vector<bool> goes_right(missing_bin_ + 1, heavier_right);
  for (const Bin bin : left) goes_right[bin] = false;
  for (const Bin bin : right) goes_right[bin] = true;
  Split split = {.feature = feature_, .missing_right = goes_right.back()};
  if (categorical_) {
    split.kind = Split::Kind::kCategory;
    split.unseen_right = goes_right[missing_bin_ - 1];
    split.right_categories.assign(goes_right.begin(), goes_right.end() - 2);
  } else {
    split.threshold = thresholds_[(left.back() + right.front() - 1) / 2];
  }
  return split;
}

}  // namespace nsnt::hardening
