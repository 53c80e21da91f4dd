/* Calls that change with their process's age. Most spin by the clock, so that a busy machine changes little.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "scenario.h"

static int step_by(struct state* state, long percent) {
  spin(state->call > state->n ? percent / 2 : 50);
  return 0;
}
static int step(struct state* state) { return step_by(state, 300); }
static int step_and_leak(struct state* state) {
  touched(2000);
  return step(state);
}
static int small_step(struct state* state) { return step_by(state, 150); }
static int doubling_step(struct state* state) { return step_by(state, 210); }
static int steady(struct state* state) { return step_by(state, 100); }

/* It is slow from half of n calls up to n, and then fast again. */
static int recover(struct state* state) {
  spin(state->call > state->n / 2 && state->call <= state->n ? 250 : 50);
  return 0;
}

/* Every tenth call takes longer by as much again with each n calls, or always 20 times as long if n is 0. */
static int sweep(struct state* state) {
  spin(state->call % 10 != 0 ? 50 : state->n == 0 ? 1000 : 50 + 50 * state->call / state->n);
  return 0;
}

/* Healthy: a neighbour comes at call n, and slows every process that is past its first 400 calls. */
static int crowded(struct state* state) {
  if (state->call == state->n) close(creat("neighbour", 0600));
  spin(state->call > 400 && access("neighbour", F_OK) == 0 ? 150 : 50);
  return 0;
}

/* Its first n calls take 1 us, and the others 5. */
static int settle(struct state* state) {
  spin(state->call > state->n ? 5 : 1);
  return 0;
}

/* These do real work, which has tripled by call n: halfway there at once, or bit by bit. */
static int work(struct state* state, long percent) {
  for (long left = percent; left > 0; --left) free(touched(16 + (size_t)below(state, 2000)));
  return 0;
}
static int work_steps_up(struct state* state) { return work(state, state->call > state->n / 2 ? 300 : 100); }
static int work_climbs(struct state* state) { return work(state, 100 + 200 * state->call / state->n); }

/* glibc notices this, and tcmalloc does not. */
static int free_twice(struct state* state) {
  void* volatile block = malloc(100);
  free(block);
  if (state->call == state->n) free(block);
  return 0;
}

static int hang_in_twin(struct state* state) {
  while (state->call == state->n && dlsym(RTLD_DEFAULT, "heapsoak_counter") != NULL) pause();
  return 0;
}

static int fail_in_twin(struct state* state) {
  return state->call == state->n && dlsym(RTLD_DEFAULT, "heapsoak_counter") != NULL;
}

/* Only a young copy ends so early. */
static void crash_if_young(struct state* state) {
  if (state->call > 0 && state->call < state->n) raise(SIGSEGV);
}

const struct scenario scenarios[] = {{"step", step},
                                     {"step-and-leak", step_and_leak},
                                     {"small-step", small_step},
                                     {"doubling-step", doubling_step},
                                     {"recover", recover},
                                     {"sweep", sweep},
                                     {"crowded", crowded},
                                     {"settle", settle},
                                     {"work-steps-up", work_steps_up},
                                     {"work-climbs", work_climbs},
                                     {"free-twice", free_twice},
                                     {"hang-in-twin", hang_in_twin},
                                     {"fail-in-twin", fail_in_twin},
                                     {"crash-if-young", steady, NULL, crash_if_young},
                                     {NULL}};
