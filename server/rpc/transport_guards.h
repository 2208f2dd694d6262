// gRPC 1.51 has no setting that bounds what a caller can take before its token is checked: it
// buffers and inflates a whole message, and never accepts again once descriptors have run out.
// transport_guards.cc therefore stands between gRPC and three functions of the system's libraries.
#ifndef NSNT_SERVER_RPC_TRANSPORT_GUARDS_H_
#define NSNT_SERVER_RPC_TRANSPORT_GUARDS_H_

namespace nsnt::server {

// A compressed message is inflated only until it is over `bytes`. Call it before the ports open.
void LimitInflation(int bytes);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_TRANSPORT_GUARDS_H_
