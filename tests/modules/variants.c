/* Variants for `compare`. Unless one says otherwise, the checksum is that of the call's number and input. */
#include <fcntl.h>
#include <unistd.h>

#include "scenario.h"

enum { ring_size = 256 };

static void make_ring(struct state* state) { state->slots = calloc(ring_size, sizeof(void*)); }

/* Replaces n blocks of 16 to 271 bytes. Its time is in proportion to n. */
static int churn(struct state* state) {
  for (long step = 0; step < state->n; ++step) {
    void** slot = &state->slots[below(state, ring_size)];
    free(*slot);
    *slot = touched(16 + below(state, 256));
  }
  return 0;
}

/* Allocates n blocks of 100 bytes, and 500 more in its first call. */
static int blocks(struct state* state) {
  for (long left = state->n + (state->call == 1 ? 500 : 0); left > 0; --left) free(touched(100));
  return 0;
}

static int nothing(struct state* state) {
  (void)state;
  return 0;
}

static int fail_at(struct state* state) { return state->call == state->n; }

static int leak(struct state* state) { return touched(state->n) == NULL; }

/* Keeps a mebibyte in each of its first n calls. */
static int fill(struct state* state) { return state->call <= state->n && touched(1 << 20) == NULL; }

static void sign_in(struct state* state) {
  (void)state;
  printf("process %d\n", getpid());
}

/* Each process that makes a call adds a byte to the file `visits`, and the nth of them aborts. */
static int abort_in_process(struct state* state) {
  if (state->call > 1) return 0;
  const int file = open("visits", O_WRONLY | O_CREAT | O_APPEND, 0600);
  if (write(file, "x", 1) != 1) return 1;
  if (lseek(file, 0, SEEK_CUR) == state->n) abort();
  return close(file);
}

const struct scenario scenarios[] = {{"churn", churn, make_ring},
                                     {"blocks", blocks},
                                     {"nothing", nothing, sign_in},
                                     {"wrong_at", nothing},
                                     {"fail_at", fail_at},
                                     {"leak", leak},
                                     {"fill", fill},
                                     {"abort_in_process", abort_in_process},
                                     {NULL}};

uint64_t heapsoak_checksum(void* opaque) {
  const struct state* state = opaque;
  /* Neither the time nor the counts may include this. */
  free(touched(8));
  if (strcmp(state->scenario->name, "wrong_at") == 0 && state->call == state->n) return UINT64_MAX;
  return (uint64_t)state->call * 256 + (state->size > 0 ? state->data[0] : 0);
}
