#include "allocators/known_allocator.hpp"

#include "allocators/list.hpp"

namespace heapsoak {

std::optional<ServingAllocator> ServingAllocator::behind(const void* malloc_function) {
  const std::optional<Library> provider = Library::containing(malloc_function);
  if (!provider) return std::nullopt;
  for (const KnownAllocator* known : known_allocators) {
    const AllocatorAdapter* adapter = &known->adapter;
    if (const void* function = adapter->attach(*provider)) {
      return ServingAllocator{*provider, Library::containing(function).value_or(*provider), adapter};
    }
  }
  return ServingAllocator{*provider, *provider};
}

bool ServingAllocator::is_glibc() const { return adapter == &glibc_allocator.adapter; }

const KnownAllocator* ServingAllocator::kind() const {
  for (const KnownAllocator* known : known_allocators) {
    if (&known->adapter == adapter) return known;
  }
  return nullptr;
}

const KnownAllocator* find_known_allocator(std::string_view name) {
  for (const KnownAllocator* known : known_allocators) {
    if (known->name == name) return known;
  }
  return nullptr;
}

}  // namespace heapsoak
