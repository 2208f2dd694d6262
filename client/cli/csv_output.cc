#include "client/cli/csv_output.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "client/cli/io.h"
#include "client/cli/text.h"

namespace nsnt::cli {

std::string OutputCell(const std::string& text, bool raw) {
  static const bool terminal = PrintsToTerminal();
  const std::string cell = raw ? text : DefuseFormula(text);
  return CsvCell(terminal ? Printable(cell) : cell);
}

std::string FreeName(std::string name, const std::vector<std::string>& taken) {
  const auto clashes = [&](const std::string& other) {
    return absl::EqualsIgnoreCase(name, other);
  };
  while (std::ranges::any_of(taken, clashes)) name.insert(0, "decision_");
  return name;
}

}  // namespace nsnt::cli
