// Keeps a few small blocks from `planted` where they pin much freed memory, beside a larger and dense decoy.
// With `large`, the pins are most of its memory.
// Every block comes through one wrapper. Usage: pins between|among|above|arenas|large [SCALE]
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))

enum { most = 1 << 18, thread_count = 4 };

static size_t scale = 1;
static void* volatile kept[thread_count][most / 32];
static void* volatile decoys[most];
static volatile int not_a_tail_call;

static CALLED void* wrapper(size_t size) { return memset(malloc(size), 1, size); }

#define SITE(name)                        \
  static CALLED void* name(size_t size) { \
    void* block = wrapper(size);          \
    not_a_tail_call = __LINE__;           \
    return block;                         \
  }
SITE(planted)
SITE(passing)
SITE(decoy)

// One block in `every` is followed by one that stays.
static void burst(size_t thread, size_t count, size_t size, size_t every, size_t kept_size) {
  void* list = NULL;
  void** last = &list;
  for (size_t index = 1; index <= count; ++index) {
    last = *last = passing(size);
    *last = NULL;
    if (index % every == 0) kept[thread][index / every] = planted(kept_size);
  }
  while (list != NULL) {
    void* next = *(void**)list;
    free(list);
    list = next;
  }
}

static void* in_own_arena(void* thread) {
  burst((size_t)thread, 400 * scale, 40000, 10, 300);
  while (pause() != 0) continue;
  return NULL;
}

int main(int count, char** arguments) {
  const char* kind = count > 1 ? arguments[1] : "";
  if (count > 2) scale = strtoul(arguments[2], NULL, 10);
  for (size_t index = 0; index < 20000 * scale; ++index) decoys[index] = decoy(200);
  if (strcmp(kind, "between") == 0) burst(0, 1000 * scale, 60000, 2, 100);
  if (strcmp(kind, "among") == 0) burst(0, 60000 * scale, 1000, 32, 1000);
  if (strcmp(kind, "large") == 0) burst(0, 250 * scale, 30000, 1, 90000);
  if (strcmp(kind, "above") == 0) burst(0, 100000 * scale, 600, 100000 * scale, 2000);
  for (size_t thread = 0; strcmp(kind, "arenas") == 0 && thread < thread_count; ++thread) {
    pthread_t started;
    if (pthread_create(&started, NULL, in_own_arena, (void*)thread) != 0) abort();
  }
  while (1) {
    free(passing(48));
    usleep(1000);
  }
}
