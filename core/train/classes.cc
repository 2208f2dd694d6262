#include "core/train/classes.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "core/base/advice.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/data/text.h"
#include "core/model/positive_class.h"

namespace nsnt {
namespace {

// The class that the options name, or the true one of booleans. Otherwise it is the later, which
// then serves only for what does not depend on the choice.
absl::StatusOr<int> PositiveClassOf(const v1::TrainOptions& options, const Schema& schema) {
  if (options.positive_class().empty()) return TrueClass(schema).value_or(1);
  return FindTargetClass(schema, options.positive_class(), Option("options.positive_class"));
}

std::vector<double> ClassShares(const Dataset& data, RowSpan rows) {
  std::vector<double> shares(data.schema.classes.size());
  for (const RowIndex row : rows)
    shares[static_cast<size_t>(data.target[row])] += data.weights[row];
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace

absl::StatusOr<std::vector<double>> ApplyClassWeights(const v1::TrainOptions& options,
                                                      Dataset& data) {
  if (!data.schema.IsClassification()) return std::vector<double>();
  std::vector<double> factors(data.schema.classes.size(), 1);
  std::vector<bool> named(factors.size());
  for (const auto& [label, weight] : options.class_weights()) {
    NSNT_ASSIGN_OR_RETURN(const int index,
                          FindTargetClass(data.schema, label, Option("options.class_weights")));
    if (named[index]) {
      return InvalidArgument(Option("options.class_weights"), " names ",
                             QuoteText(data.schema.classes[index]), " in two spellings");
    }
    named[index] = true;
    factors[index] = weight;
  }
  for (size_t row = 0; row < data.RowCount(); ++row) {
    data.weights[row] *= factors[static_cast<size_t>(data.target[row])];
  }
  return factors;
}

absl::Status PutOutcomeLast(const v1::TrainOptions& options, Dataset& data) {
  if (data.treated.empty() || data.schema.ClassCount() != 2) return absl::OkStatus();
  NSNT_ASSIGN_OR_RETURN(const int positive, PositiveClassOf(options, data.schema));
  if (positive == 1) return absl::OkStatus();
  std::ranges::reverse(data.schema.classes);
  for (double& target : data.target) target = 1 - target;
  return absl::OkStatus();
}

absl::StatusOr<DecisionRule> ChooseDecisionRule(const v1::TrainOptions& options,
                                                const Dataset& data, RowSpan rows) {
  constexpr int kDigits = 6;
  const Schema& schema = data.schema;
  if (schema.ClassCount() > 2 && (options.has_threshold() || !options.positive_class().empty())) {
    return InvalidArgument(
        Option(options.has_threshold() ? "options.threshold" : "options.positive_class"),
        " needs two classes, but ", QuoteText(schema.target), " has ", schema.ClassCount());
  }
  DecisionRule rule;
  NSNT_ASSIGN_OR_RETURN(rule.positive_class, PositiveClassOf(options, schema));
  if (options.has_threshold()) rule.threshold = options.threshold();
  if (!options.balanced()) return rule;

  const std::vector<double> shares = ClassShares(data, rows);
  if (shares.size() == 2) {
    rule.threshold = RoundToDigits(shares[rule.positive_class], kDigits);
    return rule;
  }
  for (const double share : shares) {
    rule.class_factors.push_back(share > 0 ? RoundToDigits(1 / share, kDigits) : 0);
  }
  return rule;
}

absl::Status CheckPositiveClassIsKnown(const Model& model, bool teacher_of_probabilities) {
  const v1::TrainOptions& options = model.options;
  const auto require = [&](const Advice& use) {
    return RequirePositiveClass(model, use, Option("options.positive_class"));
  };
  if (options.has_threshold()) return require(Option("options.threshold"));
  if (!options.monotone().empty()) return require(Option("options.monotone"));
  if (teacher_of_probabilities)
    return require({"a ", Option("options.teacher"), " of probabilities"});
  if (!model.schema.treatment.empty()) return require("the sign of an effect");
  return absl::OkStatus();
}

}  // namespace nsnt
