/* Calls that change with their process's age. Most spin by the clock, so that a busy machine changes little.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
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

/* Healthy: every nth call takes 20 times as long. */
static int sweep(struct state* state) {
  spin(state->call % state->n != 0 ? 50 : 1000);
  return 0;
}

/* Every 250th call waits ever longer, and 40 ms by call n. */
static int rare_wait(struct state* state) {
  spin(20);
  return state->call % 250 == 0 ? usleep((useconds_t)(40000 * state->call / state->n)) : 0;
}

/* Healthy: call n alone is long. */
static int one_long_call(struct state* state) {
  spin(state->call == state->n ? 1500000 : 50);
  return 0;
}

/* Healthy: from call n on, the 4 MiB that every 50th call touches are given back in between. */
static int refault(struct state* state) {
  static _Alignas(4096) char pages[4 << 20];
  spin(20);
  if (state->call % 50 != 0) return 0;
  if (state->call > state->n) madvise(pages, sizeof pages, MADV_DONTNEED);
  madvise(pages, sizeof pages, MADV_NOHUGEPAGE);
  touch(pages, sizeof pages);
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
/* Every 500th call has the work of 8,000 others by call n. */
static int rare_work_climbs(struct state* state) {
  return work(state, state->call % 500 != 0 ? 50 : 50 + 400000 * state->call / state->n);
}
/* Healthy: one call in n, by chance, has the work of n others. */
static int rare_work(struct state* state) {
  return work(state, below(state, state->n) != 0 ? 50 : 50 * state->n);
}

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
                                     {"rare-wait", rare_wait},
                                     {"one-long-call", one_long_call},
                                     {"refault", refault},
                                     {"crowded", crowded},
                                     {"settle", settle},
                                     {"work-steps-up", work_steps_up},
                                     {"work-climbs", work_climbs},
                                     {"rare-work-climbs", rare_work_climbs},
                                     {"rare-work", rare_work},
                                     {"free-twice", free_twice},
                                     {"hang-in-twin", hang_in_twin},
                                     {"fail-in-twin", fail_in_twin},
                                     {"crash-if-young", steady, NULL, crash_if_young},
                                     {NULL}};
