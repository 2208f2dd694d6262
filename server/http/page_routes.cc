// The web page. The build lists each file of page/ with its bytes.
#include <string>
#include <string_view>
#include <vector>

#include "server/http/routes.h"

namespace nsnt::server {
namespace {

struct PageFile {
  const char* name;
  const char* text;
};

constexpr PageFile kPageFiles[] = {
#include "page/files.inc"
};

const char* PageFileType(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return name.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
}

}  // namespace

std::vector<Route> PageRoutes() {
  std::vector<Route> routes;
  for (const PageFile& file : kPageFiles) {
    const std::string name = file.name;
    routes.push_back({"GET", name == "index.html" ? "/" : "/" + name, "",
                      [file](Backend&, const HttpRequest&, const Job&) {
                        return HttpReply{file.text, PageFileType(file.name)};
                      }});
  }
  return routes;
}

}  // namespace nsnt::server
