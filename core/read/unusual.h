// Inputs that are unlike any that a model was trained on.
#ifndef NSNT_CORE_READ_UNUSUAL_H_
#define NSNT_CORE_READ_UNUSUAL_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/advice.h"
#include "core/data/batch.h"
#include "core/data/schema.h"
#include "nsnt/v1/data.pb.h"

namespace nsnt {

// False for an imported tree, whose training rows are unknown.
bool KnowsTrainingRows(std::span<const Feature> features);

// Whether `cell` is a gap where training had none, or lies well outside the training range.
bool IsUnusual(const Feature& feature, double cell);

// What is unusual about such a cell, starting with "is". All gaps have one text, as have all values
// on one side of the range.
std::string WhyUnusual(const Feature& feature, double cell);

// A number larger in size than this is out of range: more likely in another unit than real. There
// is no such limit for a date, for a column that held only zeros, or where the range is unknown.
double LargestInRange(const Feature& feature);

// The error for a `cell` that is out of range.
Advice WhyOutOfRange(const Feature& feature, double cell);

// The likely cause, in brackets after a space, if `cell` looks like a percentage that has lost its
// sign; otherwise empty.
std::string PercentHint(const Feature& feature, double cell);

// A warning for each column and way in which the answered rows of `batch` are unusual.
std::vector<v1::RowNote> SumUpUnusual(const Schema& schema, const Batch& batch);

// A warning for each column with cells of `table` that are out of range.
std::vector<v1::RowNote> SumUpOutOfRange(const Schema& schema, const Table& table);

// The message of a summed warning.
std::string CountedFinding(int64_t rows, const std::string& finding);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_UNUSUAL_H_
