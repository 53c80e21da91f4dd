// leaky SETTING BYTES SEED replaces blocks of a working set, and keeps BYTES a second for ever. The seed
// chooses the sizes. leaky.py, leaky.mjs and Leaky.java do the same. By SETTING, it also has:
//   plain: nothing else      sawtooth: a batch that is built and dropped      cache: one that fills in
//   seconds

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { leaked_size = 200, batch_block = 8000, most_slots = 20000 };

static void* volatile kept;

static void* filled(size_t size) { return memset(malloc(size), 1, size); }

static __attribute__((noinline)) void keep_for_ever(void) {
  void** block = filled(leaked_size);
  *block = kept;
  kept = block;
}

static void replace_one(void** slots, long count, long most_bytes) {
  void** slot = &slots[random() % count];
  free(*slot);
  *slot = filled(16 + (size_t)(random() % most_bytes));
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char** words) {
  static void *working[most_slots], *cache[most_slots], *batch[most_slots];
  if (count != 4) return 2;
  srandom((unsigned)atoi(words[3]));
  const long slots = 2000 + random() % 6000;
  const long cached = 3000 + random() % 3000;
  const long batch_size = 2000 + random() % 3000;
  for (long step = 0; step < 8 * slots; ++step) replace_one(working, slots, 1000);
  const double start = seconds();
  for (long leaked = 0, in_batch = 0;; usleep(10000)) {
    for (int step = 0; step < 20; ++step) {
      replace_one(working, slots, 1000);
      if (strcmp(words[1], "cache") == 0) replace_one(cache, cached, 4000);
      if (strcmp(words[1], "sawtooth") == 0) batch[in_batch++] = filled(batch_block);
    }
    if (in_batch >= batch_size) {
      while (in_batch > 0) free(batch[--in_batch]);
    }
    for (; (double)leaked < atof(words[2]) * (seconds() - start); leaked += leaked_size) keep_for_ever();
  }
}
