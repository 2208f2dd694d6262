#ifndef NSNT_CORE_NETWORK_HARDEN_H_
#define NSNT_CORE_NETWORK_HARDEN_H_

#include <functional>

#include "core/data/table.h"
#include "core/tree/link.h"

namespace nsnt {

// The scores that a hardened tree should imitate, for every row of a table.
using Teacher = std::function<ScoreMatrix(const Table&)>;

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_HARDEN_H_
