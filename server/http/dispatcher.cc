#include "server/http/dispatcher.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/data/text.h"
#include "server/http/exchange.h"
#include "server/http/routes.h"
#include "server/runtime/give_way.h"
#include "server/runtime/quotas.h"
#include "server/runtime/time_slice.h"

namespace nsnt::server {
namespace {

int HttpStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kResourceExhausted:
      return 413;
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

// The request with the placeholders of `pattern` filled in, if `path` fits it.
std::optional<HttpRequest> Match(const std::string& pattern, const std::string& path) {
  const std::vector<absl::string_view> wanted = absl::StrSplit(pattern, '/');
  const std::vector<absl::string_view> given = absl::StrSplit(path, '/');
  if (wanted.size() != given.size()) return std::nullopt;
  HttpRequest request;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!given[i].empty() && !wanted[i].empty() && wanted[i].front() == '{') {
      request.arguments.emplace(wanted[i].substr(1, wanted[i].size() - 2), given[i]);
    } else if (wanted[i] != given[i]) {
      return std::nullopt;
    }
  }
  return request;
}

absl::Status AddArguments(const Route& route, const httplib::Request& head, HttpRequest& request) {
  for (const auto& [name, value] : head.params) {
    if (!IsUtf8(name) || !IsUtf8(value))
      return absl::InvalidArgumentError("the query is not UTF-8");
    if (std::ranges::count(route.query, name) == 0) {
      return absl::InvalidArgumentError("this path takes no query parameter " + QuoteText(name));
    }
    request.arguments[name] = value;
  }
  for (const std::string& name : route.headers) {
    request.arguments[name] = head.get_header_value(name);
  }
  return absl::OkStatus();
}

// The limit counts the bytes after any chunks and compression are undone.
absl::StatusOr<std::string> ReadBody(Exchange& exchange, size_t limit) {
  std::string body;
  if (!exchange.body_unread) return body;
  size_t stated = 0;
  bool too_large =
      absl::SimpleAtoi(exchange.head.get_header_value("Content-Length"), &stated) && stated > limit;
  exchange.connection.Allow(2 * limit);  // Room for the framing of chunks.
  const bool whole = !too_large && (*exchange.body)([&](const char* bytes, size_t size) {
    too_large = body.size() + size > limit;
    if (!too_large) body.append(bytes, size);
    return !too_large;
  });
  if (too_large) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the body is over ", limit, " bytes (the server's --max-message-bytes); send fewer rows"));
  }
  if (!whole) return absl::InvalidArgumentError("the body is cut short or wrongly encoded");
  exchange.body_unread = false;
  return body;
}

bool IsLocalOrAddress(const std::string& name) {
  return name == "localhost" || name.starts_with('[') ||
         name.find_first_not_of("0123456789.") == std::string::npos;
}

// A web page can point its own name at 127.0.0.1 and so reach a loopback port through the user's
// browser. Its requests still carry that name.
absl::Status CheckHost(const Backend& backend, const httplib::Request& head) {
  const Config& config = backend.config;
  const bool unguarded =
      config.http.IsLoopback() && backend.tokens.IsOpen() && config.tls.cert.empty();
  if (!unguarded && config.allowed_hosts.empty()) return absl::OkStatus();
  const std::string host = absl::AsciiStrToLower(head.get_header_value("Host"));
  const std::string name = host.substr(0, host.find(':'));
  if (IsLocalOrAddress(name) || std::ranges::count(config.allowed_hosts, name) > 0) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      "this port answers only as localhost, by its address or as one of the server's "
      "--allowed-hosts, not as " +
      QuoteText(name));
}

// Any web page can make its visitor's browser POST here, and so put rows in the decision log. The
// browser then names that page's site. A proxy may have replaced the Host header.
absl::Status CheckOrigin(const Config& config, const httplib::Request& head) {
  const std::string origin = absl::AsciiStrToLower(head.get_header_value("Origin"));
  if (head.method != "POST" || origin.empty()) return absl::OkStatus();
  const std::string site(absl::StripPrefix(absl::StripPrefix(origin, "https://"), "http://"));
  const std::string name = site.substr(0, site.find(':'));
  if (site == absl::AsciiStrToLower(head.get_header_value("Host")) ||
      (!IsLocalOrAddress(name) && std::ranges::count(config.allowed_hosts, name) > 0)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      "a page of another Origin may not POST here; behind a proxy, list its name in the server's "
      "--allowed-hosts");
}

// An error keeps any status that `response` was already given.
void Respond(HttpResult result, httplib::Response& response) {
  if (!result.ok()) {
    if (response.status < 400) response.status = HttpStatus(result.status().code());
    if (response.status == 401) response.set_header("WWW-Authenticate", "Bearer");
    SetError(result.status(), response);
    return;
  }
  response.status = 200;
  response.body = std::move(result->body);
  response.set_header("Content-Type", result->content_type);
  for (const auto& [name, value] : result->headers) {
    response.headers.erase(name);  // A route's own header replaces the port's default.
    response.set_header(name, value);
  }
}

