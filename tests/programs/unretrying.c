// Has no signal handler, and so takes any call that fails or ends early as fatal: it names the call in the
// file `disturbed`, and exits with 1. Each kind of call has a thread, in this process and in a child. Usage:
// unretrying [ROUNDS]. Without a number it never ends.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { size = 1 << 19, morsel = 1 << 16, hour = 3600 };
enum Way {
  by_write,
  by_writev,
  by_pwritev2,
  by_send,
  by_sendmsg,
  by_recv,
  by_recvmsg,
  by_low_water,
  by_recvmmsg,
  way_count
};

struct Stream {
  enum Way way;
  int ends[2];
  atomic_long rounds;
};

static struct Stream streams[way_count];
static unsigned char pattern[size];
static pid_t child;

static void check(int holds, const char* call) {
  if (holds) return;
  FILE* file = fopen("disturbed", "a");
  fprintf(file, "%s: %m\n", call);
  fclose(file);
  _exit(1);
}

static void start(void* (*work)(void*), void* argument) {
  pthread_t thread;
  check(pthread_create(&thread, NULL, work, argument) == 0, "pthread_create");
}

// None of these is ever to return.
static void* wait_for_ever(void* name) {
  const struct timespec long_time = {hour, 0};
  const struct timeval timeout = {hour, 0};
  struct epoll_event event;
  sigset_t signals;
  sigemptyset(&signals);
  int pair[2];
  if (strcmp(name, "epoll_wait") == 0) epoll_wait(epoll_create1(0), &event, 1, -1);
  if (strcmp(name, "epoll_pwait") == 0)
    syscall(SYS_epoll_pwait, epoll_create1(0), &event, 1, hour * 1000, &signals, 8);
  if (strcmp(name, "poll") == 0) poll(NULL, 0, -1);
  if (strcmp(name, "nanosleep") == 0) nanosleep(&long_time, NULL);
  if (strcmp(name, "waitpid") == 0) waitpid(child, NULL, WUNTRACED | WCONTINUED);
  if (strcmp(name, "sigtimedwait") == 0) {
    for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) sigaddset(&signals, number);
    sigaddset(&signals, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    sigtimedwait(&signals, NULL, &long_time);
  }
  if (strcmp(name, "recv") == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0) {
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    recv(pair[0], &event, 1, 0);
  }
  if (strcmp(name, "io_getevents") == 0) {
    aio_context_t context = 0;
    struct io_event done;
    if (syscall(SYS_io_setup, 1, &context) != 0) return NULL;
    syscall(SYS_io_getevents, context, 1, 1, &done, NULL);
  }
  if (strcmp(name, "io_uring_enter") == 0) {
    const long ring = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
    if (ring < 0) return NULL;
    syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0);
  }
  check(0, name);
  return NULL;
}

static ssize_t receive_datagrams(int end, unsigned char* data) {
  struct iovec parts[size / morsel];
  struct mmsghdr messages[size / morsel];
  for (size_t index = 0; index < size / morsel; ++index) {
    parts[index] = (struct iovec){data + index * morsel, morsel};
    messages[index] = (struct mmsghdr){.msg_hdr = {.msg_iov = &parts[index], .msg_iovlen = 1}};
  }
  return (ssize_t)recvmmsg(end, messages, size / morsel, 0, NULL) * morsel;
}

// The whole pattern in one call, which is half done for most of its time.
static void* move_at_once(void* argument) {
  struct Stream* stream = argument;
  const int end = stream->ends[stream->way < by_recv];
  for (;; ++stream->rounds) {
    unsigned char* data = stream->way < by_recv ? pattern : calloc(1, size);
    struct iovec parts[] = {
        {data, 1000}, {data + 1000, 0}, {data + 1000, 300000}, {data + 301000, size - 301000}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 4};
    ssize_t done = 0;
    if (stream->way == by_write) done = write(end, data, size);
    if (stream->way == by_writev) done = writev(end, parts, 4);
    if (stream->way == by_pwritev2) done = pwritev2(end, parts, 4, -1, 0);
    if (stream->way == by_send) done = send(end, data, size, 0);
    if (stream->way == by_sendmsg) done = sendmsg(end, &message, 0);
    if (stream->way == by_recv) done = recv(end, data, size, MSG_WAITALL);
    if (stream->way == by_recvmsg) done = recvmsg(end, &message, MSG_WAITALL);
    if (stream->way == by_low_water) done = read(end, data, size);
    if (stream->way == by_recvmmsg) done = receive_datagrams(end, data);
    char name[32];
    snprintf(name, sizeof name, "way %d moved %zd", stream->way, done);
    check(done == size && memcmp(data, pattern, size) == 0, name);
    if (data != pattern) free(data);
  }
  return NULL;
}

static void* move_slowly(void* argument) {
  const struct Stream* stream = argument;
  unsigned char data[morsel];
  for (size_t at = 0;; at %= size) {
    const ssize_t done = stream->way < by_recv
                             ? read(stream->ends[0], data, size - at < morsel ? size - at : morsel)
                             : write(stream->ends[1], pattern + at, morsel);
    check(stream->way < by_recv ? done > 0 && memcmp(data, pattern + at, done) == 0 : done == morsel,
          "its peer");
    at += done;
    check(usleep(4000) == 0, "usleep");
  }
  return NULL;
}

static void* fill_from_kernel(void* unused) {
  static char room[size];
  const int device = open("/dev/urandom", O_RDONLY);
  while (usleep(10000) == 0) {
    check(getrandom(room, size, 0) == size, "getrandom");
    check(read(device, room, size) == size, "read of /dev/urandom");
  }
  check(0, "usleep");
  return unused;
}

static void start_streams(void) {
  for (size_t index = 0; index < size; ++index) pattern[index] = (unsigned char)(index % 251);
  for (enum Way way = 0; way < way_count; ++way) {
    struct Stream* stream = &streams[way];
    stream->way = way;
    const int type = way == by_recvmmsg ? SOCK_DGRAM : SOCK_STREAM;
    check((way < by_send ? pipe(stream->ends) : socketpair(AF_UNIX, type, 0, stream->ends)) == 0,
          "socketpair");
    if (way == by_low_water) setsockopt(stream->ends[0], SOL_SOCKET, SO_RCVLOWAT, &(int){size}, sizeof(int));
    start(move_at_once, stream);
    start(move_slowly, stream);
  }
  start(fill_from_kernel, NULL);
}

int main(int count, char** words) {
  child = fork();
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  char* const calls[] = {"epoll_wait",   "epoll_pwait", "poll",         "nanosleep",
                         "sigtimedwait", "recv",        "io_getevents", "io_uring_enter"};
  for (size_t index = 0; index < sizeof calls / sizeof *calls; ++index) start(wait_for_ever, calls[index]);
  if (child == 0) wait_for_ever("epoll_wait");
  start(wait_for_ever, "waitpid");
  start_streams();
  if (count < 2) wait_for_ever("epoll_wait");
  for (enum Way way = 0; way < way_count; ++way) {
    while (streams[way].rounds < atol(words[1])) check(usleep(5000) == 0, "usleep");
  }
  _exit(0);
}
