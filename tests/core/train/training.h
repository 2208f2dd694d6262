// Training as a caller does it, for tests.
#ifndef NSNT_TESTS_CORE_TRAIN_TRAINING_H_
#define NSNT_TESTS_CORE_TRAIN_TRAINING_H_

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <string>

#include "core/train/train.h"

namespace nsnt {

// The options in protobuf's text format, for the target "y".
inline v1::TrainOptions OptionsOf(const std::string& text) {
  v1::TrainOptions options;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &options)) << text;
  options.set_target("y");
  return options;
}

// The last `validation_rows` of `data` are the validation table.
inline absl::StatusOr<std::shared_ptr<const Model>> TrainOn(const Dataset& data,
                                                            const std::string& options,
                                                            const Job& job = {},
                                                            size_t validation_rows = 0) {
  return Train({.data = data, .training_rows = data.RowCount() - validation_rows},
               OptionsOf(options), {}, job);
}

}  // namespace nsnt

#endif  // NSNT_TESTS_CORE_TRAIN_TRAINING_H_
