// Abseil's hash tables, which crash after an allocation fails, and so are never refused one.
#ifndef NSNT_CORE_BASE_HASH_TABLES_H_
#define NSNT_CORE_BASE_HASH_TABLES_H_

#include <cstddef>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/refusable.h"

namespace nsnt {

template <typename T>
struct UnrefusedAllocator : std::allocator<T> {
  UnrefusedAllocator() = default;
  template <typename Other>
  explicit UnrefusedAllocator(const UnrefusedAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) {
    const Refusable never(false);
    return std::allocator<T>::allocate(count);
  }

  // A table marks a slot as full before it copies a key there.
  template <typename Element, typename... Arguments>
  void construct(Element* place, Arguments&&... arguments) {
    const Refusable never(false);
    std::construct_at(place, std::forward<Arguments>(arguments)...);
  }
};

template <typename Key, typename Value>
using HashMap = absl::flat_hash_map<Key, Value, typename absl::flat_hash_set<Key>::hasher,
                                    typename absl::flat_hash_set<Key>::key_equal,
                                    UnrefusedAllocator<std::pair<const Key, Value>>>;

template <typename Key>
using HashSet =
    absl::flat_hash_set<Key, typename absl::flat_hash_set<Key>::hasher,
                        typename absl::flat_hash_set<Key>::key_equal, UnrefusedAllocator<Key>>;

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_HASH_TABLES_H_
