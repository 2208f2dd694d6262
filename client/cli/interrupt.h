#ifndef NSNT_CLIENT_CLI_INTERRUPT_H_
#define NSNT_CLIENT_CLI_INTERRUPT_H_

#include <functional>
#include <thread>

namespace nsnt::cli {

// While this lives, Ctrl-C runs `last_act` on another thread and then ends the program as usual. A
// second Ctrl-C ends it at once. Only one may exist at a time.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> last_act);
  ~OnInterrupt();

 private:
  std::jthread waiter_;
};

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_INTERRUPT_H_
