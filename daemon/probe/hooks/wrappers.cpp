// Some allocators have their own of these four, which would never pass through malloc.
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "probe/hooks/host.hpp"
#include "probe/hooks/real_allocator.hpp"

using heapsoak::probe::real;
using heapsoak::probe::stood_in_for;

extern "C" char* __strdup(const char* text);

#pragma GCC visibility push(default)
extern "C" {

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

char* strdup(const char* text) noexcept {
  stood_in_for = reinterpret_cast<const void*>(__strdup);
  char* copy = strndup(text, strlen(text));
  stood_in_for = nullptr;
  return copy;
}

char* realpath(const char* path, char* result) noexcept {
  if (result != nullptr) return real().realpath(path, result);
  std::array<char, PATH_MAX> buffer;
  return real().realpath(path, buffer.data()) != nullptr ? strdup(buffer.data()) : nullptr;
}

}  // extern "C"
#pragma GCC visibility pop
