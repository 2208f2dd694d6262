#include "core/tree/axis_finder.h"

#include <array>
#include <limits>

#include "core/base/decimal.h"

namespace nsnt {
namespace {

// A short decimal in the gap that the node's own values leave at the cut.
double ThresholdAt(uint32_t first_right_bin, const std::vector<double>& cells,
                   const BinnedFeature& binned, RowSpan rows) {
  // The highest value on the left and the highest negated value on the right. A missing value
  // never compares higher.
  std::array<double, 2> nearest;
  nearest.fill(-std::numeric_limits<double>::infinity());
  constexpr std::array<double, 2> kSigns = {1, -1};
  for (const RowIndex row : rows) {
    const size_t side = binned.bins[row] >= first_right_bin ? 1 : 0;
    nearest[side] = std::max(nearest[side], kSigns[side] * cells[row]);
  }
  return ShortDecimalBetween(nearest[0], -nearest[1]);
}

}  // namespace

Split ToSplit(const Cut& cut, const Dataset& data, int feature, const BinnedFeature& binned,
              RowSpan rows) {
  Split split{.kind = cut.kind, .feature = feature};
  if (cut.kind == Split::Kind::kMissing) return split;
  split.missing_right = cut.missing_right.value_or(cut.heavier_right);
  if (cut.kind == Split::Kind::kAxis) {
    split.threshold = ThresholdAt(cut.first_right_bin, data.table.columns[feature], binned, rows);
    return split;
  }
  split.unseen_right = cut.heavier_right;
  split.right_categories.assign(binned.missing_bin, cut.heavier_right);
  for (const uint32_t bin : cut.left_bins) split.right_categories[bin] = false;
  for (const uint32_t bin : cut.right_bins) split.right_categories[bin] = true;
  return split;
}

}  // namespace nsnt
