#ifndef NSNT_CORE_MODEL_MODEL_H_
#define NSNT_CORE_MODEL_MODEL_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/decimal.h"
#include "core/data/schema.h"
#include "core/model/outcome_intervals.h"
#include "core/model/predictor.h"
#include "core/objective/trend.h"
#include "nsnt/v1/explanation.pb.h"
#include "nsnt/v1/model.pb.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// How probabilities become a class.
struct DecisionRule {
  // Of two classes: `positive_class` is predicted where its probability is `threshold` or more.
  int positive_class = 1;
  double threshold = 0.5;
  // Of more: the first class whose probability times its factor is highest. Empty means all 1.
  std::vector<double> class_factors;

  int Decide(std::span<const double> probabilities) const {
    if (probabilities.size() == 2) {
      return probabilities[positive_class] >= threshold ? positive_class : 1 - positive_class;
    }
    const auto merit = [&](size_t label) {
      return probabilities[label] * (class_factors.empty() ? 1 : class_factors[label]);
    };
    size_t best = 0;
    for (size_t label = 1; label < probabilities.size(); ++label) {
      if (merit(label) > merit(best)) best = label;
    }
    return static_cast<int>(best);
  }
};

// What a model was loaded from, where that is a file of an earlier format version.
struct OlderFile {
  uint32_t format_version = 0;
  std::string content;
};

// A trained model. It is shared as a std::shared_ptr<const Model>, so any thread may use it.
struct Model {
  Schema schema;
  Predictor predictor;
  DecisionRule decision;
  Trends trends;  // What the predictor guarantees.
  // For each feature, the code under which it is given as a reason, or empty for its own name.
  // Empty where no feature has a code.
  std::vector<std::string> reason_codes;
  v1::Policy policy;  // Its scale is also the predictor's. ApplyPolicy sets both.
  OutcomeIntervals intervals;
  std::vector<v1::LeafEvidence> evidence;  // One for each leaf.
  // Only for a scorecard; one from before file format 3 lacks them.
  std::optional<v1::CardStatistics> card_statistics;
  v1::TrainOptions options;  // As given, with the kind filled in.
  v1::TrainingReport report;
  std::vector<v1::Revision> revisions;  // Since training, the oldest first.
  std::optional<OlderFile> older_file;  // Only EncodeModel reads it.
};

// The name under which `feature` is given as a reason.
inline const std::string& ReasonCodeOf(const Model& model, int feature) {
  const bool coded = !model.reason_codes.empty() && !model.reason_codes[feature].empty();
  return coded ? model.reason_codes[feature] : model.schema.features[feature].name;
}

// The name of the reason that a gap or a special code is, under `code`.
inline std::string ReasonApartName(const std::string& code, double cell) {
  return code + (IsMissing(cell) ? " missing" : " = " + FormatNumber(cell));
}

// The id of the rule of `leaf`.
inline std::string RuleId(int leaf) { return absl::StrCat("R", leaf + 1); }

// The leaf of an id that RuleId gave.
inline int LeafOf(const std::string& rule_id) { return std::stoi(rule_id.substr(1)) - 1; }

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_MODEL_H_
