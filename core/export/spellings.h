// Exports cannot run the server's reader, so they list the usual spellings of each category, and
// the missing codes.
#ifndef NSNT_CORE_EXPORT_SPELLINGS_H_
#define NSNT_CORE_EXPORT_SPELLINGS_H_

#include <string>
#include <vector>

#include "core/data/schema.h"

namespace nsnt {

// For each category, its own label and then other texts that the reader takes for it: in lower,
// upper and title case, as the other words for a boolean, and as a number with ".0".
std::vector<std::vector<std::string>> CategorySpellings(const Feature& feature);

// The stored missing codes of a categorical feature, as given and as a number with ".0". A label
// that the model knows is left out, since the reader never takes it for missing.
std::vector<std::string> MissingLabels(const Feature& feature);

// The values that the stored missing codes of a numeric or date feature stand for.
std::vector<double> MissingQuantities(const Feature& feature);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_SPELLINGS_H_
