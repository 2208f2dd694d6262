// The web page. The build turns each file of page/ into a list of its bytes.
#include <span>
#include <vector>

#include "server/http/routes.h"

namespace nsnt::server {
namespace {

constexpr unsigned char kHtml[] = {
#include "page/index.html.inc"
};
constexpr unsigned char kStyle[] = {
#include "page/page.css.inc"
};
constexpr unsigned char kScript[] = {
#include "page/page.js.inc"
};

Route FileRoute(const char* path, std::span<const unsigned char> bytes, const char* content_type) {
  return {"GET", path, "", [=](Backend&, const HttpRequest&, const Job&) {
            return HttpReply{{bytes.begin(), bytes.end()}, content_type};
          }};
}

}  // namespace

std::vector<Route> PageRoutes() {
  return {FileRoute("/", kHtml, "text/html; charset=utf-8"),
          FileRoute("/page.css", kStyle, "text/css; charset=utf-8"),
          FileRoute("/page.js", kScript, "text/javascript; charset=utf-8")};
}

}  // namespace nsnt::server
