// Python's pools are read from outside. This only has it collect cycles.
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtimes/inside/agent.hpp"

namespace heapsoak::probe::inside::python {
namespace {

struct Object;
struct ThreadState;

// The objects that are made before the oldest are collected. With more, the program has turned that off.
constexpr double most_objects_between_collections = 1e9;
constexpr std::uint32_t looks_to_wait_for_main_thread = 2;

int (*is_initialized)();
int (*add_pending_call)(int (*call)(void*), void* argument);
long (*collect_cycles)();  // it does nothing after gc.disable()
Object* (*modules)();
Object* (*item_named)(Object* dictionary, const char* name);
Object* (*call_method)(Object*, const char* name, const char* format, ...);
int (*parse_tuple)(Object*, const char* format, ...);
void (*clear_error)();
void (*release)(Object*);
int (*enter)();
void (*leave)(int entered);
ThreadState* (*own_state)();
ThreadState* (*drop_lock)();
void (*take_lock)(ThreadState*);

constinit std::atomic<std::uint32_t> looks_when_queued{0};
constinit std::atomic<pid_t> helped_process{0};
constinit std::atomic<bool> is_helper_entering{false};

RuntimeReport::Heap& heap() { return report().heaps.front(); }

bool collects_by_itself() {
  Object* module = item_named(modules(), "gc");
  if (module == nullptr) return true;
  Object* thresholds = call_method(module, "get_threshold", nullptr);
  double young = 1;
  double middle = 1;
  double old = 1;
  if (thresholds == nullptr || parse_tuple(thresholds, "ddd", &young, &middle, &old) == 0) clear_error();
  release(thresholds);
  return young > 0 && young * std::max(middle, 1.0) * std::max(old, 1.0) <= most_objects_between_collections;
}

void collect_if_asked() {
  if (is_asked_to_collect(heap())) {
    answer_with(heap(), [] {
      if (collects_by_itself()) collect_cycles();
    });
  }
  heap().has_told = true;
}

// The interpreter must not end while a helper is on its way in.
int collect_in_main_thread(void*) {
  heap().is_taken = false;
  while (is_helper_entering && helped_process == ::getpid()) {
    ThreadState* state = drop_lock();
    ::sched_yield();
    take_lock(state);
  }
  collect_if_asked();
  return 0;
}

void* help(void*) {
  const int entered = enter();
  is_helper_entering = false;
  collect_if_asked();
  leave(entered);
  helped_process = 0;
  return nullptr;
}

// For a main thread that only waits for others. One of those may hold a lock that a finalizer needs, so a
// thread is started for the moment.
void start_helper() {
  if (helped_process.exchange(::getpid()) == ::getpid()) return;
  is_helper_entering = true;
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t helper{};
  if (heap().is_taken && ::pthread_create(&helper, nullptr, help, nullptr) == 0) {
    ::pthread_detach(helper);
  } else {
    is_helper_entering = false;
    helped_process = 0;
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void tend(Moment moment) {
  if (moment == Moment::opening || !is_asked_to_collect(heap()) || is_initialized() == 0) return;
  if (!heap().is_taken.exchange(true)) {
    looks_when_queued = report().looks.load();
    if (add_pending_call(collect_in_main_thread, nullptr) != 0) heap().is_taken = false;
  } else if (report().looks - looks_when_queued >= looks_to_wait_for_main_thread && own_state() != nullptr &&
             ::gettid() != ::getpid()) {
    start_helper();
  }
}

bool bind() {
  return find(is_initialized, "Py_IsInitialized") && find(add_pending_call, "Py_AddPendingCall") &&
         find(collect_cycles, "PyGC_Collect") && find(modules, "PyImport_GetModuleDict") &&
         find(item_named, "PyDict_GetItemString") && find(call_method, "PyObject_CallMethod") &&
         find(parse_tuple, "PyArg_ParseTuple") && find(clear_error, "PyErr_Clear") &&
         find(release, "Py_DecRef") && find(enter, "PyGILState_Ensure") &&
         find(leave, "PyGILState_Release") && find(own_state, "PyGILState_GetThisThreadState") &&
         find(drop_lock, "PyEval_SaveThread") && find(take_lock, "PyEval_RestoreThread");
}

constinit Agent agent{bind, tend};
[[gnu::constructor]] void offer_agent() { offer(agent); }

}  // namespace
}  // namespace heapsoak::probe::inside::python
