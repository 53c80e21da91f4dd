#include "probe/hooks/displaced_jemalloc.hpp"

#include <atomic>
#include <string_view>

#include "allocators/library.hpp"
#include "probe/hooks/detours.hpp"
#include "probe/hooks/real_allocator.hpp"

namespace heapsoak::probe {
namespace {

struct Jemalloc {
  void* (*mallocx)(std::size_t, int);
  void (*dallocx)(void*, int);
  int (*mallctl)(const char*, void*, std::size_t*, void*, std::size_t);
};

constinit Jemalloc jemalloc{};
constinit std::atomic<bool> has_blocks_out{false};

void* allocate_there(std::size_t size, int flags) {
  has_blocks_out.store(true, std::memory_order_relaxed);
  return jemalloc.mallocx(size, flags);
}

void free_by_owner(void* block, int flags) {
  has_blocks_out.load(std::memory_order_relaxed) ? jemalloc.dallocx(block, flags) : ::free(block);
}

void free_sized_by_owner(void* block, std::size_t, int flags) { free_by_owner(block, flags); }

std::uintptr_t choose_mended(const char* symbol, std::uintptr_t) {
  const std::string_view name = symbol;
  if (name == "mallocx") return reinterpret_cast<std::uintptr_t>(allocate_there);
  if (name == "dallocx") return reinterpret_cast<std::uintptr_t>(free_by_owner);
  return name == "sdallocx" ? reinterpret_cast<std::uintptr_t>(free_sized_by_owner) : 0;
}

}  // namespace

void mend_displaced_jemalloc() {
  const auto find = []<typename Function>(Function*& function, const char* name) {
    return (function = reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name))) != nullptr;
  };
  const bool is_there = find(jemalloc.mallocx, "mallocx") && find(jemalloc.dallocx, "dallocx") &&
                        find(jemalloc.mallctl, "mallctl");
  forget_loader_error();
  const auto* inside = reinterpret_cast<const void*>(jemalloc.mallocx);
  if (!is_there || is_in_serving_library(inside)) return;
  // A library's constructor may have been there first.
  std::uint64_t allocated = 0;
  std::size_t size = sizeof allocated;
  if (jemalloc.mallctl("thread.allocated", &allocated, &size, nullptr, 0) == 0 && allocated == 0)
    add_detours(inside, inside, choose_mended);
}

}  // namespace heapsoak::probe
