#ifndef NSNT_CORE_BASE_STATUS_MACROS_H_
#define NSNT_CORE_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns the absl::Status `expression` from the calling function unless it is OK.
#define NSNT_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status nsnt_status = (expression); !nsnt_status.ok()) { \
      return nsnt_status;                                             \
    }                                                                 \
  } while (false)

// Moves the value of the absl::StatusOr `expression` into `target`, which may be a declaration, or
// returns its error from the calling function.
#define NSNT_ASSIGN_OR_RETURN(target, expression) \
  NSNT_ASSIGN_OR_RETURN_VIA(NSNT_JOIN(nsnt_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` can be a declaration.
#define NSNT_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                 \
  if (!result.ok()) return std::move(result).status();        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define NSNT_JOIN(a, b) NSNT_JOIN_EXPANDED(a, b)
#define NSNT_JOIN_EXPANDED(a, b) a##b

#endif  // NSNT_CORE_BASE_STATUS_MACROS_H_
