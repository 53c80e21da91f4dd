// Keeps things at two sites, `accepted` and `other`, beside a heap that is renewed.
// Usage: two_leaks blocks|descriptors|mappings ACCEPTED OTHER, which are how many each keeps in 1,000 steps.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { block_bytes = 2000, mapping_bytes = 65536, renewed_blocks = 500 };

static const char* kind;
static void* volatile last;

static inline __attribute__((always_inline)) void keep_one(void) {
  if (strcmp(kind, "descriptors") == 0) {
    last = open("/dev/null", O_RDONLY) < 0 ? NULL : &kind;
  } else if (strcmp(kind, "mappings") == 0) {
    last = memset(mmap(NULL, mapping_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
                  mapping_bytes);
  } else {
    last = memset(malloc(block_bytes), 1, block_bytes);
  }
}

// Their bodies differ, so that the compiler keeps them apart.
__attribute__((noinline)) void accepted(void) {
  keep_one();
  last = NULL;
}

__attribute__((noinline)) void other(void) {
  keep_one();
  last = &kind;
}

int main(int count, char** words) {
  if (count != 4) return 2;
  kind = words[1];
  const long rates[] = {atol(words[2]), atol(words[3])};
  static void* renewed[renewed_blocks];
  for (long step = 0;; ++step) {
    for (int turn = 0; turn < 10; ++turn) {
      void** place = &renewed[random() % renewed_blocks];
      free(*place);
      *place = memset(malloc(200), 1, 200);
    }
    if ((step + 1) * rates[0] / 1000 > step * rates[0] / 1000) accepted();
    if ((step + 1) * rates[1] / 1000 > step * rates[1] / 1000) other();
    usleep(1000);
  }
}
