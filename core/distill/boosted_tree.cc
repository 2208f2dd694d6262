#include "core/distill/boosted_tree.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/distill/boosted_tree.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace nsnt::HWY_NAMESPACE {

// BoostedTree::Step::GoesRight for every row and step.
void TakeSteps(const BoostedTree& tree, const ByteBlock* columns, uint8_t* leaves) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<uint8_t, 64> tag;
  const hn::RebindToSigned<decltype(tag)> signed_tag;
  uint8_t new_leaf = 0;
  for (const BoostedTree::Step step : tree.steps) {
    const uint8_t* bins = columns[step.column].rows.data();
    const auto from = hn::Set(tag, step.leaf);
    const auto to = hn::Set(tag, ++new_leaf);
    // Bins are moved into the signed range, which processors compare in one instruction.
    const auto shift = hn::Set(tag, static_cast<uint8_t>(step.missing_right + 128));
    const auto ranked = [&](auto bin)
                            HWY_ATTR { return hn::BitCast(signed_tag, hn::Sub(bin, shift)); };
    const auto first_right = ranked(hn::Set(tag, step.first_right_bin));
#pragma GCC unroll 8
    for (size_t row = 0; row < kByteBlockRows; row += hn::Lanes(tag)) {
      const auto leaf = hn::Load(tag, leaves + row);
      const auto goes_left =
          hn::RebindMask(tag, hn::Lt(ranked(hn::Load(tag, bins + row)), first_right));
      hn::Store(hn::IfThenElse(hn::AndNot(goes_left, hn::Eq(leaf, from)), to, leaf), tag,
                leaves + row);
    }
  }
}

}  // namespace nsnt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nsnt {

HWY_EXPORT(TakeSteps);

ByteBlock BoostedTree::Leaves(const ByteBlock* columns) const {
  ByteBlock leaves{};
  HWY_DYNAMIC_DISPATCH(TakeSteps)(*this, columns, leaves.rows.data());
  return leaves;
}

}  // namespace nsnt
#endif
