/* A fuzz target that loses 96 bytes for each input with "<!" in it, and 2,000 for each with "&&&". */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void* volatile lost;

__attribute__((noinline)) static void read_comment(void) {
  lost = malloc(96);
  memset(lost, 1, 96);
}

__attribute__((noinline)) static void read_entities(void) {
  lost = malloc(2000);
  memset(lost, 1, 2000);
}

static int has(const uint8_t* data, size_t size, const char* mark) {
  for (size_t at = 0; at + strlen(mark) <= size; ++at) {
    if (memcmp(data + at, mark, strlen(mark)) == 0) return 1;
  }
  return 0;
}

__attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (has(data, size, "<!")) read_comment();
  if (has(data, size, "&&&")) read_entities();
  return 0;
}
