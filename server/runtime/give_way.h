#ifndef NSNT_SERVER_RUNTIME_GIVE_WAY_H_
#define NSNT_SERVER_RUNTIME_GIVE_WAY_H_

#include <cstdint>

namespace nsnt::server {

// For long work to call often. If this thread has a lowered priority and `calls_started` has lately
// been rising, it offers its core to others. A low priority alone is not enough: the system lets a
// running thread keep its core for milliseconds, however urgent the one that waits.
void GiveWayToSmallCalls(int64_t calls_started);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_GIVE_WAY_H_
