/* The interface between heapsoak and a workload module: a shared library with C linkage. */
#ifndef HEAPSOAK_WORKLOAD_H
#define HEAPSOAK_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEAPSOAK_EXPORT __attribute__((visibility("default")))

/* What heapsoak_call returns for an input that it does not want. The call stays out of per-call figures. */
#define HEAPSOAK_SKIP (-1)

struct heapsoak_param {
  const char* name;
  const char* value;
};

/* One for each thread, valid until heapsoak_fini returns. Fields are only ever added at the end, so
 * compare `size` with a field's offset before using one that an older heapsoak may lack. */
struct heapsoak_host {
  size_t size;
  uint64_t seed; /* the same on every thread */
  uint32_t thread_index;
  uint32_t thread_count;
  const struct heapsoak_param* params;
  size_t param_count;

  /* This thread's bump arena, which lies outside the measured heap. `alignment` is a power of two.
   * Gives NULL, and says so once in the log, when the arena is full. */
  void* (*arena_alloc)(const struct heapsoak_host* host, size_t size, size_t alignment);
  /* Frees all that arena_alloc gave this thread. */
  void (*arena_reset)(const struct heapsoak_host* host);
  size_t arena_size;
};

/* Required. Does one unit of work, and returns 0, HEAPSOAK_SKIP, or a positive number if it failed.
 * `data` is read-only. Without inputs, `size` is 0. */
HEAPSOAK_EXPORT int heapsoak_call(void* state, const uint8_t* data, size_t size);

/* Optional. Runs once on each thread, one thread at a time. To refuse, print why and return non-zero. */
HEAPSOAK_EXPORT int heapsoak_init(const struct heapsoak_host* host, void** state);

/* Optional. Runs once on each thread, one thread at a time, after the last sample. */
HEAPSOAK_EXPORT void heapsoak_fini(void* state);

/* Optional. A checksum of the result of this thread's latest call, by which variants of a workload can be
 * shown to agree. It is called between calls, and is neither timed nor counted. */
HEAPSOAK_EXPORT uint64_t heapsoak_checksum(void* state);

/* The value of one of the config's `params`, or `fallback`. */
static inline const char* heapsoak_param_value(const struct heapsoak_host* host, const char* name,
                                               const char* fallback) {
  for (size_t i = 0; i < host->param_count; ++i) {
    if (strcmp(host->params[i].name, name) == 0) return host->params[i].value;
  }
  return fallback;
}

#ifdef __cplusplus
}
#endif

#ifdef __wasm__
#include "wasm.h"
#endif

#endif
