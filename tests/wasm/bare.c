/* A module that knows nothing of heapsoak's header. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static unsigned char buffer[64];

unsigned char* heapsoak_input(size_t size) { return size <= sizeof buffer ? buffer : NULL; }

#ifdef IMPORTING
int ask_the_browser(void);
#endif

#ifdef WITH_INIT
struct host {
  size_t size;
  uint64_t seed;
  uint32_t thread_index, thread_count;
  const char** params;
  size_t param_count;
};

/* Refuses unless the seed is 5 and the one param is colour: red. */
int heapsoak_init(const struct host* host, void** state) {
  *state = buffer;
  return host->seed != 5 || host->param_count != 1 || strcmp(host->params[1], "red") != 0;
}
#endif

/* Skips the input "skip", and fails on the input "bad". */
int heapsoak_call(void* state, const unsigned char* data, size_t size) {
  (void)state;
#ifdef IMPORTING
  if (ask_the_browser()) return 1;
#endif
#ifdef AGEING
  static long calls;
  ++calls;
  for (volatile long step = 0; step < 2000 + calls * 8; ++step) continue;
#endif
#ifdef WITH_INIT
  if (state != buffer) return 1;
#endif
  if (size == 4 && memcmp(data, "skip", 4) == 0) return -1;
  return size == 3 && memcmp(data, "bad", 3) == 0 ? 9 : 0;
}
