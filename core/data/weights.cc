#include "core/data/weights.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace nsnt {

void NormalizeWeights(Dataset& data) {
  constexpr double kLeastWeight = 1e-30;  // Sums of weighted squares must not vanish.
  std::vector<double>& weights = data.weights;
  const int largest = std::ilogb(std::ranges::max(weights));
  double total = 0;
  for (const double weight : weights) total += std::ldexp(weight, -largest);
  const int exponent = largest + std::ilogb(total / static_cast<double>(weights.size()));
  for (double& weight : weights) weight = std::max(kLeastWeight, std::ldexp(weight, -exponent));
  data.weight_unit = std::ldexp(1.0, exponent);
}

}  // namespace nsnt
