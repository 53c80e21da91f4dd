/* mimalloc asks for random bytes, and Emscripten 3.1.69 traps on that in a standalone module. A refusal is
 * enough. */
#include <stddef.h>

int getentropy(void* buffer, size_t size) {
  (void)buffer;
  (void)size;
  return -1;
}
