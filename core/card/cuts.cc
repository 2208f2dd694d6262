#include "core/card/cuts.h"

#include <algorithm>
#include <numeric>

#include "core/card/rule_fitter.h"

namespace nsnt::card_fit {

std::vector<CutColumn> CutColumn::AllOf(const Draft& draft) {
  const std::vector<Column>& columns = draft.rows->columns;
  std::vector<CutColumn> cuttable;
  for (size_t index = 0; index < columns.size(); ++index) {
    const Column& column = columns[index];
    const bool idle = columns.size() > CardRecipe::kMostColumns && !draft.HasCurve(index);
    if (column.plan.trend != Trend::kFree || draft.barred[index] || idle) continue;
    // The best of all the subsets of many labels would be noise.
    const bool by_groups = column.form == Column::Form::kLabels &&
                           column.ordinary_bins > draft.rows->recipe.most_cut_labels;
    const Shape& shape = draft.shapes[0][index];
    if (by_groups && (shape.ramps.empty() || IsHeavilyShrunk(draft, index))) continue;
    cuttable.push_back(CutColumn(column, by_groups ? shape : Shape()));
  }
  return cuttable;
}

// The slots are the levels of `shape`, unless it is flat.
CutColumn::CutColumn(const Column& column, const Shape& shape)
    : column_(&column), slots_(column.totals.size()) {
  std::iota(slots_.begin(), slots_.end(), 0);
  if (!shape.IsFlat()) {
    std::ranges::transform(Layout(column, shape).places, slots_.begin(), &Layout::Place::level);
  } else if (column.IsNumber()) {
    // A condition reads a code as the number that it is.
    for (size_t code = 0; code < column.plan.codes.size(); ++code) {
      slots_[column.GapBin() + 1 + code] =
          std::ranges::upper_bound(column.edges, column.plan.codes[code]) - column.edges.begin();
    }
  } else if (IsOrdered()) {
    slots_[column.RareBin()] = column.GapBin();
  }
  slot_count_ = std::ranges::max(slots_) + 1;
  shares_.resize(slot_count_ + 1);
  for (size_t bin = 0; bin < slots_.size(); ++bin)
    shares_[slots_[bin] + 1] += column.totals[bin].rows / static_cast<double>(column.bins.size());
  std::partial_sum(shares_.begin(), shares_.end(), shares_.begin());
}

double CutColumn::Digits(uint32_t slot) const {
  return slot < column_->digits.size() ? column_->digits[slot] : 0;
}

Split CutColumn::Between(std::span<const uint32_t> left, std::span<const uint32_t> right,
                         uint32_t threshold_slot, bool heavier_right) const {
  const uint32_t gap = slots_[column_->GapBin()];
  const auto only_gaps = [&](std::span<const uint32_t> side) {
    return side.size() == 1 && side[0] == gap;
  };
  if (only_gaps(left) || only_gaps(right)) {
    return {.kind = Split::Kind::kMissing, .feature = column_->feature};
  }
  std::vector<bool> goes_right(slot_count_, heavier_right);
  for (uint32_t slot = 0; slot < gap && IsOrdered(); ++slot)
    goes_right[slot] = slot > threshold_slot;
  for (const uint32_t slot : left) goes_right[slot] = false;
  for (const uint32_t slot : right) goes_right[slot] = true;
  Split split{.feature = column_->feature, .missing_right = goes_right[gap]};
  if (column_->IsNumber()) {
    split.threshold = column_->edges[threshold_slot];
    return split;
  }
  split.kind = Split::Kind::kCategory;
  split.unseen_right = goes_right[slots_[column_->RareBin()]];
  for (const uint32_t bin : column_->category_bins)
    split.right_categories.push_back(goes_right[slots_[bin]]);
  return split;
}

}  // namespace nsnt::card_fit
