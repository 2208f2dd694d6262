// The options that say something about a column, bound to a model's features.
#ifndef NSNT_CORE_TRAIN_COLUMNS_H_
#define NSNT_CORE_TRAIN_COLUMNS_H_

#include <string_view>

#include "absl/status/status.h"
#include "core/model/model.h"
#include "core/read/header.h"
#include "core/read/reader.h"

namespace nsnt {

// The names of the features, and then those of the columns that were left out.
Header HeaderOf(const TrainingTable& table);

// Adds the notice that `option` names such a column.
void NoteLeftOut(const Advice& option, std::string_view column, TrainingTable& table);

// Sets the trends and reason codes of `model`, which has its schema, options and decision rule.
// Naming a column that was left out adds a notice to `table`.
absl::Status BindColumnOptions(TrainingTable& table, Model& model);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_COLUMNS_H_
