#include "worker/runtime/exports.hpp"

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <string_view>

#include "allocators/library.hpp"

namespace heapsoak::worker {

Exports::Exports(void* library, const char* main_function) : library_(library) {
  link_map* map = nullptr;
  if (::dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) return;
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_GNU_HASH) continue;
    // The loader relocates the entry only where it can write to it.
    const ElfW(Addr) place = entry->d_un.d_ptr;
    gnu_hash_ = reinterpret_cast<const std::uint32_t*>(place < map->l_addr ? place + map->l_addr : place);
  }
  if (!may_define(main_function)) gnu_hash_ = nullptr;
}

// The table has four numbers, of which the last two are the filter's words and its shift, then the filter.
bool Exports::may_define(const char* name) const {
  if (gnu_hash_ == nullptr) return true;
  std::uint32_t hash = 5381;
  for (const unsigned char letter : std::string_view(name)) hash = hash * 33 + letter;
  constexpr std::uint32_t bits = sizeof(ElfW(Addr)) * CHAR_BIT;
  const auto* filter = reinterpret_cast<const ElfW(Addr)*>(gnu_hash_ + 4);
  const ElfW(Addr) word = filter[hash / bits & (gnu_hash_[2] - 1)];
  return (word >> hash % bits & word >> (hash >> gnu_hash_[3]) % bits & 1) != 0;
}

void* Exports::find_symbol(const char* name) const {
  if (!may_define(name)) return nullptr;
  void* symbol = ::dlsym(library_, name);
  if (symbol == nullptr) forget_loader_error();
  return symbol;
}

}  // namespace heapsoak::worker