class Dispatcher {
 public:
  explicit Dispatcher(Backend& backend);

  void Serve(Exchange& exchange) const;

 private:
  struct Entry {
    Route route;
    MethodMetrics* metrics;  // Null for a public route.
  };

  using Work = std::function<absl::Status(const Caller&)>;

  HttpResult Call(const Route& route, HttpRequest request, Exchange& exchange) const;
  absl::Status RunOnWorker(const Work& work, Caller caller, Exchange& exchange) const;

  Backend& backend_;
  std::vector<Entry> entries_;
};

Dispatcher::Dispatcher(Backend& backend) : backend_(backend) {
  std::map<std::string, MethodMetrics*> metrics = {{"", nullptr}};
  for (const std::vector<Route>& routes : {JsonRoutes(), InferenceRoutes(), PageRoutes()}) {
    for (const Route& route : routes) {
      if (!metrics.contains(route.method)) {
        metrics[route.method] = &backend.metrics.AddMethod("http", route.method);
      }
      entries_.push_back({route, metrics[route.method]});
    }
  }
}

void Dispatcher::Serve(Exchange& exchange) const {
  const httplib::Request& head = exchange.head;
  httplib::Response& response = *exchange.response;
  for (const auto& [route, metrics] : entries_) {
    std::optional<HttpRequest> request = Match(route.path, head.path);
    if (!request || !IsUtf8(head.path)) continue;
    if (route.verb != (head.method == "HEAD" ? "GET" : head.method)) {
      response.status = 405;
      response.set_header("Allow", route.verb);
      SetError(absl::StrCat("this path takes only ", route.verb), response);
    } else if (metrics == nullptr) {
      Respond(route.answer(backend_, *request, {}), response);
    } else {
      CallTimer timer(*metrics);
      HttpResult result = Call(route, *std::move(request), exchange);
      timer.Record(result.status().code());
      Respond(std::move(result), response);
    }
    return;
  }
  Respond(absl::NotFoundError("there is no such path; GET /v1/models lists the models"), response);
}

HttpResult Dispatcher::Call(const Route& route, HttpRequest request, Exchange& exchange) const {
  Caller caller;
  NSNT_ASSIGN_OR_RETURN(
      caller.name,
      backend_.tokens.Check(exchange.head.get_header_value("Authorization"), Role::kRead));
  NSNT_RETURN_IF_ERROR(CheckHost(backend_, exchange.head));
  NSNT_RETURN_IF_ERROR(CheckOrigin(backend_.config, exchange.head));
  NSNT_RETURN_IF_ERROR(AddArguments(route, exchange.head, request));
  exchange.memory_slot = backend_.memory_holders.TryTake(&exchange.pace);
  if (exchange.body != nullptr) {
    const absl::Status read = Guarded([&]() -> absl::Status {
      NSNT_ASSIGN_OR_RETURN(request.body,
                            ReadBody(exchange, backend_.config.limits.max_message_bytes));
      return absl::OkStatus();
    });
    exchange.response->status = 200;  // httplib sets 400 for any failure to read.
    NSNT_RETURN_IF_ERROR(read);
  }
  HttpReply reply;
  const Work work = [&](const Caller& job) {
    return Guarded([&]() -> absl::Status {
      NSNT_ASSIGN_OR_RETURN(reply, route.answer(backend_, request, job));
      return absl::OkStatus();
    });
  };
  std::optional<absl::Status> status;
  if (request.body.size() > kSmallMessageBytes) {
    if (!HasMemoryFor(0, kShareForModestWork)) return OutOfMemory();
  } else if (!route.long_call) {
    status = WithinTimeSlice(caller, work);
  }
  NSNT_RETURN_IF_ERROR(status ? *status : RunOnWorker(work, caller, exchange));
  return reply;
}

absl::Status Dispatcher::RunOnWorker(const Work& work, Caller caller, Exchange& exchange) const {
  std::atomic<bool> gone = false;
  caller.cancelled = [&] {
    GiveWayToSmallCalls(backend_.metrics.CallsStarted());
    return gone.load();
  };
  // The task shares the promise, which must outlive the call that fulfils it.
  const auto promise = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> done = promise->get_future();
  absl::Status queued =
      backend_.workers.Submit(&caller, [&, promise] { promise->set_value(work(caller)); });
  if (!queued.ok()) {
    exchange.response->status = 429;
    return queued;
  }
  while (done.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (!exchange.connection.CallerHasGone()) continue;
    gone = true;
    if (backend_.workers.Withdraw(&caller)) return caller.Check();
  }
  return done.get();
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpPort>> ServeHttp(Backend& backend) {
  // Calls that wait for a worker hold connections, and must leave some for the small ones.
  constexpr int64_t kSpareConnections = 256;
  const Config& config = backend.config;
  const size_t connections =
      std::min(kSpareConnections + config.limits.max_queued_calls, UsableDescriptors() / 4);
  return HttpPort::Start(
      {config.http, "--http", config.tls, connections,
       [dispatcher = Dispatcher(backend)](Exchange& exchange) { dispatcher.Serve(exchange); }});
}

}  // namespace nsnt::server
