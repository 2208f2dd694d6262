#include "server/http/port.h"

#include <httplib.h>
#include <sys/socket.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "server/http/exchange.h"
#include "server/http/listener.h"
#include "server/runtime/files.h"
#include "server/runtime/log.h"

namespace nsnt::server {
namespace {

using TlsContext = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

constexpr Pace::Seconds kConnectionPatience(1);
constexpr size_t kHeadBytes = 64 << 10;

// The request that this thread is serving; httplib gives its handlers no other way to it.
thread_local Exchange* current_exchange = nullptr;

// Null without a certificate.
absl::StatusOr<TlsContext> LoadTls(const TlsFiles& files) {
  if (files.cert.empty()) return TlsContext(nullptr, SSL_CTX_free);
  TlsContext tls(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  bool loaded = SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION) == 1 &&
                SSL_CTX_use_certificate_chain_file(tls.get(), files.cert.c_str()) == 1 &&
                SSL_CTX_use_PrivateKey_file(tls.get(), files.key.c_str(), SSL_FILETYPE_PEM) == 1;
  if (!files.client_ca.empty()) {
    constexpr unsigned char kSessionContext[] = "nsnt";  // Resuming a verified session needs one.
    SSL_CTX_set_session_id_context(tls.get(), kSessionContext, sizeof kSessionContext);
    SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    loaded = loaded && SSL_CTX_load_verify_file(tls.get(), files.client_ca.c_str()) == 1;
  }
  if (loaded) return tls;
  return absl::InvalidArgumentError(
      "cannot serve HTTPS; check that the TLS files are PEM and match");
}

// httplib decodes a header's value as if it were a URL, which would turn a token's %41 into A.
httplib::Headers RawHeaders(const std::string& head) {
  httplib::Headers headers;
  for (const absl::string_view line : absl::StrSplit(head.substr(head.find('\n')), '\n')) {
    const size_t colon = line.find(':');
    if (colon == absl::string_view::npos) continue;
    headers.emplace(line.substr(0, colon), absl::StripAsciiWhitespace(line.substr(colon + 1)));
  }
  return headers;
}

// An accepted socket, which stays open for as long as anything could cut it off.
struct Visitor {
  explicit Visitor(int number)
      : socket(std::make_shared<Descriptor>(number)),
        pace([open = socket] { shutdown(open->Number(), SHUT_RDWR); }) {}

  const std::shared_ptr<Descriptor> socket;
  Pace pace;
  Slots::Slot slot;
};

// Hands over each connection as soon as it is accepted.
class Acceptor final : public httplib::Server {
 public:
  explicit Acceptor(std::function<void(int socket)> adopt) : adopt_(std::move(adopt)) {
    new_task_queue = [this] {
      ::listen(svr_sock_, SOMAXCONN);  // httplib leaves room for five waiting connections.
      return new NoQueue;
    };
  }

 private:
  // While `adopt_` waits for room, further callers wait in the kernel and hold no descriptor.
  struct NoQueue final : httplib::TaskQueue {
    void enqueue(std::function<void()> task) override { task(); }
    void shutdown() override {}
  };

  bool process_and_close_socket(int socket) override {
    adopt_(socket);
    return true;
  }

  const std::function<void(int)> adopt_;
};

// httplib reads and writes the HTTP. This class runs the connections, so that it can bound, cancel
// and drain them.
class Port final : public HttpPort, httplib::Server {
 public:
  Port(Settings settings, TlsContext tls)
      : settings_(std::move(settings)),
        tls_(std::move(tls)),
        slots_(settings_.connections, kConnectionPatience) {
    set_default_headers({{"Content-Security-Policy",
                          "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
                          "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"},
                         {"X-Content-Type-Options", "nosniff"},
                         {"Cache-Control", "no-store"}});
    SetHandlers();
  }

  ~Port() override { Stop({}); }

  absl::Status Listen() {
    auto acceptor = std::make_unique<Acceptor>([this](int socket) { Adopt(socket); });
    NSNT_ASSIGN_OR_RETURN(
        listener_, HttpListener::Start(std::move(acceptor), settings_.address, settings_.flag));
    address_ = listener_->BoundAddress();
    return absl::OkStatus();
  }

  Address BoundAddress() const override { return address_; }

  void StopAccepting() override {
    closing_ = true;
    listener_.reset();
  }

