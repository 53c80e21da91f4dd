// Notes who maps anonymous memory, so that it can be put down to the allocator or to someone else.
// A range is removed before the kernel frees it and added after the kernel gives it, so no lock is held
// across a system call. glibc's malloc and thread stacks do not come through here.
#include <cstdarg>

#include "probe/mapping_table.hpp"

namespace {

constinit thread_local bool editing = false;

// A signal handler that maps memory would wait for its own thread, so what it maps goes unnoted.
template <typename Edit>
void edit_table(Edit edit) {
  if (editing) return;
  editing = true;
  if (heapsoak::MappingTable* table = heapsoak::followed_mappings()) {
    const std::lock_guard guard(table->lock);
    edit(*table);
  }
  editing = false;
}

heapsoak::AddressRange pages_at(const void* address, std::size_t length) {
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  return {begin, begin + (length + page - 1) / page * page};
}

void tell_witness(heapsoak::AddressRange range, std::optional<heapsoak::SiteKind> kind) {
  if (heapsoak::mapping_witness != nullptr && !editing) heapsoak::mapping_witness(range, kind);
}

// With no caller, the pages are of a kind that is not followed.
void note(const void* address, std::size_t length, std::uintptr_t caller) {
  edit_table([&](heapsoak::MappingTable& table) {
    if (caller == 0) return table.remove(pages_at(address, length));
    table.add({pages_at(address, length),
               heapsoak::mapping_owner != nullptr ? heapsoak::mapping_owner(caller) : caller});
  });
  tell_witness(pages_at(address, length),
               caller != 0 ? heapsoak::SiteKind::anonymous_mappings : heapsoak::SiteKind::other_mappings);
}

// Gives who had mapped the pages.
std::uintptr_t forget(const void* address, std::size_t length) {
  const heapsoak::AddressRange range = pages_at(address, length);
  // The kernel refuses these.
  if (range.end <= range.begin || range.begin % ::getpagesize() != 0) return 0;
  tell_witness(range, std::nullopt);
  std::uintptr_t caller = 0;
  edit_table([&](heapsoak::MappingTable& table) {
    caller = table.caller_at(range.begin);
    table.remove(range);
  });
  return caller;
}

void* map(void* hint, std::size_t length, long protection, long flags, long file, off_t offset,
          void* caller) {
  auto* address = reinterpret_cast<void*>(::syscall(SYS_mmap, hint, length, protection, flags, file, offset));
  const bool followed = (flags & MAP_ANONYMOUS) != 0 && (flags & MAP_TYPE) == MAP_PRIVATE;
  if (address != MAP_FAILED) note(address, length, followed ? reinterpret_cast<std::uintptr_t>(caller) : 0);
  return address;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* mmap(void* hint, size_t length, int protection, int flags, int file, off_t offset) noexcept {
  return map(hint, length, protection, flags, file, offset, __builtin_return_address(0));
}

void* mmap64(void* hint, size_t length, int protection, int flags, int file, off64_t offset) noexcept {
  return map(hint, length, protection, flags, file, offset, __builtin_return_address(0));
}

int munmap(void* address, size_t length) noexcept {
  forget(address, length);
  return static_cast<int>(::syscall(SYS_munmap, address, length));
}

void* mremap(void* old_address, size_t old_length, size_t length, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* wanted = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  const std::uintptr_t caller = forget(old_address, old_length);
  auto* address =
      reinterpret_cast<void*>(::syscall(SYS_mremap, old_address, old_length, length, long{flags}, wanted));
  if (address != MAP_FAILED) note(address, length, caller);
  if (caller != 0 && (address == MAP_FAILED || (flags & MREMAP_DONTUNMAP) != 0))
    note(old_address, old_length, caller);
  return address;
}

}  // extern "C"
#pragma GCC visibility pop
