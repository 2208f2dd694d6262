#ifndef NSNT_CORE_BASE_RANDOM_H_
#define NSNT_CORE_BASE_RANDOM_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>

namespace nsnt {

// Seeded SplitMix64 draws. The standard distributions are avoided because their results differ
// between libraries, and one seed must give one model. Not thread-safe: Fork one for each task.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // An independent generator for task `index`. Leaves this one as it is.
  Random Fork(uint64_t index) const { return Random(Mix(Mix(state_) + index + 1)); }

  uint64_t Next() { return Mix(state_ += 0x9e3779b97f4a7c15); }

  // Uniform on 0 .. bound - 1, for a bound of at most 2^32.
  size_t Below(size_t bound) { return ((Next() >> 32) * bound) >> 32; }

  // Uniform on [0, 1).
  double Uniform() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

  // Standard normal.
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  template <typename Container>
  void Shuffle(Container& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

 private:
  static uint64_t Mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_RANDOM_H_