  void Stop(std::chrono::system_clock::time_point deadline) override {
    StopAccepting();
    std::unique_lock lock(mutex_);
    const auto idle = [&] { return visitors_.empty(); };
    if (changed_.wait_until(lock, deadline, idle)) return;
    for (const auto& visitor : visitors_) visitor->pace.cut_off();
    changed_.wait(lock, idle);
  }

 private:
  using Request = httplib::Request;
  using Response = httplib::Response;

  void Serve(const httplib::ContentReader* body, Response& response) const {
    current_exchange->body = body;
    current_exchange->response = &response;
    settings_.serve(*current_exchange);
  }

  void SetHandlers() {
    // Only a handler of this form can read a body piece by piece.
    Post("/", [this](const Request&, Response& response, const httplib::ContentReader& body) {
      Serve(&body, response);
    });
    set_pre_routing_handler([this](const Request& request, Response& response) {
      if (request.method == "POST") return HandlerResponse::Unhandled;
      Serve(nullptr, response);
      return HandlerResponse::Handled;
    });
    set_error_handler(Handler([](const Request&, Response& response) {
      if (response.body.empty()) SetError("the request is malformed or too long", response);
    }));
    set_post_routing_handler([this](const Request&, Response& response) {
      response.headers.erase("Keep-Alive");
      current_exchange->last = current_exchange->body_unread || closing_ || crowded_;
      if (current_exchange->last && !response.has_header("Connection")) {
        response.set_header("Connection", "close");
      }
    });
  }

  // Keeps the head for the exchange, and hides from httplib what it would act on by itself: the
  // path, ranges, forms (curl's default type) and compression, which it does at the slowest level.
  static void TakeHead(Request& request) {
    current_exchange->head = request;
    current_exchange->head.headers = RawHeaders(current_exchange->connection.TakeHead());
    current_exchange->body_unread =
        request.has_header("Transfer-Encoding") ||
        (request.has_header("Content-Length") && request.get_header_value("Content-Length") != "0");
    request.path.assign(1, '/');
    request.ranges.clear();
    request.headers.erase("Content-Type");
    request.headers.erase("Accept-Encoding");
  }

  void Converse(Visitor& visitor) {
    Connection connection(visitor.socket->Number(), tls_.get(), visitor.pace);
    const auto give_way = [this] { return closing_.load(); };
    for (bool open = true; open && connection.AwaitRequest(give_way);) {
      Exchange exchange{.connection = connection, .pace = visitor.pace};
      current_exchange = &exchange;
      connection.Allow(kHeadBytes);
      bool caller_closes = false;
      open = process_request(connection, /*close_connection=*/false, caller_closes, TakeHead) &&
             !caller_closes && !exchange.last;
      current_exchange = nullptr;
      if (exchange.body_unread) connection.Linger();
    }
  }

  void Release(const std::shared_ptr<Visitor>& visitor) {
    visitor->slot.reset();
    const std::lock_guard lock(mutex_);
    visitors_.erase(visitor);
    changed_.notify_all();
  }

  // A failure ends this connection alone.
  template <typename Work>
  static bool Survives(const Work& work) {
    try {
      work();
      return true;
    } catch (const std::exception&) {
      Log(Level::kError, "internal_error");
      return false;
    }
  }

  void Adopt(int socket) {
    const auto visitor = std::make_shared<Visitor>(socket);
    std::unique_lock lock(mutex_);
    while (!(visitor->slot = slots_.TryTake(&visitor->pace)) && !closing_) {
      crowded_ = true;
      changed_.wait_for(lock, std::chrono::milliseconds(20));
    }
    crowded_ = false;
    visitors_.insert(visitor);
    lock.unlock();
    const auto attend = [this, visitor] {
      Survives([&] { Converse(*visitor); });
      OPENSSL_thread_stop();  // Now, as the process may exit as soon as the socket is released.
      Release(visitor);
    };
    if (!Survives([&] { std::thread(attend).detach(); })) Release(visitor);
  }

  const Settings settings_;
  const TlsContext tls_;
  Slots slots_;
  Address address_;
  std::unique_ptr<HttpListener> listener_;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> crowded_ = false;  // A caller is waiting for room.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::shared_ptr<Visitor>> visitors_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpPort>> HttpPort::Start(Settings settings) {
  NSNT_ASSIGN_OR_RETURN(TlsContext tls, LoadTls(settings.tls));
  auto port = std::make_unique<Port>(std::move(settings), std::move(tls));
  NSNT_RETURN_IF_ERROR(port->Listen());
  return port;
}

}  // namespace nsnt::server
