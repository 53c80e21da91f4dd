// fates NAME [WORD] lives and ends in one of the ways that a verdict must not miss, or must not blame.

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum { page = 4096, mib = 1 << 20 };

static const char* word = "";
static void* volatile kept;

static int is(const char* name) { return strcmp(word, name) == 0; }

static void tick(void) {
  free(kept = malloc(100));
  usleep(10000);
}

static void idle(void) {
  for (;;) tick();
}

static __attribute__((noinline)) void keep_from_request(void) { kept = memset(malloc(50000), 1, 50000); }

// Each lives 0.7 s. WORD is how it ends: fail, killed, piped, stopped, or well after it has been leaky or
// sound.
static void workers(void) {
  for (;; wait(NULL)) {
    if (fork() != 0) continue;
    for (int turn = 0; turn < 70; ++turn, tick()) {
      if (is("leaky")) keep_from_request();
    }
    if (is("killed") || is("stopped")) raise(is("killed") ? SIGKILL : SIGTERM);
    if (is("piped")) raise(SIGPIPE);
    exit(is("fail"));
  }
}

// As grep does, when it finds nothing.
static void helpers(void) {
  for (;; wait(NULL), tick()) {
    if (fork() == 0) exit(1);
  }
}

static void crashes_when_run_again(void) {
  const int is_again = open(word, O_CREAT | O_EXCL, 0600) < 0;
  for (int turn = 0; turn < 30; ++turn) tick();
  if (is_again) raise(SIGSEGV);
  idle();
}

// With the status WORD, once there is a file named `end`.
static void exits(void) {
  puts("ready");
  fflush(stdout);
  while (access("end", F_OK) != 0) tick();
  exit(atoi(word));
}

static pthread_mutex_t* locks;

static void make_locks(int sharing) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, sharing);
  locks = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (int index = 0; index < 2; ++index) pthread_mutex_init(locks + index, &kind);
}

static void* take_both(void* first) {
  for (;; tick()) {
    pthread_mutex_lock(first);
    usleep(50000);
    pthread_mutex_t* second = first == locks ? locks + 1 : locks;
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
  }
  return NULL;
}

// Two threads take two locks, in one order or `crosswise`. The main one goes on.
static void locking(void) {
  pthread_t thread;
  make_locks(PTHREAD_PROCESS_PRIVATE);
  pthread_create(&thread, NULL, take_both, locks);
  pthread_create(&thread, NULL, take_both, locks + is("crosswise"));
  idle();
}

// The same crosswise, in two processes.
static void locking_apart(void) {
  make_locks(PTHREAD_PROCESS_SHARED);
  take_both(locks + (fork() == 0));
}

static void write_files(int stays) {
  static char content[40000];
  char path[4096];
  for (int number = 0; number < 5000; ++number, tick()) {
    snprintf(path, sizeof path, "%s/part-%d", word, number);
    FILE* file = fopen(path, "w");
    fwrite(content, 1, sizeof content, file);
    fclose(file);
    snprintf(path, sizeof path, "%s/part-%d", word, number - 20);
    if (!stays) unlink(path);
  }
}

static void keeps_files(void) { write_files(1); }
static void rotates_files(void) { write_files(0); }

// It makes 200, and writes their ids to the file WORD.
static void keeps_segments(void) {
  enum { size = 100000 };
  FILE* ids = fopen(word, "w");
  for (int made = 0; made < 200; ++made, usleep(50000)) {
    const int id = shmget(IPC_PRIVATE, size, 0600);
    fprintf(ids, "%d\n", id);
    fflush(ids);
    shmdt(memset(shmat(id, NULL, 0), 1, size));
  }
}

static void touch_by_rows(char* memory, size_t size) {
  const size_t row = (size_t)16 * page;
  for (size_t at = 0;; at = (at + row) % size, usleep(10000)) memset(memory + at, 1, row);
}

// Of WORD MiB.
static void array(void) { touch_by_rows(calloc((size_t)atoi(word), mib), (size_t)atoi(word) * mib); }

static void reservation(void) {
  const size_t size = (size_t)400 * mib;
  touch_by_rows(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                size);
}

// Connections come and go, and the only pointer to each is in `epoll`, or else is disguised.
static void hidden_pointers(void) {
  enum { connections = 200 };
  static int descriptors[connections];
  static uintptr_t disguised[connections];
  const int poll = epoll_create1(0);
  for (size_t turn = 0;; ++turn) {
    const size_t slot = turn % connections;
    struct epoll_event event = {EPOLLIN};
    if (turn >= connections && is("epoll")) {
      eventfd_write(descriptors[slot], 1);
      epoll_wait(poll, &event, 1, -1);
      close(descriptors[slot]);
    } else if (turn >= connections) {
      event.data.u64 = ~disguised[slot];
    }
    free(event.data.ptr);
    event = (struct epoll_event){EPOLLIN, {memset(malloc(2000), 1, 2000)}};
    if (is("epoll")) epoll_ctl(poll, EPOLL_CTL_ADD, descriptors[slot] = eventfd(0, 0), &event);
    if (!is("epoll")) disguised[slot] = ~event.data.u64;
    if (turn >= connections) usleep(2000);
  }
}

// A cache fills, whose pointers are tagged, unaligned, or in a mapping that is read-only between its changes.
static void odd_pointers(void) {
  enum { slots = 20000 };
  static volatile uintptr_t tagged[slots];
  static volatile struct __attribute__((packed, aligned(8))) {
    char mark;
    void* blocks[slots];
  } packed;
  const size_t size = slots * sizeof(void*);
  void** guarded = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t slot = 0; slot < slots; ++slot, tick()) {
    tagged[slot] = (uintptr_t)malloc(1000) | (uintptr_t)(slot | 1) << 48;
    packed.blocks[slot] = malloc(1000);
    mprotect(guarded, size, PROT_READ | PROT_WRITE);
    guarded[slot] = malloc(1000);
    mprotect(guarded, size, PROT_READ);
  }
  exit(tagged[0] == 0 || packed.mark);
}

// So many processes wait beside one that leaks.
static void crowd(void) {
  for (int left = atoi(word); left > 0; --left) {
    if (fork() != 0) continue;
    for (;;) pause();
  }
  for (;; tick()) keep_from_request();
}

int main(int count, char** words) {
  static const struct {
    const char* name;
    void (*run)(void);
  } fates[] = {{"workers", workers},
               {"helpers", helpers},
               {"crashes-when-run-again", crashes_when_run_again},
               {"exits", exits},
               {"locking", locking},
               {"keeps-files", keeps_files},
               {"rotates-files", rotates_files},
               {"keeps-segments", keeps_segments},
               {"locking-apart", locking_apart},
               {"array", array},
               {"reservation", reservation},
               {"hidden-pointers", hidden_pointers},
               {"odd-pointers", odd_pointers},
               {"crowd", crowd},
               {"idle", idle}};
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (count > 2) word = words[2];
  for (size_t index = 0; count > 1 && index < sizeof fates / sizeof *fates; ++index) {
    if (strcmp(words[1], fates[index].name) == 0) fates[index].run();
  }
  return 2;
}
