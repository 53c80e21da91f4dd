// replace_objects new|calloc|realloc|mixed PAIRS is replace_blocks on one thread, by other ways into the
// heap. `mixed` takes them all, with sizes that shift so that pages change their size class, and prints the
// usable bytes that it leaves. `aligned` is the same with aligned blocks, in its second half.
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

std::array<void*, 4096> slots{};

void replace(long pairs, auto renew) {
  std::uint64_t random = 88172645463325252U;
  for (long left = pairs; left > 0; --left) {
    random ^= random << 13;
    random ^= random >> 7;
    random ^= random << 17;
    void*& slot = slots[random % slots.size()];
    slot = renew(slot, 16 + (random >> 32) % 256);
  }
}

void mix(long pairs, bool aligns) {
  std::size_t step = 0;
  replace(pairs, [&](void* old, std::size_t random) {
    ++step;
    const std::size_t size = (random << (step / 20'000 % 9)) / 4 + step % 7;
    if (step % 5 == 0) return std::realloc(old, size);
    std::free(old);
    if (aligns && step % 5 == 1) return ::memalign(std::size_t{16} << (step % 9), size);
    return step % 5 == 2 ? std::calloc(size, 1) : std::malloc(size);
  });
}

// First to the size of a class, which such a block need not have.
void cut_large_blocks(long count) {
  replace(count, [](void* old, std::size_t) {
    std::free(old);
    return std::realloc(std::realloc(std::malloc(20'000), 64), 60);
  });
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::string_view way = arguments[1];
  const long pairs = std::strtol(arguments[2], nullptr, 10);
  if (way == "new")
    replace(pairs, [](void* old, std::size_t size) { return operator delete(old), operator new(size); });
  if (way == "calloc")
    replace(pairs, [](void* old, std::size_t size) { return std::free(old), std::calloc(1, size); });
  if (way == "realloc") replace(pairs, [](void* old, std::size_t size) { return std::realloc(old, size); });
  if (way == "mixed" || way == "aligned") {
    mix(pairs / 2, false);
    mix(pairs / 2, way == "aligned");
    cut_large_blocks(pairs / 1000);
    std::size_t usable = 0;
    for (void* block : slots) usable += ::malloc_usable_size(block);
    std::array<char, 32> text{};
    // stdio would allocate a buffer.
    return ::write(1, text.data(), std::snprintf(text.data(), text.size(), "%zu\n", usable)) > 0 ? 0 : 1;
  }
  return 0;
}
