#include "core/train/prepare.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/advice.h"
#include "core/base/decimal.h"
#include "core/base/printable.h"
#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/data/describe.h"
#include "core/data/folds.h"

namespace nsnt {
namespace {

constexpr double kDefaultHoldout = 0.1;
constexpr size_t kFewestRowsForHoldout = 100;
constexpr double kMostDefaultHeldOutRows = 50'000;
// Keeps the holdout's draws apart from those that the kinds of training make from the same seed.
constexpr uint64_t kHoldoutStream = 0x686f6c64;

// Within these, sums of weighted squares neither overflow nor vanish.
constexpr double kLargestTarget = 1e100;
constexpr double kLeastWeight = 1e-30;

absl::Status CheckMagnitude(const std::string& subject, const std::vector<double>& values) {
  const auto [least, greatest] = std::ranges::minmax(values);
  if (std::max(-least, greatest) > kLargestTarget) {
    return InvalidArgument(subject, " reaches beyond ", FormatNumber(kLargestTarget),
                           "; give it in larger units");
  }
  if (least != greatest && greatest - least < 1 / kLargestTarget) {
    return InvalidArgument(subject, " varies by less than ", FormatNumber(1 / kLargestTarget),
                           "; give it in smaller units");
  }
  return absl::OkStatus();
}

absl::Status CheckTarget(const TrainingTable& table) {
  const Dataset& data = table.data;
  const std::string subject = "the target " + QuoteText(data.schema.target);
  if (!data.treated.empty() && data.schema.ClassCount() > 2) {
    return InvalidArgument(
        subject, " has more than two classes, but an effect needs a number or a yes or no");
  }
  NSNT_RETURN_IF_ERROR(CheckMagnitude(subject, data.target));
  if (table.teacher.name.empty()) return absl::OkStatus();
  return CheckMagnitude("the teacher " + QuoteText(table.teacher.name), table.teacher.values);
}

// Scales by a power of two, which changes no ratio.
void NormalizeWeights(std::vector<double>& weights) {
  const int largest = std::ilogb(std::ranges::max(weights));
  double total = 0;
  for (const double weight : weights) total += std::ldexp(weight, -largest);
  const int exponent = largest + std::ilogb(total / static_cast<double>(weights.size()));
  for (double& weight : weights) weight = std::max(kLeastWeight, std::ldexp(weight, -exponent));
}

double HoldoutShare(const v1::TrainOptions& options, TrainingTable& table) {
  if (options.has_holdout()) return options.holdout();
  if (table.data.RowCount() > table.training_rows) return 0;
  if (table.training_rows < kFewestRowsForHoldout) {
    table.notices.emplace_back("no rows were held out, as there are fewer than ",
                               kFewestRowsForHoldout, "; pass ", Option("options.holdout"),
                               " to hold some out");
    return 0;
  }
  return std::min(kDefaultHoldout,
                  kMostDefaultHeldOutRows / static_cast<double>(table.training_rows));
}

}  // namespace

absl::StatusOr<Partition> Prepare(const v1::TrainOptions& options, TrainingTable& table,
                                  const Job& job) {
  Dataset& data = table.data;
  if (table.training_rows == 0) return absl::InvalidArgumentError("the table has no rows");
  NSNT_RETURN_IF_ERROR(CheckTarget(table));
  NormalizeWeights(data.weights);

  const RowList rows = AllRows(data.RowCount());
  const RowSpan validation = RowSpan(rows).subspan(table.training_rows);
  Fold fold = SetAside(data, RowSpan(rows).first(table.training_rows), HoldoutShare(options, table),
                       Random(options.seed()).Fork(kHoldoutStream));
  if (!fold.check.empty()) DescribeFeatures(data, fold.fit, job);
  return Partition{.training = std::move(fold.fit),
                   .validation = {validation.begin(), validation.end()},
                   .held_out = std::move(fold.check)};
}

}  // namespace nsnt
