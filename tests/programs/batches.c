// Frees 24 MiB of 64 KiB buffers between small blocks that stay, which glibc cannot give back unless it maps
// each. Usage: batches HOW [N]
//   work N    does N rounds of arithmetic afterwards, and exits
//   clock N   exits after N milliseconds
//   endless   never exits
//   lean      the same, without the buffers
//   fussy     the same as endless, but aborts if glibc is given a trim_threshold
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { buffer_count = 384, buffer_size = 64 << 10 };

static void* volatile survivors[buffer_count];

static void leave_holes(void) {
  static void* buffers[buffer_count];
  for (int index = 0; index < buffer_count; ++index) {
    buffers[index] = memset(malloc(buffer_size), 1, buffer_size);
    survivors[index] = malloc(200);
  }
  for (int index = 0; index < buffer_count; ++index) free(buffers[index]);
}

static long milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int count, char** arguments) {
  const char* how = count > 1 ? arguments[1] : "";
  const long amount = count > 2 ? atol(arguments[2]) : 0;
  const long start = milliseconds();
  const char* tunables = getenv("GLIBC_TUNABLES");
  if (strcmp(how, "fussy") == 0 && tunables != NULL && strstr(tunables, "trim_threshold") != NULL) abort();
  if (strcmp(how, "lean") != 0) leave_holes();
  if (strcmp(how, "work") == 0) {
    for (volatile long step = 0; step < amount * 1000000; ++step) continue;
    return 0;
  }
  while (strcmp(how, "clock") != 0 || milliseconds() - start < amount) {
    free(malloc(buffer_size / 4));
    usleep(2000);
  }
  return 0;
}
