#include "probe/hooks/real_allocator.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include <cstring>

namespace heapsoak::probe {
namespace {

template <typename Function>
void find_next(Function& function, const char* name) {
  function = reinterpret_cast<Function>(::dlsym(RTLD_NEXT, name));
}

template <typename Function>
void* library_of(Function* function) {
  Dl_info info{};
  return ::dladdr(reinterpret_cast<void*>(function), &info) != 0 ? info.dli_fbase : nullptr;
}

// tcmalloc says 0 of every block until its constructor has run, which is after those of the program's
// libraries. The method that answers from then on needs no object. Its debugging build has another.
void ask_tcmalloc_directly() {
  static std::size_t (*method)(void* object, const void* block) = nullptr;
  Dl_info library{};
  if (::dladdr(reinterpret_cast<void*>(resolved.usable_size), &library) == 0) return;
  const char* name = std::strstr(library.dli_fname, "libtcmalloc");
  if (name == nullptr || std::strstr(name, "debug") != nullptr) return;
  find_next(method, "_ZN22TCMallocImplementation16GetAllocatedSizeEPKv");
  if (method != nullptr) resolved.usable_size = [](void* block) noexcept { return method(nullptr, block); };
  while (::dlerror() != nullptr) continue;
}

}  // namespace

// The first request comes before main, on one thread. From glibc 2.34, dlsym allocates nothing.
void resolve_allocator() {
  find_next(resolved.malloc, "malloc");
  find_next(resolved.free, "free");
  find_next(resolved.calloc, "calloc");
  find_next(resolved.realloc, "realloc");
  find_next(resolved.memalign, "memalign");
  find_next(resolved.aligned_alloc, "aligned_alloc");
  find_next(resolved.posix_memalign, "posix_memalign");
  find_next(resolved.valloc, "valloc");
  find_next(resolved.realpath, "realpath");
  find_next(resolved.usable_size, "malloc_usable_size");
  if (library_of(resolved.usable_size) != library_of(resolved.malloc)) resolved.usable_size = nullptr;
  resolved.is_glibc = library_of(resolved.malloc) == library_of(::gnu_get_libc_version);
  ask_tcmalloc_directly();
}

bool is_in_serving_library(const void* function) {
  return library_of(const_cast<void*>(function)) == library_of(real().malloc);
}

}  // namespace heapsoak::probe
