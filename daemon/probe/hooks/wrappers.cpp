// Some allocators have their own of these four, which would never pass through malloc.
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "probe/hooks/real_allocator.hpp"

using heapsoak::probe::real;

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

char* strdup(const char* text) noexcept { return strndup(text, strlen(text)); }

char* realpath(const char* path, char* result) noexcept {
  if (result != nullptr) return real().realpath(path, result);
  std::array<char, PATH_MAX> buffer;
  return real().realpath(path, buffer.data()) != nullptr ? strdup(buffer.data()) : nullptr;
}

}  // extern "C"
#pragma GCC visibility pop
