#include "client/cli/private_server.h"

#include <pwd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "client/cli/interrupt.h"
#include "client/cli/io.h"
#include "core/base/status_macros.h"
#include "server/runtime/linux.h"

namespace nsnt::cli {
namespace {

absl::Status CheckFolder(const std::string& flag, const std::string& path, bool may_make) {
  if (may_make || access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  return absl::UnknownError("cannot open " + flag + " \"" + path + "\": " + std::strerror(errno));
}

// Turns a child of fork, made while there was one thread, into the server.
[[noreturn]] void BecomeServer(const Arguments& arguments, StoreUse use, int streams) {
  setpgid(0, 0);  // A terminal's Ctrl-C reaches only the command.
  for (const int stream : {0, 1, 2}) dup2(streams, stream);
  // Apart from its limits, the settings are meant for some other server.
  std::vector<std::string> variables;
  for (char** variable = environ; *variable; ++variable) variables.emplace_back(*variable);
  for (const std::string& text : variables) {
    const bool is_limit = text.starts_with("NSNT_MAX_") || text.starts_with("NSNT_THREADS=");
    if (text.starts_with("NSNT_") && !is_limit) unsetenv(text.substr(0, text.find('=')).c_str());
  }
  if (arguments.decision_log) setenv("NSNT_DECISIONS", arguments.decision_log->c_str(), 1);
  if (use != StoreUse::kChange && use != StoreUse::kCreate) setenv("NSNT_READ_ONLY", "true", 1);
  std::error_code error;
  auto beside =
      std::filesystem::canonical(server::kOwnProgram, error).replace_filename("nsnt-server");
  for (const char* program : {beside.c_str(), "nsnt-server"}) {
    execlp(program, program, "--private", "--store", arguments.store->c_str(), "--http",
           use == StoreUse::kShow ? arguments.http.c_str() : "off", "--listen=127.0.0.1:0",
           "--metrics=off", "--drain-seconds=0", "--training-niceness=0", nullptr);
  }
  std::perror("cannot run nsnt-server, from beside nsnt or from PATH");
  _exit(1);
}

// Reads up to the event "serving", or else to the end.
absl::StatusOr<nlohmann::json> ReadServerLog(FILE* log) {
  std::string failure = "the private server did not start";
  for (std::array<char, 1 << 14> line = {}; std::fgets(line.data(), line.size(), log);) {
    line[std::strcspn(line.data(), "\n")] = '\0';
    auto entry = nlohmann::json::parse(line.data(), nullptr, /*allow_exceptions=*/false);
    if (!entry.is_object()) {  // As from the dynamic loader, or for a flag that it refuses.
      Tell("server", line.data());
    } else if (entry["event"] == "serving") {
      return entry;
    } else if (entry["event"] == "cannot_start") {
      failure = entry.value("message", "");
    } else if (entry["event"] != "grpc" && entry.contains("message")) {
      Tell("warning", entry.value("message", ""));
    }
  }
  return absl::UnknownError(failure);
}

}  // namespace

absl::Status RunCommand(Command command, StoreUse use, Arguments& arguments) {
  using enum StoreUse;
  const auto work = [&]() -> absl::Status {
    NSNT_ASSIGN_OR_RETURN(const Client client, Client::Create(arguments.connection));
    return command(client, arguments);
  };
  if (!arguments.store) return work();
  if (arguments.save) use = kChange;
  NSNT_RETURN_IF_ERROR(CheckFolder("--store", *arguments.store, use == kCreate));
  if (const auto& folder = arguments.decision_log) {
    NSNT_RETURN_IF_ERROR(
        CheckFolder("--decisions", *folder, !folder->empty() && use != kRead && use != kChange));
  }
  std::array<char, 24> secret = {};
  std::array<int, 2> ends = {};
  pid_t process = -1;
  if (getentropy(secret.data(), secret.size()) == 0 &&
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    process = fork();
  }
  if (process < 0)
    return absl::UnknownError(std::string("cannot start a server: ") + std::strerror(errno));
  if (process == 0) BecomeServer(arguments, use, ends[1]);
  const std::string token = absl::BytesToHexString({secret.data(), secret.size()});
  const passwd* user = getpwuid(geteuid());  // For the history and the decision log.
  dprintf(ends[0], "%s %s %s\n", use == kShow ? "read" : "admin", token.c_str(),
          absl::StrReplaceAll(user ? user->pw_name : "", {{" ", "_"}}).c_str());
  close(ends[1]);

  FILE* log = fdopen(ends[0], "r");
  const absl::StatusOr<nlohmann::json> serving = ReadServerLog(log);
  std::thread reader([log] { ReadServerLog(log).IgnoreError(); });
  if (serving.ok()) {
    arguments.http = serving->value("http", "");
    arguments.connection = {.server = serving->value("grpc", ""),
                            .token = token,
                            .timeout = arguments.connection.timeout};
  }
  absl::Status status = serving.ok() ? work() : serving.status();
  shutdown(ends[0], SHUT_WR);
  reader.join();
  waitpid(process, nullptr, 0);
  std::fclose(log);
  return status;
}

absl::Status Serve(const Client& client, const Arguments& arguments) {
  const std::string address = "http://" + arguments.http + "/?token=" + arguments.connection.token;
  // Other users can read a browser's command line, so it gets a private file that leads there.
  std::error_code error;
  std::string file = std::filesystem::temp_directory_path(error) / "nsnt-XXXXXX.html";
  const OnInterrupt on_interrupt([&file] { unlink(file.c_str()); });
  if (const int written = mkstemps(file.data(), std::strlen(".html")); written >= 0) {
    dprintf(written, R"(<meta http-equiv="refresh" content="0; url=%s">)", address.c_str());
    close(written);
    const std::string opener = R"([ -z "$DISPLAY$WAYLAND_DISPLAY" ] || xdg-open ')" +
                               absl::StrReplaceAll(file, {{"'", R"('\'')"}}) +
                               "' >/dev/null 2>&1 &";
    std::ignore = std::system(opener.c_str());
  }
  absl::Status status = Print(address + "\n");
  Tell("notice", "the page is at that address until you press Ctrl-C");
  for (; status.ok(); status = client.CheckHealth()) sleep(1);
  unlink(file.c_str());
  return status;
}

}  // namespace nsnt::cli
