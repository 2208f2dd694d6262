#ifndef NSNT_CORE_READ_APOSTROPHE_H_
#define NSNT_CORE_READ_APOSTROPHE_H_

#include <string_view>

namespace nsnt {

// A label or id of a CSV file, without the one apostrophe that keeps a spreadsheet from running it
// ('=1+1) or a reader from taking it for a gap ('NA). Any other apostrophe is part of the text.
std::string_view WithoutApostrophe(std::string_view cell);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_APOSTROPHE_H_
