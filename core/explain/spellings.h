// Exports cannot run the server's reader, so they list the usual spellings of each category.
#ifndef NSNT_CORE_EXPLAIN_SPELLINGS_H_
#define NSNT_CORE_EXPLAIN_SPELLINGS_H_

#include <string>
#include <vector>

#include "core/data/schema.h"

namespace nsnt {

// For each category, its own label and then other texts that the reader takes for it: in lower,
// upper and title case, as the other words for a boolean, and as a number with ".0".
std::vector<std::vector<std::string>> CategorySpellings(const Feature& feature);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_SPELLINGS_H_
