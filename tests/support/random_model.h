#ifndef NSNT_TESTS_SUPPORT_RANDOM_MODEL_H_
#define NSNT_TESTS_SUPPORT_RANDOM_MODEL_H_

#include <vector>

#include "core/data/table.h"
#include "core/model/model.h"

namespace nsnt {

struct SampleModel {
  Model model;
  Table rows;  // Its training rows, and rows on its thresholds.
};

// Small models of each shape, for a number, two classes and several.
const std::vector<SampleModel>& SampleModels();

}  // namespace nsnt

#endif  // NSNT_TESTS_SUPPORT_RANDOM_MODEL_H_
