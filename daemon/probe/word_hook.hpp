#pragma once

#include <dlfcn.h>

#include <array>

// Hooks for functions whose arguments are all words. Each is passed on without its prototype, which varies
// with the features that a program is compiled for.
namespace heapsoak::probe {

using Words = std::array<long, 6>;

struct Hooked {
  using Function = long (*)(long, ...);

  const char* name;
  Function next = nullptr;

  void find() { next = reinterpret_cast<Function>(::dlsym(RTLD_NEXT, name)); }

  long operator()(const Words& words) {
    if (next == nullptr) find();
    return next(words[0], words[1], words[2], words[3], words[4], words[5]);
  }
};

}  // namespace heapsoak::probe

// It is looked up early, since a signal handler or the child of a fork must not call dlsym.
#define HOOK(name, way)                                                                           \
  static constinit Hooked real_##name{#name};                                                     \
  [[gnu::constructor]] static void find_##name() { real_##name.find(); }                          \
  [[gnu::visibility("default")]] long hook_##name(long, long, long, long, long, long) asm(#name); \
  long hook_##name(long first, long second, long third, long fourth, long fifth, long sixth) {    \
    return way(real_##name, {first, second, third, fourth, fifth, sixth});                        \
  }
