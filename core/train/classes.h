// The options that concern classes, applied to a table.
#ifndef NSNT_CORE_TRAIN_CLASSES_H_
#define NSNT_CORE_TRAIN_CLASSES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/data/table.h"
#include "core/model/model.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// Multiplies each row's weight by that of its class, and returns each class's weight.
absl::StatusOr<std::vector<double>> ApplyClassWeights(const v1::TrainOptions& options,
                                                      Dataset& data);

// The rule for a model that is fitted on `rows` of `data`, class weights included.
absl::StatusOr<DecisionRule> ChooseDecisionRule(const v1::TrainOptions& options,
                                                const Dataset& data, RowSpan rows);

// An effect is on the second of two classes. For a trial, this puts the positive class there.
absl::Status PutOutcomeLast(const v1::TrainOptions& options, Dataset& data);

// INVALID_ARGUMENT if training `model`, which has its options and decision rule, depends on a
// positive class that is not known.
absl::Status CheckPositiveClassIsKnown(const Model& model, bool teacher_of_probabilities);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_CLASSES_H_
