/* Workloads into which a regression can be planted: MORE_ALLOCATIONS a call, and TIME and MEMORY in percent.
 */
#include "scenario.h"

#ifndef MORE_ALLOCATIONS
#define MORE_ALLOCATIONS 0
#endif
#ifndef TIME
#define TIME 100
#endif
#ifndef MEMORY
#define MEMORY 100
#endif

enum { held_blocks = 320 * MEMORY, small_slots = 2000 };

static void replace(struct state* state, long slots, size_t size) {
  void** slot = &state->slots[below(state, slots)];
  free(*slot);
  *slot = touched(size);
}

static void fill(struct state* state, long slots, size_t size) {
  state->slots = calloc((size_t)slots, sizeof(void*));
  for (long slot = 0; slot < slots; ++slot) state->slots[slot] = touched(size);
}

__attribute__((noinline)) static void planted(void) {
  for (int left = MORE_ALLOCATIONS; left > 0; --left) free(malloc(24));
}

static void fill_small(struct state* state) { fill(state, small_slots, 200); }
static int churn(struct state* state) {
  for (int made = 0; made < 40; ++made) replace(state, small_slots, 16 + (size_t)below(state, 400));
  planted();
  return 0;
}

/* Counts into a table at random places. With n, it does only that share in percent of what TIME adds. */
static int work(struct state* state) {
  enum { entries = 512 };
  uint32_t* table = calloc(entries, sizeof *table);
  for (long step = 20 * (100 + (TIME - 100) * (state->n > 0 ? state->n : 100) / 100); step > 0; --step)
    ++table[below(state, entries)];
  free(table);
  return 0;
}

static void fill_large(struct state* state) { fill(state, held_blocks, 1000); }
static int hold(struct state* state) {
  for (int made = 0; made < 10; ++made) replace(state, held_blocks, 1000);
  return 0;
}

/* Its counts follow the clock. */
static int unsteady(struct state* state) {
  for (long left = state->n + nanoseconds() / 1000 % 3; left > 0; --left) free(malloc(8));
  planted();
  return 0;
}

const struct scenario scenarios[] = {
    {"churn", churn, fill_small}, {"work", work}, {"hold", hold, fill_large}, {"unsteady", unsteady}, {NULL},
};
