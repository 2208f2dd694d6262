#ifndef NSNT_CORE_BASE_REFUSABLE_H_
#define NSNT_CORE_BASE_REFUSABLE_H_

#include <utility>

namespace nsnt {

// While it lives, says whether this thread's allocations may be refused. A program that keeps to a
// memory budget then has operator new throw std::bad_alloc, so such code must survive that
// anywhere, and its destructors must not allocate. Outside any of these, allocations are not
// refusable.
//
// Two things that should survive an exception do not under GCC 12: the copy of a std::variant, and
// an aggregate in bare braces that a throwing member follows (write `.table = Table{...}`).
class Refusable {
 public:
  explicit Refusable(bool allowed) : outer_(std::exchange(now_, allowed)) {}
  Refusable(const Refusable&) = delete;
  ~Refusable() { now_ = outer_; }

  static bool Now() { return now_; }

 private:
  static inline thread_local bool now_ = false;

  const bool outer_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_REFUSABLE_H_
