#include "core/tree/oblique/criterion.h"

#include <algorithm>
#include <cmath>

#include "core/tree/sort.h"

namespace nsnt {
namespace {

constexpr size_t kFirstOutput = kWeight + 1;
// Sums that are this close, relative to their size, may differ by rounding alone.
constexpr double kRoundingNoise = 0x1p-44;

void Add(const ObliqueCriterion::Member& member, double share, std::vector<double>& sums) {
  sums[kWeight] += share * member.weight;
  sums[kFirstOutput + member.output] += share * member.weight * member.value;
}

double PurityGain(const std::vector<double>& left, const std::vector<double>& total,
                  size_t outputs) {
  return outputs == 1 ? SquaredErrorDrop(left.data(), total.data(), 1)
                      : TwoingDrop(left.data(), total.data(), outputs);
}

}  // namespace

Gap ObliqueCriterion::BestGap(std::span<const double> projections) const {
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
    const double gain =
        kind == Kind::kAgreement ? std::abs(agreement) : PurityGain(left, total, outputs);
    if (gain > best.gain) best = {gain, low, high, kind == Kind::kAgreement && agreement < 0};
  }
  return best;
}

void ObliqueCriterion::Slopes(std::span<const float> sides, std::span<float> slopes) const {
  std::vector<double> left(kFirstOutput + outputs);
  std::vector<double> right(left.size());
  for (size_t i = 0; i < members.size(); ++i) {
    Add(members[i], 1 - sides[i], left);
    Add(members[i], 1 + sides[i], right);
  }

  // The response is the sum of the outputs whose mean is higher on the right. If there is only one
  // output, it always counts.
  std::vector<double> counted(outputs);
  double left_mean = 0;
  double right_mean = 0;
  for (size_t output = 0; output < outputs; ++output) {
    const double on_left = left[kFirstOutput + output] / left[kWeight];
    const double on_right = right[kFirstOutput + output] / right[kWeight];
    counted[output] = outputs == 1 || on_right > on_left ? 1 : 0;
    left_mean += counted[output] * on_left;
    right_mean += counted[output] * on_right;
  }
  // Under kPurity a row's slope is its squared error under the left mean less that under the right.
  const bool purity = kind == Kind::kPurity;
  const double middle = purity ? (left_mean + right_mean) / 2 : 0;
  const bool rising = purity ? right_mean >= left_mean : right[kFirstOutput] >= left[kFirstOutput];
  for (size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    const double slope = member.weight * (counted[member.output] * member.value - middle);
    slopes[i] = static_cast<float>(rising ? slope : -slope);
  }
}

}  // namespace nsnt
