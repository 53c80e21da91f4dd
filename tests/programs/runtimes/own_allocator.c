// For an allocator that is linked in, whose functions ALLOCATE and RELEASE name.
// Usage: own_allocator healthy|leak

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

int main(int count, char** words) {
  static void* working[WORKING];
  for (unsigned turn = 0; count > 1; ++turn, usleep(4000)) {
    for (int step = 0; step < 100; ++step) {
      void** slot = &working[random() % WORKING];
      if (*slot != NULL) RELEASE(*slot);
      *slot = filled(16 + random() % 2000);
    }
    if (strcmp(words[1], "leak") == 0) lose();
  }
  return 2;
}
