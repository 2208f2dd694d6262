#ifndef NSNT_CORE_EXPORT_SQL_RULES_H_
#define NSNT_CORE_EXPORT_SQL_RULES_H_

#include <memory>

#include "core/data/schema.h"
#include "core/explain/explainer.h"

namespace nsnt {

// Writes an Explainer's rules as SQL predicates. `schema` must outlive it.
std::unique_ptr<const RuleTranslator> RulesToSql(const Schema& schema);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_SQL_RULES_H_
