// The least that a preloaded library can do to know what the probe knows, for one thread and small blocks.
// STEP 1 has exact counts by size, a countdown of bytes and a check for sampled blocks. 2 adds live bytes and
// their peak. None samples, takes a stack or reports.

#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>

enum { most_bytes = 4096, page_bits = 12, page_count = 16384, spot_count = 256 * 1024 };

static void* (*real_malloc)(size_t);
static void (*real_free)(void*);

// They are exported, so that the compiler keeps them.
#pragma GCC visibility push(protected)
__thread struct {
  uint64_t frees;
  int64_t until_sample;
  int64_t below_peak;
  uint64_t by_size[most_bytes / 16];
} account __attribute__((tls_model("initial-exec")));
uint8_t sampled_spots[spot_count];
uint16_t usable_by_request[most_bytes];
uint64_t usable_by_page[page_count];
#pragma GCC visibility pop

__attribute__((constructor)) static void resolve(void) {
  real_malloc = (void* (*)(size_t))dlsym(RTLD_NEXT, "malloc");
  real_free = (void (*)(void*))dlsym(RTLD_NEXT, "free");
}

__attribute__((noinline)) static void* allocate_rarely(size_t size) {
  if (real_malloc == NULL) resolve();
  account.until_sample = 512L * 1024;
  void* block = real_malloc(size);
  if (size < most_bytes) usable_by_request[size] = malloc_usable_size(block);
  return block;
}

static uint64_t page_of(const void* block) { return (uintptr_t)block >> page_bits; }
static int64_t size_in_header(const void* block) {
  return (int64_t)(((const size_t*)block)[-1] & ~(size_t)7);
}

void* malloc(size_t size) {
  if (real_malloc == NULL) return allocate_rarely(size);
  account.until_sample -= (int64_t)size;
  if (size >= most_bytes || account.until_sample < 0) return allocate_rarely(size);
  ++account.by_size[size / 16];
  if (STEP == 1) return real_malloc(size);
  const uint16_t usable = usable_by_request[size];
  if (!IS_GLIBC && usable == 0) return allocate_rarely(size);
  void* block = real_malloc(size);
  if (!IS_GLIBC) usable_by_page[page_of(block) % page_count] = page_of(block) << 16 | usable;
  account.below_peak -= IS_GLIBC ? size_in_header(block) : usable;
  if (account.below_peak < 0) account.below_peak = 0;
  return block;
}

void free(void* block) {
  if (block == NULL) return;
  if (sampled_spots[((uintptr_t)block >> 8) % spot_count] != 0) abort();
  ++account.frees;
  if (STEP == 2) {
    const uint64_t usable = IS_GLIBC ? (uint64_t)size_in_header(block)
                                     : usable_by_page[page_of(block) % page_count] ^ page_of(block) << 16;
    if (usable <= UINT16_MAX) account.below_peak += (int64_t)usable;
  }
  real_free(block);
}
