// C's ways into the heap. Each is counted and passed on with its size and alignment unchanged.
#include <climits>
#include <cstring>

#include "probe/counting/fast_path.hpp"
#include "probe/region_totals.hpp"

namespace probe = heapsoak::probe;
using probe::real;
using probe::Request;

#pragma GCC visibility push(default)
extern "C" {

extern const heapsoak::Counter heapsoak_counter;
const heapsoak::Counter heapsoak_counter{
    .real_malloc = [] { return reinterpret_cast<void*>(real().malloc); },
    .tally_of_this_thread =
        [] {
          const probe::Account* mine = probe::ledger::own_account();
          return mine != nullptr ? probe::tally_of(*mine) : heapsoak::Tally{};
        },
    .tally_of_all_threads = [] { return probe::tally_of(probe::own_region()); },
    .totals = [] { return probe::totals_of(probe::own_region()); },
    .forget_live_bytes = probe::ledger::forget_live_bytes,
    .ignore_callers_in = probe::ignore_callers_in,
};

void* malloc(size_t size) noexcept { return probe::allocate(size); }
void free(void* block) noexcept { probe::release(block); }

void* calloc(size_t count, size_t size) noexcept {
  return Request(__builtin_return_address(0)).allocated(real().calloc(count, size), count * size);
}
void* memalign(size_t align, size_t size) noexcept {
  return Request(__builtin_return_address(0)).allocated(real().memalign(align, size), size);
}
void* aligned_alloc(size_t align, size_t size) noexcept {
  return Request(__builtin_return_address(0)).allocated(real().aligned_alloc(align, size), size);
}
void* valloc(size_t size) noexcept {
  return Request(__builtin_return_address(0)).allocated(real().valloc(size), size);
}

// jemalloc has none, and could not free glibc's.
void* pvalloc(size_t size) noexcept {
  const auto page = static_cast<size_t>(::getpagesize());
  const size_t rounded = size > SIZE_MAX - page ? SIZE_MAX : (size + page - 1) / page * page;
  return Request(__builtin_return_address(0)).allocated(real().valloc(rounded), size);
}

int posix_memalign(void** block, size_t align, size_t size) noexcept {
  const Request request(__builtin_return_address(0));
  const int error = real().posix_memalign(block, align, size);
  if (error == 0) request.allocated(*block, size);
  return error;
}

void* realloc(void* old_block, size_t size) noexcept {
  const Request request(__builtin_return_address(0));
  const probe::Departure departure = request.departing(old_block);
  void* block = real().realloc(old_block, size);
  // Null means that it failed and kept the old block, unless the size is 0.
  if (old_block != nullptr && block == nullptr && size != 0) {
    request.kept(old_block, departure);
  } else if (old_block != nullptr) {
    request.freed(departure);
  }
  return request.allocated(block, size);
}

// Some allocators have their own of these four, which would never pass through malloc.
void* reallocarray(void* block, size_t count, size_t size) noexcept {
  size_t bytes = 0;
  if (!__builtin_mul_overflow(count, size, &bytes)) return realloc(block, bytes);
  errno = ENOMEM;
  return nullptr;
}

char* strndup(const char* text, size_t limit) noexcept {
  const size_t length = strnlen(text, limit);
  auto* copy = static_cast<char*>(malloc(length + 1));
  if (copy == nullptr) return nullptr;
  copy[length] = '\0';
  return static_cast<char*>(memcpy(copy, text, length));
}

char* strdup(const char* text) noexcept { return strndup(text, strlen(text)); }

char* realpath(const char* path, char* result) noexcept {
  if (result != nullptr) return real().realpath(path, result);
  std::array<char, PATH_MAX> buffer;
  return real().realpath(path, buffer.data()) != nullptr ? strdup(buffer.data()) : nullptr;
}

}  // extern "C"
#pragma GCC visibility pop
