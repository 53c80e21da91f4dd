#include "probe/hooks/real_allocator.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>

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
}

bool is_in_serving_library(const void* function) {
  return library_of(const_cast<void*>(function)) == library_of(real().malloc);
}

}  // namespace heapsoak::probe
