// Parses a command line by a description of it. It keeps CLI11, which is slow to compile, to one
// file.
#ifndef NSNT_CLIENT_CLI_PARSER_H_
#define NSNT_CLIENT_CLI_PARSER_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace nsnt::cli {

struct Flag {
  // With leading dashes for a flag; without for a positional argument.
  std::string name;
  // What the help calls its value. Empty for a switch, whose `set` is given "true".
  std::string value_name;
  std::string help;
  std::function<absl::Status(const std::string& value)> set;
  bool required = false;
  bool repeatable = false;
  // The environment variable that stands in for it, if any.
  std::string variable;
  // The path of the request's field that it sets, if any, by which the server's messages name it.
  std::string field;
};

struct FlagGroup {
  std::string heading;
  std::vector<Flag> flags;
};

struct Subcommand {
  std::string name;
  std::string help;
  std::vector<FlagGroup> groups;
  std::function<absl::Status()> run;
  // If set, says what is wrong with the flags taken together; empty if nothing is.
  std::function<std::string()> find_misuse;
};

// Sets the flags that were given, and returns what to do next: run a subcommand, or print the help
// or the version. `common` flags may come before or after the subcommand.
absl::StatusOr<std::function<absl::Status()>> ParseCommandLine(
    int argc, char** argv, const FlagGroup& common, const std::vector<Subcommand>& subcommands,
    const std::function<absl::Status(const std::string&)>& print);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_PARSER_H_
