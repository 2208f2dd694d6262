#include "core/read/apostrophe.h"

#include <algorithm>

#include "core/read/read_settings.h"

namespace nsnt {

std::string_view WithoutApostrophe(std::string_view cell) {
  if (!cell.starts_with('\'')) return cell;
  const std::string_view rest =
      cell.substr(std::min(cell.find_first_not_of("' \t\r\n"), cell.size()));
  return rest.find_first_of("=+-@") == 0 || IsGapMark(rest) ? cell.substr(1) : cell;
}

}  // namespace nsnt
