// Learning from a column of another model's predictions. No kind of training knows of it: each is
// handed the column in the target's place.
#ifndef NSNT_CORE_TRAIN_TEACHER_H_
#define NSNT_CORE_TRAIN_TEACHER_H_

#include <span>
#include <string>
#include <vector>

#include "core/data/table.h"
#include "core/model/model.h"
#include "core/read/teacher_column.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// While it lives, `data` has the teacher's predictions as its target. Probabilities make it a
// regression. `data` and `model` must outlive it.
class TeacherAsTarget {
 public:
  // `model` has its schema, options and decision rule. `row_weights` are those of `data` before the
  // `class_weights`, which now follow the teacher's classes.
  TeacherAsTarget(const TeacherColumn& teacher, const Model& model, RowSpan training,
                  std::vector<double> row_weights, std::span<const double> class_weights,
                  Dataset& data);
  TeacherAsTarget(const TeacherAsTarget&) = delete;
  TeacherAsTarget& operator=(const TeacherAsTarget&) = delete;
  ~TeacherAsTarget() { Swap(); }

  // Makes a predictor that was fitted to the teacher one of the real target.
  void Restore(Predictor& predictor) const;

 private:
  void Swap();
  bool FitsLeafMeans() const;

  const Model& model_;
  Dataset& data_;
  const bool probabilities_;
  // Whichever of the teacher's and the real ones `data_` does not hold.
  std::vector<double> target_;
  std::vector<double> weights_;
  std::vector<std::string> classes_;
};

// How closely `outputs`, which has an entry for each of `rows`, follows the teacher.
v1::TeacherAgreement MeasureAgreement(const TeacherColumn& teacher, const ScoreMatrix& outputs,
                                      const DecisionRule& decision, const Dataset& data,
                                      RowSpan rows);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_TEACHER_H_
