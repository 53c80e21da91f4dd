// replace_blocks THREADS PAIRS does nothing but free and malloc: PAIRS times on each thread, with 16 to 271
// bytes in 4,096 slots, both at random.

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { slot_count = 4096, most_threads = 64 };

static long pairs;

static void* replace(void* unused) {
  void* slots[slot_count] = {0};
  uint64_t random = 88172645463325252U;
  for (long left = pairs; left > 0; --left) {
    random ^= random << 13;
    random ^= random >> 7;
    random ^= random << 17;
    void** slot = &slots[random % slot_count];
    free(*slot);
    *slot = malloc(16 + (random >> 32) % 256);
  }
  return unused;
}

int main(int argc, char** argv) {
  const long threads = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  if (threads < 1 || threads > most_threads) return 2;
  pairs = strtol(argv[2], NULL, 10);
  pthread_t others[most_threads];
  for (long index = 1; index < threads; ++index) pthread_create(&others[index], NULL, replace, NULL);
  replace(NULL);
  for (long index = 1; index < threads; ++index) pthread_join(others[index], NULL);
  return 0;
}
