/* Scenarios for WebAssembly, on wasi-libc's dlmalloc. */
#include <malloc.h>

#include "modules/scenario.h"

enum { page = 65536, ring_size = 256 };

#ifdef FORGETFUL
/* An allocator that never uses a block again, as some of the smallest do. */
void __wrap_free(void* block) { (void)block; }
#endif

static int blocks(struct state* state) {
  for (long left = state->n; left > 0; --left) free(touched(100));
  return 0;
}

/* 6 allocations of 632 bytes in all, and 6 frees. */
static int entry_points(struct state* state) {
  (void)state;
  void* aligned = NULL;
  const int error = posix_memalign(&aligned, 64, 128);
  free(aligned);
  free(realloc(malloc(10), 200));
  free(calloc(3, 10));
  free(aligned_alloc(256, 256));
  free(strdup("seven!!"));
  free(NULL);
  return error;
}

static void make_ring(struct state* state) { state->slots = calloc(ring_size, sizeof(void*)); }

static int churn(struct state* state) {
  void** slot = &state->slots[state->call % ring_size];
  free(*slot);
  *slot = touched(state->n);
  return 0;
}

static int leak(struct state* state) { return touched(state->n) == NULL; }

/* Grows memory by a page in each of its first n calls. */
static int grow(struct state* state) {
  return state->call <= state->n && __builtin_wasm_memory_grow(0, 1) == SIZE_MAX;
}

static int grow_at(struct state* state) {
  return state->call == state->n && __builtin_wasm_memory_grow(0, 1) == SIZE_MAX;
}

/* Memory cannot pass 4 GiB, and the module must be told so. */
static int grow_too_far(struct state* state) {
  (void)state;
  return __builtin_wasm_memory_grow(0, page) != SIZE_MAX;
}

static int run_away(struct state* state) {
  while (state->call == state->n) touched(page);
  return 0;
}

__attribute__((noinline)) static int trap_at(struct state* state) {
  if (state->call == state->n) __builtin_trap();
  return 0;
}

static int exit_at(struct state* state) {
  if (state->call < state->n) return 0;
  puts("giving up");
  exit(4);
}

static struct timespec now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time;
}

static int hang(struct state* state) {
  for (volatile long call = state->call; call == state->n;) continue;
  return 0;
}

static int busy(struct state* state) {
  const struct timespec began = now();
  for (struct timespec time = began;
       (time.tv_sec - began.tv_sec) * 1000 + (time.tv_nsec - began.tv_nsec) / 1000000 < state->n;)
    time = now();
  return 0;
}

static int seed_is(struct state* state) { return state->host->seed != (uint64_t)state->n; }

static int use_arena(struct state* state) {
  state->host->arena_reset(state->host);
  return state->host->arena_alloc(state->host, state->n, 16) == NULL;
}

const struct scenario scenarios[] = {{"blocks", blocks},
                                     {"entry_points", entry_points},
                                     {"churn", churn, make_ring},
                                     {"leak", leak},
                                     {"grow", grow},
                                     {"grow_at", grow_at},
                                     {"grow_too_far", grow_too_far},
                                     {"run_away", run_away},
                                     {"trap_at", trap_at},
                                     {"exit_at", exit_at},
                                     {"hang", hang},
                                     {"busy", busy},
                                     {"seed_is", seed_is},
                                     {"use_arena", use_arena},

                                     {NULL}};
