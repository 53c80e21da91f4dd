// behaviours NAME does one thing that a watcher must get right.

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const size_t mib = 1 << 20;
static void* volatile kept;

static void* touched(size_t bytes) { return memset(malloc(bytes), 1, bytes); }

static void idle(void) {
  for (;;) {
    free(touched(100));
    usleep(1000);
  }
}

static void leak(void) {
  for (;;) {
    kept = touched(8000);
    usleep(1000);
  }
}

__attribute__((noinline)) static void leak_large(void) { kept = touched(6000); }
__attribute__((noinline)) static void leak_small(void) { kept = touched(2000); }

static void leak_twice(void) {
  for (;; usleep(1000)) {
    leak_large();
    leak_small();
  }
}

static void map_forever(void) {
  for (;;) {
    memset(mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 8192);
    free(touched(100));
    usleep(1000);
  }
}

// Small records come to lie between large aligned buffers, whose holes glibc then cannot use again.
static void* churn_aligned(void* unused) {
  static void* buffers[64];
  static void* records[20000];
  for (size_t index = 0; index < 20000; ++index) records[index] = touched(16 + index % 113);
  unsigned seed = 1;
  for (int step = 0; step < 200000; ++step) {
    if (step % 200 == 0) usleep(2000);
    void** buffer = &buffers[rand_r(&seed) % 64];
    void** record = &records[rand_r(&seed) % 20000];
    const size_t size = 32768 + rand_r(&seed) % 65536;
    free(*buffer);
    free(*record);
    *record = touched(16 + rand_r(&seed) % 113);
    char* bytes = *buffer = memalign(64, size);
    for (size_t at = 0; at < size; at += 4096) bytes[at] = 1;
  }
  return unused;
}

// On a thread, for which glibc maps an arena behind every hook.
static void fragment(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, churn_aligned, NULL);
  pthread_join(thread, NULL);
}

static void run_away(void) {
  for (;;) kept = touched(mib);
}

static void spike(void) {
  usleep(100000);
  free(touched(100 * mib));
  idle();
}

static void share_with_three_children(void) {
  kept = touched(64 * mib);
  for (int child = 0; child < 3; ++child) {
    if (fork() == 0) break;
  }
  idle();
}

static void* churn(void* unused) {
  for (size_t size = 1;; size = size * 7 % 300007) free(malloc(size));
  return unused;
}

// Forks while other threads are inside the allocator and the probe.
static void fork_among_threads(void) {
  pthread_t thread;
  for (int started = 0; started < 2; ++started) pthread_create(&thread, NULL, churn, NULL);
  for (int forks = 0; forks < 100; ++forks) {
    if (fork() == 0) {
      for (size_t size = 1; size < 4 * mib; size *= 2) free(malloc(size));
      _exit(0);
    }
    int status = 1;
    if (wait(&status) < 0 || status != 0) exit(1);
  }
}

static void* keep_idling(void* unused) {
  kept = touched(32 * mib);
  idle();
  return unused;
}

static void end_first_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, keep_idling, NULL);
  pthread_exit(NULL);
}

// Leaves a process in a session of its own that ignores SIGTERM, and writes its id to the file "orphan".
static void leave_orphan(void) {
  if (fork() == 0) {
    setsid();
    signal(SIGTERM, SIG_IGN);
    const pid_t orphan = fork();
    if (orphan == 0) idle();
    FILE* file = fopen("orphan", "a");
    fprintf(file, "%d\n", orphan);
    _exit(fclose(file));
  }
  wait(NULL);
}

static void leave_orphan_and_idle(void) {
  leave_orphan();
  idle();
}

static void do_nothing(void) {}

static void ask_for_too_much(void) {
  const struct rlimit no_room = {0, 0};
  setrlimit(RLIMIT_AS, &no_room);
  for (int asked = 0; asked < 2000; ++asked) {
    if (malloc(64 * mib) != NULL) exit(1);
  }
}

// Each depth of each way is a stack of its own.
__attribute__((noinline)) static void descend(unsigned way) {
  if (way <= 1) {
    kept = touched(104);
  } else if (way % 2 == 0) {
    descend(way / 2);
    kept = NULL;
  } else {
    descend(way / 2);
    kept = stdout;
  }
}

// More stacks and more live blocks than the probe has room for.
static void crowd(void) {
  for (unsigned block = 0; block < 420000; ++block) descend(0x4000 + block % 0x4000);
  idle();
}

// The aligned blocks come last, since their offcuts depend on where the heap begins.
static void print_blocks(void) {
  for (size_t size = 1; size < 100000; size = size * 3 + 1)
    printf("%zu %zu\n", malloc_usable_size(malloc(size)), malloc_usable_size(calloc(1, size)));
  for (size_t size = 1; size < 100000; size = size * 3 + 1) {
    const uintptr_t aligned = (uintptr_t)memalign(256, size) | (uintptr_t)aligned_alloc(256, 256 * size);
    printf("%zu %d\n", size, aligned % 256 == 0);
  }
}

// The library whose malloc_usable_size answers, which the probe does not replace.
static void print_allocator(void) {
  Dl_info info = {0};
  dladdr(dlsym(RTLD_DEFAULT, "malloc_usable_size"), &info);
  printf("allocator %s\n", info.dli_fname);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } behaviours[] = {{"idle", idle},
                    {"leak", leak},
                    {"leak_twice", leak_twice},
                    {"map", map_forever},
                    {"fragment", fragment},
                    {"run_away", run_away},
                    {"spike", spike},
                    {"share", share_with_three_children},
                    {"fork_among_threads", fork_among_threads},
                    {"end_first_thread", end_first_thread},
                    {"leave_orphan", leave_orphan},
                    {"leave_orphan_and_idle", leave_orphan_and_idle},
                    {"do_nothing", do_nothing},
                    {"ask_for_too_much", ask_for_too_much},
                    {"crowd", crowd},
                    {"print_blocks", print_blocks},
                    {"print_allocator", print_allocator}};
  for (size_t index = 0; argc > 1 && index < sizeof behaviours / sizeof *behaviours; ++index) {
    if (strcmp(argv[1], behaviours[index].name) != 0) continue;
    behaviours[index].run();
    return 0;
  }
  return 2;
}
