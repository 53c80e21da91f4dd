// Python's pools are read from outside. This only has its main thread collect cycles.
#include "runtimes/inside/agent.hpp"

namespace heapsoak::probe::inside::python {
namespace {

int (*is_initialized)();
int (*add_pending_call)(int (*call)(void*), void* argument);
long (*collect_cycles)();  // it does nothing if the program has turned its collector off

RuntimeReport::Heap& heap() { return report().heaps.front(); }

int collect(void*) {
  if (is_asked_to_collect(heap())) answer_with(heap(), [] { collect_cycles(); });
  heap().has_told = true;
  heap().is_taken = false;
  return 0;
}

void tend(Moment moment) {
  if (moment == Moment::opening || !is_asked_to_collect(heap()) || is_initialized() == 0 ||
      heap().is_taken.exchange(true))
    return;
  if (add_pending_call(collect, nullptr) != 0) heap().is_taken = false;
}

bool bind() {
  return find(is_initialized, "Py_IsInitialized") && find(add_pending_call, "Py_AddPendingCall") &&
         find(collect_cycles, "PyGC_Collect");
}

constinit Agent agent{bind, tend};
[[gnu::constructor]] void offer_agent() { offer(agent); }

}  // namespace
}  // namespace heapsoak::probe::inside::python
