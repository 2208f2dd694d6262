#include "client/cli/interrupt.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <utility>

namespace nsnt::cli {
namespace {

sem_t interrupt_or_end;
std::atomic<bool> was_interrupted = false;

void NoteInterrupt(int /*signal*/) {
  std::signal(SIGINT, SIG_DFL);
  was_interrupted = true;
  sem_post(&interrupt_or_end);
}

}  // namespace

OnInterrupt::OnInterrupt(std::function<void()> last_act) {
  sem_init(&interrupt_or_end, 0, 0);
  if (std::signal(SIGINT, NoteInterrupt) == SIG_IGN) {  // As in a script's background job.
    std::signal(SIGINT, SIG_IGN);
    return;
  }
  waiter_ = std::jthread([last_act = std::move(last_act)] {
    while (sem_wait(&interrupt_or_end) != 0) {
    }
    if (!was_interrupted) return;
    last_act();
    std::raise(SIGINT);
  });
}

OnInterrupt::~OnInterrupt() {
  if (!waiter_.joinable()) return;
  std::signal(SIGINT, SIG_DFL);
  sem_post(&interrupt_or_end);
}

}  // namespace nsnt::cli
