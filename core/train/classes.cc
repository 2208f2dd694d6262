#include "core/train/classes.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/base/advice.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/data/text.h"
#include "core/read/labels.h"
#include "core/train/options.h"

namespace nsnt {
namespace {

absl::StatusOr<int> FindClass(const Schema& schema, const std::string& label,
                              const Advice& option) {
  constexpr int kListed = 10;
  const std::vector<std::string>& classes = schema.classes;
  if (const std::optional<int> found = LabelIndex(classes).Find(label)) return *found;
  const int listed = std::min(kListed, schema.ClassCount());
  const auto quote = [](std::string* text, const std::string& name) { *text += QuoteText(name); };
  return InvalidArgument(option, " names ", QuoteText(label), ", but the classes of ",
                         QuoteText(schema.target), " are ",
                         absl::StrJoin(classes.begin(), classes.begin() + listed, ", ", quote),
                         listed < schema.ClassCount() ? " and others" : "");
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
  if (!data.schema.IsClassification()) {
    NSNT_RETURN_IF_ERROR(RefuseClassOptions(
        options,
        {"needs classes, but the target was read as a number; see ", Option("options.task")}));
    return std::vector<double>();
  }
  std::vector<double> factors(data.schema.classes.size(), 1);
  std::vector<bool> named(factors.size());
  for (const auto& [label, weight] : options.class_weights()) {
    NSNT_ASSIGN_OR_RETURN(const int index,
                          FindClass(data.schema, label, Option("options.class_weights")));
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
  if (data.treated.empty() || data.schema.ClassCount() != 2 || options.positive_class().empty()) {
    return absl::OkStatus();
  }
  NSNT_ASSIGN_OR_RETURN(const int positive, FindClass(data.schema, options.positive_class(),
                                                      Option("options.positive_class")));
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
  if (!options.positive_class().empty()) {
    NSNT_ASSIGN_OR_RETURN(rule.positive_class, FindClass(schema, options.positive_class(),
                                                         Option("options.positive_class")));
  }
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

}  // namespace nsnt
