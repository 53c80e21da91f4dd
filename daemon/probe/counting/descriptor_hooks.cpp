// The usual ways to open and close a descriptor. All of their arguments are words, so each is passed on
// without its prototype, which varies with the features that a program is compiled for.
#include <dirent.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>

#include <span>
#include "probe/counting/holdings.hpp"

namespace heapsoak::probe {
namespace {

using Function = long (*)(long, ...);
using Words = std::array<long, 4>;

struct Hooked {
  const char* name;
  Function next = nullptr;

  void find() { next = reinterpret_cast<Function>(::dlsym(RTLD_NEXT, name)); }

  long operator()(const Words& words) {
    if (next == nullptr) find();
    return next(words[0], words[1], words[2], words[3]);
  }
};

// Through the result.
long opens(Hooked& function, const Words& words) {
  const long result = function(words);
  note_opened(static_cast<int>(result));
  return result;
}

template <std::size_t place>
long opens_pair(Hooked& function, const Words& words) {
  const long result = function(words);
  if (static_cast<int>(result) != 0) return result;
  for (const int descriptor : std::span(reinterpret_cast<const int*>(words[place]), 2))
    note_opened(descriptor);
  return result;
}

// A stream in memory has no descriptor, and fileno would set errno for it.
int descriptor_of(const FILE* stream) { return stream->_fileno; }
int descriptor_of(DIR* folder) { return ::dirfd(folder); }

template <typename Stream>
long opens_stream(Hooked& function, const Words& words) {
  const long result = function(words);
  if (result != 0) note_opened(descriptor_of(reinterpret_cast<Stream*>(result)));
  return result;
}

long closes(Hooked& function, const Words& words) {
  note_closing(static_cast<int>(words[0]));
  return function(words);
}

template <typename Stream>
long closes_stream(Hooked& function, const Words& words) {
  if (words[0] != 0) note_closing(descriptor_of(reinterpret_cast<Stream*>(words[0])));
  return function(words);
}

}  // namespace

// It is looked up early, since a signal handler or the child of a fork must not call dlsym.
#define HOOK(name, way)                                                               \
  static constinit Hooked real_##name{#name};                                         \
  [[gnu::constructor]] static void find_##name() { real_##name.find(); }              \
  [[gnu::visibility("default")]] long hook_##name(long, long, long, long) asm(#name); \
  long hook_##name(long first, long second, long third, long fourth) {                \
    return way(real_##name, {first, second, third, fourth});                          \
  }

HOOK(open, opens)
HOOK(open64, opens)
HOOK(openat, opens)
HOOK(openat64, opens)
HOOK(creat, opens)
HOOK(creat64, opens)
HOOK(mkstemp, opens)
HOOK(mkstemp64, opens)
HOOK(shm_open, opens)
HOOK(memfd_create, opens)
HOOK(socket, opens)
HOOK(accept, opens)
HOOK(accept4, opens)
HOOK(dup, opens)
HOOK(eventfd, opens)
HOOK(epoll_create, opens)
HOOK(epoll_create1, opens)
HOOK(timerfd_create, opens)
HOOK(inotify_init, opens)
HOOK(inotify_init1, opens)
HOOK(pipe, opens_pair<0>)
HOOK(pipe2, opens_pair<0>)
HOOK(socketpair, opens_pair<3>)
HOOK(fopen, opens_stream<FILE>)
HOOK(fopen64, opens_stream<FILE>)
HOOK(opendir, opens_stream<DIR>)
HOOK(close, closes)
HOOK(fclose, closes_stream<FILE>)
HOOK(closedir, closes_stream<DIR>)

}  // namespace heapsoak::probe
