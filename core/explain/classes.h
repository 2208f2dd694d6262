#ifndef NSNT_CORE_EXPLAIN_CLASSES_H_
#define NSNT_CORE_EXPLAIN_CLASSES_H_

#include <span>
#include <string>

#include "core/model/model.h"

namespace nsnt {

// The classes that `model` chooses among. None where it predicts a number, as a causal tree does
// even for an outcome of two classes.
inline std::span<const std::string> PredictedClasses(const Model& model) {
  if (!model.predictor.objective.PredictsClass()) return {};
  return model.schema.classes;
}

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_CLASSES_H_
