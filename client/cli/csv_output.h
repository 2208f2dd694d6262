// What the subcommands that print CSV share.
#ifndef NSNT_CLIENT_CLI_CSV_OUTPUT_H_
#define NSNT_CLIENT_CLI_CSV_OUTPUT_H_

#include <string>
#include <vector>

namespace nsnt::cli {

// `text` as a cell on standard output. Unless it is `raw`, a spreadsheet will not run it.
std::string OutputCell(const std::string& text, bool raw);

// `name`, after "decision_" for as long as it would be mistaken for one of `taken`.
std::string FreeName(std::string name, const std::vector<std::string>& taken);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_CSV_OUTPUT_H_
