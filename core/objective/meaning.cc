#include "core/objective/meaning.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "absl/strings/str_cat.h"
#include "core/base/decimal.h"

namespace nsnt {

SignedScore ScoreOfClass(const Objective& objective, int label) {
  if (objective.link != Link::kLogistic) return {.score = label};
  return {.sign = label == 0 ? -1.0 : 1.0};
}

double LogOddsAgainstRest(std::span<const double> logits, size_t label) {
  double top = -std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < logits.size(); ++i) top = i == label ? top : std::max(top, logits[i]);
  double rest = 0;
  for (size_t i = 0; i < logits.size(); ++i) rest += i == label ? 0 : std::exp(logits[i] - top);
  return logits[label] - top - std::log(rest);
}

bool HasOneDirection(const Objective& objective) {
  return objective.link == Link::kShares ? objective.classes == 2 : objective.ScoreCount() == 1;
}

double LossSpread(const Objective& objective, double prediction, double exposure) {
  if (objective.link != Link::kLog) return 1;
  if (exposure == 0) return 0;
  return std::sqrt(exposure) * std::pow(prediction / exposure, objective.power / 2);
}

LinkWords WordsOf(const Objective& objective) {
  switch (objective.link) {
    case Link::kIdentity:
      if (objective.task == Task::kEffect) return {"effect", "effect"};
      return {"value", "prediction"};
    case Link::kLog:
      return {"log", "score"};
    case Link::kShares:
      return {"probability", "P"};
    case Link::kLogistic:
      return {"log_odds", "score"};
    case Link::kSoftmax:
      return {"logit", "score"};
  }
  std::abort();
}

std::string LinkText(const Objective& objective, const std::string& exposure,
                     const std::string& positive_class) {
  switch (objective.link) {
    case Link::kIdentity:
    case Link::kShares:
      return "";
    case Link::kLog:
      return absl::StrCat("prediction = ", exposure, exposure.empty() ? "" : " * ", "exp(score)");
    case Link::kLogistic:
      return absl::StrCat("P(", positive_class, ") = 1 / (1 + exp(-score))");
    case Link::kSoftmax:
      return "P = softmax(score)";
  }
  std::abort();
}

std::string NumberTargetText(const std::string& target, const std::string& exposure, double power) {
  if (power == 0) return target;
  const std::string loss = power == 1   ? "Poisson loss"
                           : power == 2 ? "gamma loss"
                                        : "Tweedie loss of power " + FormatNumber(power);
  return absl::StrCat(target, exposure.empty() ? "" : " for each row's " + exposure, ", by the ",
                      loss);
}

}  // namespace nsnt
