#ifndef NSNT_SERVER_RPC_TREE_SERVICE_H_
#define NSNT_SERVER_RPC_TREE_SERVICE_H_

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace nsnt::server {

struct Backend;

// nsnt.v1.TreeService. `backend` must outlive it.
std::unique_ptr<grpc::Service> MakeTreeService(Backend& backend);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_TREE_SERVICE_H_
