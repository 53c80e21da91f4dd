/* Calls whose counts, times and failures are known. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

static int nothing(struct state* state) { return state == NULL; }

static void churn(long count) {
  for (long i = 0; i < count; ++i) free(touched(100));
}

static int allocate(struct state* state) {
  churn(state->n);
  return 0;
}

/* One allocation a call, and n on call 50. */
static int burst(struct state* state) {
  churn(state->call == 50 ? state->n : 1);
  return 0;
}

static int by_seed(struct state* state) {
  churn(below(state, 100));
  return 0;
}

static int by_thread(struct state* state) {
  churn(1 + (long)state->host->thread_index);
  return 0;
}

static void* churn_on_thread(void* state) {
  churn(((struct state*)state)->n);
  return NULL;
}

static int on_new_thread(struct state* state) {
  pthread_t thread;
  return pthread_create(&thread, NULL, churn_on_thread, state) != 0 || pthread_join(thread, NULL) != 0;
}

static void keep_a_mebibyte(struct state* state) {
  state->slots = calloc(1024, sizeof(void*));
  for (int i = 0; i < 1024; ++i) state->slots[i] = touched(1000);
}

/* n MiB for an instant, on call 777. */
static int peak(struct state* state) {
  if (state->call != 777) return 0;
  const size_t size = (size_t)state->n << 20;
  return munmap(touch(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size),
                size);
}

static int busy(struct state* state) {
  spin(state->n);
  return 0;
}

/* The first 20 calls take n microseconds. */
static int cold_start(struct state* state) {
  spin(state->call <= 20 ? state->n : 10);
  return 0;
}

/* A failed search allocates, so it is done once, in set-up. */
static int on_jemalloc = 0;
static void find_jemalloc(struct state* state) {
  (void)state, on_jemalloc = dlsym(RTLD_DEFAULT, "mallctl") != NULL;
}

static int slow_on_jemalloc(struct state* state) {
  spin(on_jemalloc ? state->n : 5);
  return allocate(&(struct state){.n = 2});
}

static int crash(struct state* state) {
  if (state->call != state->n) return 0;
  puts("about to crash");
  return raise(SIGSEGV);
}

static int crash_on_jemalloc(struct state* state) { return on_jemalloc ? crash(state) : 0; }
static int crash_when_counted(struct state* state) {
  return dlsym(RTLD_DEFAULT, "heapsoak_counter") ? crash(state) : 0;
}
static void abort_now(struct state* state) { (void)state, abort(); }

static int leave(struct state* state) {
  if (state->call == state->n) exit(0);
  return 0;
}

static int hang(struct state* state) {
  while (state->call == state->n) pause();
  return 0;
}

static int run_away(struct state* state) {
  while (state->call == state->n) touched(1 << 20);
  return 0;
}

/* On huge pages, where the kernel has them. */
static int run_away_huge(struct state* state) {
  const size_t size = 64 << 20;
  while (state->call == state->n) {
    void* block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(block, size, MADV_HUGEPAGE);
    touch(block, size);
  }
  return 0;
}

static int fail_every(struct state* state) { return state->call % state->n == 0 ? 3 : 0; }

/* Skips an input that starts with 's', after 50 allocations. Otherwise allocates once for each byte. */
static int by_input(struct state* state) {
  const int skip = state->size > 0 && state->data[0] == 's';
  churn(skip ? 50 : (long)state->size);
  return skip ? HEAPSOAK_SKIP : 0;
}

static int print_input(struct state* state) { return printf("%.*s\n", (int)state->size, state->data) < 0; }
static int chatter(struct state* state) { return printf("call %0100ld\n", state->call) < 0; }

/* Takes n bytes from the arena, and resets it every tenth call. */
static int use_arena(struct state* state) {
  if (state->call % 10 == 1) state->host->arena_reset(state->host);
  void* block = state->host->arena_alloc(state->host, (size_t)state->n, 64);
  return block == NULL || (uintptr_t)touch(block, (size_t)state->n) % 64 != 0;
}

static int need_env(struct state* state) { return getenv("HEAPSOAK_TEST_VARIANT") == NULL || state == NULL; }

const struct scenario scenarios[] = {
    {"allocate", allocate},
    {"burst", burst},
    {"by-seed", by_seed},
    {"by-thread", by_thread},
    {"on-new-thread", on_new_thread},
    {"keep-a-mebibyte", nothing, keep_a_mebibyte},
    {"peak", peak},
    {"busy", busy},
    {"cold-start", cold_start},
    {"slow-on-jemalloc", slow_on_jemalloc, find_jemalloc},
    {"crash", crash},
    {"crash-on-jemalloc", crash_on_jemalloc, find_jemalloc},
    {"crash-when-counted", crash_when_counted},
    {"crash-in-init", nothing, abort_now},
    {"crash-in-fini", nothing, NULL, abort_now},
    {"exit", leave},
    {"hang", hang},
    {"run-away", run_away},
    {"run-away-huge", run_away_huge},
    {"fail-every", fail_every},
    {"by-input", by_input},
    {"print-input", print_input},
    {"chatter", chatter},
    {"arena", use_arena},
    {"need-env", need_env},
    {NULL},
};
