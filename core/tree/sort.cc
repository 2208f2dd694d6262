#include "core/tree/sort.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>
#include <span>

namespace nsnt {
namespace {

constexpr size_t kInsertionSortItems = 24;
constexpr int kMostDigitBits = 11;

// An integer that orders as `key` does, with both zeros alike.
uint64_t Ordinal(double key) {
  const auto bits = std::bit_cast<int64_t>(key + 0.0);
  return static_cast<uint64_t>(bits ^ ((bits >> 63) | INT64_MIN));
}

void InsertionSort(std::span<Keyed> items) {
  for (size_t i = 1; i < items.size(); ++i) {
    const Keyed item = items[i];
    size_t place = i;
    for (; place > 0 && item.key < items[place - 1].key; --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

// Most-significant-digit radix sort over the range that the keys span.
void RadixSort(std::span<Keyed> items, std::span<Keyed> scratch) {
  if (items.size() <= kInsertionSortItems) return InsertionSort(items);
  uint64_t low = UINT64_MAX;
  uint64_t high = 0;
  for (const Keyed& item : items) {
    low = std::min(low, Ordinal(item.key));
    high = std::max(high, Ordinal(item.key));
  }
  if (low == high) return;
  const int digit_bits = std::min<int>(kMostDigitBits, std::bit_width(items.size()));
  const int shift = std::max<int>(std::bit_width(high - low), digit_bits) - digit_bits;
  const auto digit = [&](const Keyed& item) { return (Ordinal(item.key) - low) >> shift; };

  std::vector<uint32_t> ends(((high - low) >> shift) + 1);
  for (const Keyed& item : items) ++ends[digit(item)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
  for (const Keyed& item : items) scratch[ends[digit(item)]++] = item;
  std::copy_n(scratch.begin(), items.size(), items.begin());
  uint32_t start = 0;
  for (const uint32_t end : ends) {
    if (end - start > 1) RadixSort(items.subspan(start, end - start), scratch);
    start = end;
  }
}

}  // namespace

void SortByKey(std::vector<Keyed>& items) {
  std::vector<Keyed> scratch(items.size());
  RadixSort(items, scratch);
}

}  // namespace nsnt
