// C++'s ways into the heap, which other allocators define too, and which would then never reach malloc.
//
// This library links no C++ runtime, since it would take the place of a program's own. What needs one, a
// failure or a `catch`, is left to the runtime that the program has loaded.
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "probe/hooks/host.hpp"
#include "probe/hooks/side_stack.hpp"

namespace heapsoak::probe {
namespace {

using std::align_val_t;
using std::nothrow_t;

constinit std::atomic<void* (*)(std::size_t)> runtimes_new;
constinit std::atomic<void* (*)(std::size_t, align_val_t)> runtimes_aligned_new;
constinit std::atomic<void*(*)(std::size_t, const nothrow_t&)> runtimes_nothrow_new,
    runtimes_nothrow_new_array;
constinit std::atomic<void*(*)(std::size_t, align_val_t, const nothrow_t&)> runtimes_aligned_nothrow_new,
    runtimes_aligned_nothrow_new_array;

template <typename Function>
Function* from_runtime(std::atomic<Function*>& known, const char* symbol) {
  if (known != nullptr) return known;
  const bool stepped_aside = step_aside();
  on_side_stack([&] {
    for (const char* name : {"libstdc++.so.6", "libc++.so.1"}) {
      void* runtime = known == nullptr ? ::dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
      if (runtime != nullptr) known = reinterpret_cast<Function*>(::dlsym(runtime, symbol));
    }
    // A library that has the runtime linked into it.
    if (known == nullptr) known = reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, symbol));
    while (::dlerror() != nullptr) continue;
  });
  if (stepped_aside) step_back();
  if (known == nullptr) std::abort();
  return known;
}

[[gnu::noinline]] void* new_generally(std::size_t size, std::size_t align) {
  const std::size_t nonzero = size == 0 ? 1 : size;
  const std::size_t rounded = align == 0 ? nonzero : (nonzero + align - 1) & ~(align - 1);
  return rounded < nonzero ? nullptr : allocate_for_new(rounded, align, size);
}

}  // namespace
}  // namespace heapsoak::probe

namespace probe = heapsoak::probe;
using probe::from_runtime;
using std::align_val_t;
using std::nothrow_t;

// A program may replace only some of these, so each defers to the one that the standard names.
#pragma GCC visibility push(default)
void* operator new(size_t size) {
  void* block = size != 0 ? malloc(size) : probe::new_generally(0, 0);
  return block != nullptr ? block : from_runtime(probe::runtimes_new, "_Znwm")(size);
}
void* operator new(size_t size, align_val_t align) {
  void* block = probe::new_generally(size, static_cast<size_t>(align));
  return block != nullptr ? block
                          : from_runtime(probe::runtimes_aligned_new, "_ZnwmSt11align_val_t")(size, align);
}
void* operator new(size_t size, const nothrow_t& tag) noexcept {
  return from_runtime(probe::runtimes_nothrow_new, "_ZnwmRKSt9nothrow_t")(size, tag);
}
void* operator new(size_t size, align_val_t align, const nothrow_t& tag) noexcept {
  return from_runtime(probe::runtimes_aligned_nothrow_new, "_ZnwmSt11align_val_tRKSt9nothrow_t")(size, align,
                                                                                                 tag);
}
void* operator new[](size_t size) { return operator new(size); }
void* operator new[](size_t size, align_val_t align) { return operator new(size, align); }
void* operator new[](size_t size, const nothrow_t& tag) noexcept {
  return from_runtime(probe::runtimes_nothrow_new_array, "_ZnamRKSt9nothrow_t")(size, tag);
}
void* operator new[](size_t size, align_val_t align, const nothrow_t& tag) noexcept {
  return from_runtime(probe::runtimes_aligned_nothrow_new_array, "_ZnamSt11align_val_tRKSt9nothrow_t")(
      size, align, tag);
}

void operator delete(void* block) noexcept { free(block); }
void operator delete(void* block, size_t) noexcept { operator delete(block); }
void operator delete(void* block, const nothrow_t&) noexcept { operator delete(block); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, size_t) noexcept { operator delete[](block); }
void operator delete[](void* block, const nothrow_t&) noexcept { operator delete[](block); }

void operator delete(void* block, align_val_t) noexcept { free(block); }
void operator delete(void* block, size_t, align_val_t align) noexcept { operator delete(block, align); }
void operator delete(void* block, align_val_t align, const nothrow_t&) noexcept {
  operator delete(block, align);
}
void operator delete[](void* block, align_val_t align) noexcept { operator delete(block, align); }
void operator delete[](void* block, size_t, align_val_t align) noexcept { operator delete[](block, align); }
void operator delete[](void* block, align_val_t align, const nothrow_t&) noexcept {
  operator delete[](block, align);
}
#pragma GCC visibility pop
