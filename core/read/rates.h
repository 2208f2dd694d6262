// The target and exposure of a model with a log link.
#ifndef NSNT_CORE_READ_RATES_H_
#define NSNT_CORE_READ_RATES_H_

#include <cstdint>

#include "absl/status/status.h"
#include "core/data/table.h"
#include "core/read/binder.h"
#include "core/read/sink.h"

namespace nsnt {

// Refuses `row` of `data`, naming its `place`, if its target or exposure is outside the range of
// the schema's loss. Otherwise turns its total into a rate; see Dataset::exposures.
absl::Status ToRate(Dataset& data, size_t row, const Origin& origin, int64_t place);

// For rows to predict, with their places and the exposure `name` as their last column: makes an
// error of each row whose exposure is missing or negative.
void FailBadExposures(const std::string& name, const Origin& origin, BoundRows& rows);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_RATES_H_
