#pragma once

#include <dlfcn.h>

#include "probe/moments/moment.hpp"
#include "probe/runtime_report.hpp"

// What runs in a runtime's own process, as a part of the counting library, and so with libc alone. It changes
// no variable and loads no script. A version that lacks one of the functions is left alone.
namespace heapsoak::probe::inside {

struct Agent {
  // Looks up the runtime's functions. False if they are not all there.
  bool (*bind)();
  void (*tend)(Moment moment);
  Agent* next = nullptr;
};

// From a constructor of each agent's own.
void offer(Agent& agent);

RuntimeReport& report();

template <typename Pointer>
bool find(Pointer& pointer, const char* symbol) {
  pointer = reinterpret_cast<Pointer>(::dlsym(RTLD_DEFAULT, symbol));
  return pointer != nullptr;
}

inline bool is_asked_to_collect(const RuntimeReport::Heap& heap) {
  return report().collections_asked != heap.answered;
}

// `collect` must leave the heap's figures as they are afterwards, and add any work of other threads to its
// cost.
void answer_with(RuntimeReport::Heap& heap, void (*collect)());

}  // namespace heapsoak::probe::inside
