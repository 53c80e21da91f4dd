// Each call makes 21 allocations of 2,100 bytes in all, through every entry point, and frees them all.
// It fails if a block is not aligned as asked. With an input that starts with 't' it throws instead.
#include <heapsoak/workload.h>
#include <malloc.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <stdexcept>

namespace {

constexpr std::size_t size = 100;
constexpr std::align_val_t align{64};

bool misaligned = false;

void* aligned(void* block, std::size_t alignment = 64) {
  misaligned = misaligned || reinterpret_cast<std::uintptr_t>(block) % alignment != 0;
  return block;
}

void use_c_functions() {
  std::array<char, size> text{};
  text.fill('x');
  text.back() = '\0';
  void* block = nullptr;
  free(malloc(size));
  free(calloc(10, size / 10));
  free(realloc(realloc(nullptr, size / 2), size * 3 / 2));
  free(reallocarray(nullptr, 10, size / 10));
  free(aligned(memalign(64, size)));
  free(aligned(aligned_alloc(4, size), 4));
  free(aligned(posix_memalign(&block, 64, size) == 0 ? block : nullptr));
  free(aligned(valloc(size), 4096));
  free(strdup(text.data()));
  free(strndup(text.data(), 2 * size));
  free(nullptr);
}

void use_operators() {
  operator delete(operator new(size));
  operator delete[](operator new[](size));
  operator delete(operator new(size), size);
  operator delete[](operator new[](size), size);
  operator delete(operator new(size, std::nothrow), std::nothrow);
  operator delete[](operator new[](size, std::nothrow), std::nothrow);
  operator delete(aligned(operator new(size, align)), align);
  operator delete[](aligned(operator new[](size, align)), size, align);
  operator delete(aligned(operator new(size, align, std::nothrow)), align, std::nothrow);
  operator delete[](aligned(operator new[](size, align, std::nothrow)), align);
}

}  // namespace

int heapsoak_call(void*, const uint8_t* data, size_t length) {
  if (length > 0 && data[0] == 't') throw std::runtime_error("told to throw");
  use_c_functions();
  use_operators();
  return misaligned ? 1 : 0;
}
