// The program's operator new and delete, which keep to the memory budget.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "core/base/refusable.h"
#include "server/runtime/memory.h"

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (nsnt::Refusable::Now() && !nsnt::server::AdmitAllocation(bytes)) return nullptr;
  void* const block = std::malloc(bytes);
  nsnt::server::CountAllocation(malloc_usable_size(block));
  return block;
}

void* operator new(size_t bytes) {
  if (void* const block = operator new(bytes, std::nothrow)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  nsnt::server::CountRelease(malloc_usable_size(block));
  std::free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept { operator delete(block); }
