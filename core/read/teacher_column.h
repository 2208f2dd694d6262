// Reads the column that holds another model's predictions.
#ifndef NSNT_CORE_READ_TEACHER_COLUMN_H_
#define NSNT_CORE_READ_TEACHER_COLUMN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/schema.h"

namespace nsnt {

class RawColumn;
struct ColumnContext;
struct Origin;

struct TeacherColumn {
  enum class Holds : uint8_t {
    kNumbers,
    kLabels,         // Each value is the index of a class.
    kProbabilities,  // Of the positive one of two classes.
  };

  std::string name;  // Empty where there is no teacher.
  Holds holds = Holds::kNumbers;
  std::vector<double> values;  // One a row; never missing.

  // Adds a row's value, or names its place in the table and says what is wrong with it.
  absl::Status Add(double value, const Origin& origin, int64_t place);
};

// Takes the cells of `column`, for the target of `schema`. With two classes they are labels if each
// names a class, and otherwise probabilities.
absl::StatusOr<TeacherColumn> TakeTeacher(RawColumn& column, const Schema& schema,
                                          const ColumnContext& context);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_TEACHER_COLUMN_H_
