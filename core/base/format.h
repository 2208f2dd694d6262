#ifndef NSNT_CORE_BASE_FORMAT_H_
#define NSNT_CORE_BASE_FORMAT_H_

#include <string>

#include "absl/strings/str_format.h"
#include "core/base/refusable.h"

namespace nsnt {

// absl::StrFormat, which allocates in a destructor, and so is never refused memory.
template <typename... Values>
std::string Format(const absl::FormatSpec<Values...>& format, const Values&... values) {
  const Refusable never(false);
  return absl::StrFormat(format, values...);
}

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_FORMAT_H_
