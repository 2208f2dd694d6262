#ifndef NSNT_CORE_DATA_DIGEST_H_
#define NSNT_CORE_DATA_DIGEST_H_

#include <cstddef>
#include <string>

#include "core/base/job.h"
#include "core/data/table.h"

namespace nsnt {

// v1::TrainingReport::data_hash of the first `rows` of `data`. It does not depend on the form in
// which the table was sent, or on the order of its columns. It is meaningless if `job` is
// cancelled.
std::string HashData(const Dataset& data, size_t rows, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_DIGEST_H_
