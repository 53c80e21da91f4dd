/* A module with 64-bit memory, and no C library. It fails a call unless its input starts as its first param
 * does. */
#include <stddef.h>

#define IMPORT(name) __attribute__((import_module("heapsoak"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

IMPORT("param_value") size_t param_value(size_t index, char* buffer, size_t capacity);

static char input[64];
static char wanted[8];

EXPORT("heapsoak_input") char* heapsoak_input(size_t size) { return size <= sizeof input ? input : NULL; }
EXPORT("heapsoak_start") int heapsoak_start(void) { return param_value(0, wanted, sizeof wanted) == 0; }
EXPORT("heapsoak_state") void* heapsoak_state(void) { return wanted; }

EXPORT("heapsoak_call") int heapsoak_call(const char* state, const char* data, size_t size) {
  return size > 0 && data[0] != state[0];
}
