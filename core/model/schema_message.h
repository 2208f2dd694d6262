#ifndef NSNT_CORE_MODEL_SCHEMA_MESSAGE_H_
#define NSNT_CORE_MODEL_SCHEMA_MESSAGE_H_

#include "core/data/schema.h"
#include "nsnt/v1/data.pb.h"

namespace nsnt {

v1::Schema ToMessage(const Schema& schema);

// Checks nothing. A feature of no known type is numeric, and `classes` decides the task.
Schema FromMessage(const v1::Schema& message);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_SCHEMA_MESSAGE_H_
