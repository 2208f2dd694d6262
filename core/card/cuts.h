// The places where a rule may cut a column.
#ifndef NSNT_CORE_CARD_CUTS_H_
#define NSNT_CORE_CARD_CUTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/card/draft.h"

namespace nsnt::card_fit {

// A column's bins, pooled into the slots that a cut may separate.
class CutColumn {
 public:
  // The columns of `draft` that a rule may cut: never one with a trend, which a cut could reverse.
  static std::vector<CutColumn> AllOf(const Draft& draft);

  size_t Index() const { return column_->feature; }
  uint32_t SlotOf(size_t row) const { return slots_[column_->bins[row]]; }
  uint32_t SlotCount() const { return slot_count_; }
  // Slots that have an order ascend, and the last then holds the gaps.
  bool IsOrdered() const { return column_->form != Column::Form::kLabels; }
  // Of all the rows, in the slots from `first` up to `end`, of a number.
  double Share(uint32_t first, uint32_t end) const { return shares_[end] - shares_[first]; }
  // Those of the threshold after `slot`.
  double Digits(uint32_t slot) const;

  // The split that sends the slots `left` one way and the slots `right` the other. Any other slot
  // joins the `heavier_right` side. Ordered slots are cut just after `threshold_slot`.
  Split Between(std::span<const uint32_t> left, std::span<const uint32_t> right,
                uint32_t threshold_slot, bool heavier_right) const;

 private:
  CutColumn(const Column& column, const Shape& shape);

  const Column* column_;
  std::vector<uint32_t> slots_;  // For each bin.
  uint32_t slot_count_ = 0;
  std::vector<double> shares_;  // Before each slot, and then in all.
};

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_CUTS_H_
