// Which of two classes is the positive one. The order of two labels says nothing about that, so it
// is known only where the caller named it or the labels are booleans.
#ifndef NSNT_CORE_MODEL_POSITIVE_CLASS_H_
#define NSNT_CORE_MODEL_POSITIVE_CLASS_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/advice.h"
#include "core/model/model.h"

namespace nsnt {

// The class that `label` spells. INVALID_ARGUMENT blames `option`, and lists the classes.
absl::StatusOr<int> FindTargetClass(const Schema& schema, const std::string& label,
                                    const Advice& option);

// The true one of two classes such as 0 and 1, no and yes, or false and true.
std::optional<int> TrueClass(const Schema& schema);

// Whether `model` has two classes, and neither is known to be the positive one.
bool LacksPositiveClass(const Model& model);

// INVALID_ARGUMENT if so. The message says that `use` depends on the class, and ends with "name it
// with " and `remedy`.
absl::Status RequirePositiveClass(const Model& model, const Advice& use, const Advice& remedy);

// `model`, which chooses between two classes, with `label` named as the positive one. It predicts
// the same: its threshold, options and report are turned to speak of that class. A model with
// a points scale or bands refuses the other class.
absl::StatusOr<Model> WithPositiveClass(Model model, const std::string& label);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_POSITIVE_CLASS_H_
