#ifndef NSNT_SERVER_RPC_INFERENCE_SERVICE_H_
#define NSNT_SERVER_RPC_INFERENCE_SERVICE_H_

#include <memory>

#include "server/rpc/tree_service.h"

namespace nsnt::server {

// inference.GRPCInferenceService. `backend` must outlive it.
std::unique_ptr<grpc::Service> MakeInferenceService(Backend& backend);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_INFERENCE_SERVICE_H_
