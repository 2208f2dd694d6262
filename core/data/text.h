// The text of cells and column names. All of it is UTF-8.
#ifndef NSNT_CORE_DATA_TEXT_H_
#define NSNT_CORE_DATA_TEXT_H_

#include <string>
#include <string_view>

#include "core/base/printable.h"

namespace nsnt {

bool IsUtf8(std::string_view bytes);

// `text` without the spaces, no-break spaces and NUL padding around it.
std::string_view Trim(std::string_view text);

// A key shared by texts that differ only in letter case, spacing or Unicode form.
std::string FoldText(std::string_view text);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_TEXT_H_
