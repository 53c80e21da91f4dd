// other_entries HOW [PLUGIN] allocates and frees 1,000 blocks of 256 bytes in each of 100 rounds, or without
// end, and keeps none. HOW names the way by which it frees them, or allocates them too.

#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// As libraries take them: only if they are there.
void sdallocx(void* block, size_t size, int flags) __attribute__((weak));
void free_sized(void* block, size_t size) __attribute__((weak));

void* mallocx(size_t size, int flags) __attribute__((weak));
void* rallocx(void* block, size_t size, int flags) __attribute__((weak));
size_t sallocx(const void* block, int flags) __attribute__((weak));
size_t nallocx(size_t size, int flags) __attribute__((weak));

// jemalloc's own functions and the usual ones, on the same blocks.
static int mix(void) {
  enum { zero = 0x40, align_256 = 8 };
  for (size_t size = 1; size < 3000; size += 7) {
    const int flags = size % 2 == 0 ? zero : zero | align_256;
    char* block = mallocx(size, flags);
    if (block[size - 1] != 0 || malloc_usable_size(block) < nallocx(size, flags)) return 4;
    block[0] = 1;
    block = rallocx(block, 3 * size + 100, flags);
    if (block[0] != 1 || block[3 * size + 99] != 0 || (flags != zero && (uintptr_t)block % 256 != 0))
      return 5;
    free(memset(block, 1, sallocx(block, 0)));
    sdallocx(malloc(size), size, 0);
  }
  return 0;
}

int main(int count, char** words) {
  if (count < 2) return 2;
  const char* how = words[1];
  if (strcmp(how, "exports") == 0) return printf("sdallocx %d free_sized %d\n", !!sdallocx, !!free_sized) < 0;
  if (strcmp(how, "mix") == 0) return mix();
  void* library = count > 2 ? dlopen(words[2], RTLD_NOW | RTLD_DEEPBIND) : RTLD_DEFAULT;
  void* (*allocate)(size_t, int) = dlsym(library, getenv("ALLOCATE") != NULL ? getenv("ALLOCATE") : "malloc");
  void (*release)(void*, size_t, int) = dlsym(library, how);
  if (strcmp(how, "weak") == 0) release = sdallocx;
  if (allocate == NULL || release == NULL) return 3;
  const size_t size = strcmp(how, "dallocx") == 0 ? 0 : 256;
  for (int round = 0; round < 100 || getenv("ENDLESS") != NULL; ++round, usleep(2000)) {
    for (int made = 0; made < 1000; ++made) release(memset(allocate(256, 0), 1, 256), size, 0);
  }
  return 0;
}
