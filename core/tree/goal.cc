#include "core/tree/goal.h"

#include <algorithm>
#include <cmath>

#include "core/tree/sort.h"

namespace nsnt {
namespace {

constexpr size_t kFirstOutput = kWeight + 1;
// Sums that are this close, relative to their size, may differ by rounding alone.
constexpr double kRoundingNoise = 0x1p-44;

void Add(const Goal::Member& member, double share, std::vector<double>& sums) {
  sums[kWeight] += share * member.weight;
  sums[kFirstOutput + member.output] += share * member.weight * member.value;
}

}  // namespace

Gap Goal::BestGap(std::span<const double> projections) const {
  std::vector<Keyed> order(members.size());
  std::vector<double> total(kFirstOutput + outputs);
  for (uint32_t i = 0; i < members.size(); ++i) {
    if (!std::isfinite(projections[i])) return {};
    order[i] = {projections[i], i};
    Add(members[i], 1, total);
  }
  SortByKey(order);

  Gap best;
  std::vector<double> left(total.size());
  for (size_t i = 1; i + min_child_rows <= order.size(); ++i) {
    Add(members[order[i - 1].index], 1, left);
    const double low = order[i - 1].key;
    const double high = order[i].key;
    if (i < min_child_rows || high - low <= kRoundingNoise * std::abs(high)) continue;
    const double agreement = total[kFirstOutput] / 2 - left[kFirstOutput];
    const double gain = kind == Kind::kPurity ? SquaredErrorDrop(left.data(), total.data(), outputs)
                                              : std::abs(agreement);
    if (gain > best.gain) best = {gain, low, high, kind == Kind::kAgreement && agreement < 0};
  }
  return best;
}

void Goal::Slopes(std::span<const float> sides, std::span<float> slopes) const {
  std::vector<double> left(kFirstOutput + outputs);
  std::vector<double> right(left.size());
  for (size_t i = 0; i < members.size(); ++i) {
    Add(members[i], 1 - sides[i], left);
    Add(members[i], 1 + sides[i], right);
  }

  // A row's slope is its weight times offset + factor x value.
  std::vector<double> factors(outputs);
  double offset = 0;
  if (kind == Kind::kAgreement) {
    factors[0] = right[kFirstOutput] >= left[kFirstOutput] ? 1 : -1;
  } else if (left[kWeight] > 0 && right[kWeight] > 0) {
    // Its squared error under the left mean, less that under the right one.
    for (size_t output = 0; output < outputs; ++output) {
      const double left_mean = left[kFirstOutput + output] / left[kWeight];
      const double right_mean = right[kFirstOutput + output] / right[kWeight];
      factors[output] = 2 * (right_mean - left_mean);
      offset += left_mean * left_mean - right_mean * right_mean;
    }
  }
  for (size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    slopes[i] =
        static_cast<float>(member.weight * (offset + factors[member.output] * member.value));
  }
}

}  // namespace nsnt
