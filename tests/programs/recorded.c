// recorded SCENARIO [N] makes requests whose trace is known. Their sizes are from 7001 up, which libc does
// not use.

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { shelf_size = 64, most_threads = 1000 };

static long n;
static void* _Atomic shelf[shelf_size];
static pthread_barrier_t everyone;

static void on_threads(long count, void* (*work)(void*)) {
  static pthread_t threads[most_threads];
  pthread_barrier_init(&everyone, NULL, count);
  for (long index = 0; index < count; ++index) pthread_create(&threads[index], NULL, work, (void*)index);
  for (long index = 0; index < count; ++index) pthread_join(threads[index], NULL);
}

static void every_function(void) {
  void* first = malloc(7001);
  void* second = calloc(2, 3501);
  void* third = NULL;
  if (posix_memalign(&third, 256, 7003) != 0) abort();
  free(aligned_alloc(64, 7040));
  free(memalign(4096, 7005));
  void* grown = realloc(first, 700006);
  if (realloc(second, PTRDIFF_MAX) != NULL || malloc(PTRDIFF_MAX) != NULL) abort();
  free(NULL);
  free(third);
  free(grown);
}

// Whatever a thread takes from the shelf is another's block as often as not, and its address is soon reused.
static void* swap_blocks(void* number) {
  for (long round = 0; round < n; ++round) {
    void* block = atomic_exchange(&shelf[round % shelf_size], malloc(7001 + (long)number));
    free(round % 3 == 0 && block != NULL ? realloc(block, 9000 + round % 5000) : block);
  }
  return NULL;
}

static void swap(void) {
  on_threads(4, swap_blocks);
  for (long place = 0; place < shelf_size; ++place) free(shelf[place]);
}

// Each thread allocates a block, and frees its neighbour's.
static void* pass_on(void* number) {
  static void* blocks[most_threads];
  blocks[(long)number] = malloc(7001);
  pthread_barrier_wait(&everyone);
  free(blocks[((long)number + 1) % n]);
  return NULL;
}

static void crowd(void) { on_threads(n, pass_on); }

static void killed(void) {
  for (long made = 0; made < n; ++made) shelf[0] = malloc(7001);
  raise(SIGKILL);
}

static void pause_between(void) {
  void* block = malloc(7001);
  usleep(n * 1000);
  free(block);
}

static void leak(void) {
  for (long made = 0; made < n; ++made) {
    free(malloc(7001));
    if (made % 16 == 0) shelf[0] = malloc(7002);
  }
}

// Until there is a file named "stop".
static void serve(void) {
  while (access("stop", F_OK) != 0) {
    for (int made = 0; made < 1000; ++made) free(malloc(7001));
    usleep(1000);
  }
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"every_function", every_function}, {"swap", swap}, {"crowd", crowd}, {"killed", killed},
                   {"pause", pause_between},           {"leak", leak}, {"serve", serve}};
  n = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  for (size_t index = 0; argc > 1 && index < sizeof scenarios / sizeof *scenarios; ++index) {
    if (strcmp(argv[1], scenarios[index].name) != 0) continue;
    scenarios[index].run();
    return 0;
  }
  return 64;
}
