#ifndef NSNT_CORE_EXPLAIN_RULE_H_
#define NSNT_CORE_EXPLAIN_RULE_H_

#include <span>

#include "core/model/condition.h"
#include "core/model/model.h"
#include "nsnt/v1/explanation.pb.h"

namespace nsnt {

// The rule of `leaf`, whose path has `conditions`, with every field but `sql`.
v1::Rule RenderRule(const Model& model, int leaf, std::span<const Condition> conditions);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_RULE_H_
