#ifndef NSNT_CORE_BASE_PRINTABLE_H_
#define NSNT_CORE_BASE_PRINTABLE_H_

#include <string>
#include <string_view>

namespace nsnt {

// UTF-8 `text` with each character that a terminal would obey rather than show (a C0 or C1 control,
// or one that turns the direction of text) spelled out, as in \u001b.
std::string Printable(std::string_view text);

// `text` for a message: in quotes, shortened, and with control characters escaped.
std::string QuoteText(std::string_view text);

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_PRINTABLE_H_
