// A nearly idle service, of which hundreds fit on a host. It fills a cache in its first second, and then
// keeps replacing its entries. Usage: tiny_service [LEAKED_BYTES_A_SECOND [TICKS_A_SECOND]]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { entries = 256, leaked_block = 1000 };

static void* filled(size_t size) {
  void* block = malloc(size);
  if (block == NULL) abort();
  return memset(block, 1, size);
}

int main(int count, char** words) {
  const long leak = count > 1 ? atol(words[1]) : 0;
  const long ticks = count > 2 ? atol(words[2]) : 20;
  static void* cache[entries];
  unsigned seed = getpid();
  puts("ready");
  fflush(stdout);
  for (long next = 0, owed = 0;; usleep(1000000 / ticks)) {
    for (const long last = next + entries / ticks; next < last; ++next) {
      free(cache[next % entries]);
      cache[next % entries] = filled(16 + rand_r(&seed) % 2000);
    }
    for (owed += leak / ticks; owed >= leaked_block; owed -= leaked_block) filled(leaked_block);
  }
}
