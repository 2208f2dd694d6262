#ifndef NSNT_SERVER_RPC_RPC_SERVER_H_
#define NSNT_SERVER_RPC_RPC_SERVER_H_

#include <chrono>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/config.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace nsnt::server {

struct Backend;

// The gRPC port, with health and reflection.
class RpcServer {
 public:
  // `backend` must outlive the result.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(Backend& backend);
  ~RpcServer();

  const Address& BoundAddress() const { return address_; }

  // Sets what health says. Calls are taken either way.
  void SetReady(bool ready);

  // Refuses new calls, and waits for those in flight; at `deadline` it cancels the rest.
  void Stop(std::chrono::system_clock::time_point deadline);

 private:
  explicit RpcServer(Backend& backend);

  Backend& backend_;
  Address address_;
  bool ready_ = true;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_RPC_SERVER_H_
