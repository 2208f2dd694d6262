#include "core/read/teacher_column.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/advice.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/read/raw_column.h"

namespace nsnt {

absl::Status TeacherColumn::Add(double value, const Origin& origin, int64_t place) {
  const auto refuse = [&](const auto&... fault) {
    return InvalidArgument(origin.Name(place, name), ": a ", Option("options.teacher"), fault...);
  };
  if (IsMissing(value)) return refuse(" needs a prediction for every row that has a target");
  if (holds == Holds::kLabels && value == kUnseenCategory) {
    return refuse(" of labels may hold only the target's classes");
  }
  if (holds == Holds::kProbabilities && (value < 0 || value > 1)) {
    return refuse(" must hold only classes, or only probabilities from 0 to 1, but this is ",
                  FormatNumber(value));
  }
  values.push_back(value);
  return absl::OkStatus();
}

absl::StatusOr<TeacherColumn> TakeTeacher(RawColumn& column, const Schema& schema,
                                          const ColumnContext& context) {
  if (column.Type() == FeatureType::kDate && !schema.IsClassification()) {
    return InvalidArgument("column ", QuoteText(column.name()), " holds dates, but this ",
                           Option("options.teacher"), " must hold numbers");
  }
  // Numbers are read as numbers even for classes, since they may be probabilities.
  const bool as_labels = schema.IsClassification() && column.Type() != FeatureType::kNumeric;
  column.Demand(as_labels ? FeatureType::kCategorical : FeatureType::kNumeric);
  std::vector<std::string> labels;
  NSNT_ASSIGN_OR_RETURN(const std::vector<double> cells,
                        as_labels ? column.TakeCodes(context.limits.max_categories, labels)
                                  : column.TakeQuantities());
  LabelIndex classes(schema.classes);
  const auto class_of = [&](double cell) -> double {
    if (IsMissing(cell)) return kMissing;
    return classes.Find(as_labels ? labels[static_cast<size_t>(cell)] : NumberLabel(cell))
        .value_or(kUnseenCategory);
  };

  TeacherColumn teacher{.name = column.name()};
  if (schema.IsClassification()) {
    const bool probabilities =
        !as_labels && schema.ClassCount() == 2 &&
        std::ranges::any_of(cells, [&](double cell) { return class_of(cell) == kUnseenCategory; });
    teacher.holds =
        probabilities ? TeacherColumn::Holds::kProbabilities : TeacherColumn::Holds::kLabels;
  }
  teacher.values.reserve(cells.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    const double value =
        teacher.holds == TeacherColumn::Holds::kLabels ? class_of(cells[row]) : cells[row];
    NSNT_RETURN_IF_ERROR(teacher.Add(value, context.origin, context.places[row]));
  }
  return teacher;
}

}  // namespace nsnt
