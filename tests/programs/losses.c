// Leaks in one way, through a wrapper, beside a busy function and a full cache. It exits after ROUNDS, if
// that is given. Usage: losses forgotten|list|tree|cycle|global|thread|mapped|forked|nothing [ROUNDS]
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))

struct node {
  struct node* next;
  void* payload;
  long filler;
};

enum { cache_size = 2000 };

static void* volatile cache[cache_size];
static struct node* volatile registry;
static void* volatile sink;
static const char* way = "";
static long rounds = -1;

static CALLED void* wrapper(size_t size) { return sink = memset(malloc(size), 0, size); }

static CALLED void busy(long round) {
  for (int step = 0; step < 20; ++step) free(wrapper(16 + (size_t)step * 50));
  free(cache[round % cache_size]);
  cache[round % cache_size] = wrapper(500);
}

static CALLED struct node* make_node(struct node* next) {
  struct node* node = wrapper(sizeof *node);
  node->next = next;
  return node;
}

static CALLED void add_payload(struct node* node) { node->payload = wrapper(400); }

static CALLED void forget(void) {
  wrapper(96);
  sink = NULL;
}

static CALLED void lose_chain(int length, int is_cycle) {
  struct node* last = make_node(NULL);
  struct node* first = last;
  for (int step = 1; step < length; ++step) first = make_node(first);
  if (is_cycle) last->next = first;
  if (is_cycle || length == 1) add_payload(first);
  sink = NULL;
}

static int is(const char* name) { return strcmp(way, name) == 0; }

static void* work(void* unused) {
  struct node* volatile own = NULL;
  struct node* owner = mmap(NULL, sizeof *owner, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (long round = 0; round != rounds; ++round) {
    busy(round);
    if (is("forgotten") || is("forked")) forget();
    if (is("list")) lose_chain(5, 0);
    if (is("tree")) lose_chain(1, 0);
    if (is("cycle")) lose_chain(2, 1);
    if (is("global")) add_payload(registry = make_node(registry));
    if (is("thread")) add_payload(own = make_node(own));
    if (is("mapped")) {
      if (round == 0) owner->next = make_node(NULL);
      add_payload(own = owner->next->next = make_node(own));
    }
    sink = NULL;
    if (rounds < 0) usleep(1000);
  }
  return unused;
}

int main(int count, char** arguments) {
  if (count > 1) way = arguments[1];
  if (count > 2) rounds = atol(arguments[2]);
  for (long round = 0; round < cache_size; ++round) busy(round);
  if (is("forked") && fork() != 0) return wait(NULL) < 0;
  // A child has a cache of its own before it starts its work, and from later than the moment of the fork.
  if (is("forked")) usleep(50000);
  for (long round = 0; is("forked") && round < cache_size; ++round) busy(round);
  if (!is("thread")) return work(NULL) != NULL;
  pthread_t thread;
  return pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0;
}
