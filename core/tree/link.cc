#include "core/tree/link.h"

#include <algorithm>
#include <cmath>

namespace nsnt {
namespace {

// Keeps the loss finite where a leaf has seen no row of a class.
constexpr double kLeastProbability = 1e-15;

double LogSumExp(std::span<const double> scores) {
  const double top = std::ranges::max(scores);
  double sum = 0;
  for (const double score : scores) sum += std::exp(score - top);
  return top + std::log(sum);
}

}  // namespace

Link SmoothLink(int classes) {
  if (classes == 0) return Link::kIdentity;
  return classes == 2 ? Link::kLogistic : Link::kSoftmax;
}

int ScoreCount(Link link, int classes) {
  return link == Link::kIdentity || link == Link::kLogistic ? 1 : classes;
}

void ApplyLink(Link link, std::span<const double> scores, std::span<double> outputs) {
  if (link == Link::kLogistic) {
    outputs[0] = 1 / (1 + std::exp(scores[0]));
    outputs[1] = 1 / (1 + std::exp(-scores[0]));
  } else if (link == Link::kSoftmax) {
    const double total = LogSumExp(scores);
    for (size_t i = 0; i < scores.size(); ++i) outputs[i] = std::exp(scores[i] - total);
  } else {
    std::ranges::copy(scores, outputs.begin());
  }
}

double Loss(Link link, std::span<const double> scores, double target) {
  if (link == Link::kIdentity) return (scores[0] - target) * (scores[0] - target);
  if (link == Link::kLogistic) {
    const double margin = target == 1 ? scores[0] : -scores[0];
    return std::max(-margin, 0.0) + std::log1p(std::exp(-std::abs(margin)));
  }
  const double score = scores[static_cast<size_t>(target)];
  if (link == Link::kShares) return -std::log(std::max(score, kLeastProbability));
  return LogSumExp(scores) - score;
}

}  // namespace nsnt
