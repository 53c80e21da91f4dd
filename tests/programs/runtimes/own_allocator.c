// For an allocator that is linked in, whose functions ALLOCATE and RELEASE name.
// Usage: own_allocator healthy|leak|arena

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef ALLOCATE
#define ALLOCATE malloc
#define RELEASE free
#else
void* ALLOCATE(size_t size);
void RELEASE(void* block);
#endif

enum { WORKING = 4000 };

static void* volatile last;

static void* filled(size_t size) { return memset(ALLOCATE(size), 1, size); }

__attribute__((noinline)) static void lose(void) {
  last = filled(4096);
  last = NULL;
}

__attribute__((weak)) int mallctl(const char* name, void* old, size_t* old_size, void* value, size_t size);
__attribute__((weak)) void* mallocx(size_t size, int flags);

// For jemalloc without a prefix.
static void use_arena(void) {
  enum { NO_CACHE = 1 << 8, ARENA_SHIFT = 20 };
  static unsigned arena;
  size_t size = sizeof arena;
  if (arena == 0) mallctl("arenas.create", &arena, &size, NULL, 0);
  for (int step = 0; step < 50; ++step) last = mallocx(300, NO_CACHE | (int)(arena + 1) << ARENA_SHIFT);
  char name[32];
  snprintf(name, sizeof name, "arena.%u.reset", arena);
  mallctl(name, NULL, NULL, NULL, 0);
}

int main(int count, char** words) {
  static void* working[WORKING];
  if (count < 2) return 2;
  for (;; usleep(4000)) {
    for (int step = 0; step < 100; ++step) {
      void** slot = &working[random() % WORKING];
      if (*slot != NULL) RELEASE(*slot);
      *slot = filled(16 + random() % 2000);
    }
    if (strcmp(words[1], "leak") == 0) lose();
    if (strcmp(words[1], "arena") == 0) use_arena();
  }
}
