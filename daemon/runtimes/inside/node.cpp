// Each thread of Node that runs scripts has a heap of its own, and answers for it.
#include <pthread.h>

#include <algorithm>
#include <utility>

#include "runtimes/inside/agent.hpp"
#include "runtimes/inside/v8_code.hpp"
#include "runtimes/inside/v8_collection.hpp"

namespace heapsoak::probe::inside::node {
namespace {

using v8::Isolate;

// V8 only ever adds to its end.
struct Statistics {
  std::int64_t reserved, executable, physical, available, used, limit, own_malloc, external;
  std::array<std::int64_t, 32> further;
};

constexpr int full_collection = 4;
constexpr int every_collection = 31;
// On a busy machine. An idle one takes half of that.
constexpr std::int64_t marking_ns_per_byte = 2;
constexpr std::int64_t least_marking_ns = 25'000'000;
constexpr std::int64_t rise_to_confirm = 128 << 10;

Isolate* (*current_isolate)();
void (*read_statistics)(Isolate*, Statistics*);
void (*call_after_collections)(Isolate*, void (*call)(Isolate*, int type, int flags, void*), void*,
                               int types);
void (*interrupt)(Isolate*, void (*call)(Isolate*, void*), void*);
pthread_key_t end_of_thread;

struct Own {
  Isolate* isolate = nullptr;
  int place = -1;
  std::uint32_t looks = UINT32_MAX;
  std::int64_t last_rise = 0;  // of what is live
  std::int64_t left_out = 0;   // of what is used
  bool was_asked = false;      // at the look before
  bool is_collecting = false;
};
constinit thread_local Own own;

RuntimeReport::Heap& heap() { return report().heaps[own.place]; }

void tell() {
  Statistics statistics{};
  read_statistics(own.isolate, &statistics);
  heap().used_bytes = statistics.used - own.left_out;
  heap().committed_bytes = statistics.reserved;
  heap().limit_bytes = statistics.limit;
  heap().known_malloc_bytes = statistics.external;
  heap().has_told = true;
}

void collect() {
  const std::int64_t before = heap().collections;
  const std::int64_t marking_ns = marking_ns_per_byte * heap().live_bytes;
  // What a gentle one leaves varies by some 200 KiB.
  if (!report().is_in_experiment) v8::collect_gently(own.isolate, std::max(marking_ns, least_marking_ns));
  if (heap().collections == before) {
    v8::collect_hard(own.isolate);
  } else {
    heap().collection_ns += marking_ns / 2;
  }
  if (report().is_in_experiment) own.left_out = v8::compiled_bytes(own.isolate);
  tell();
}

// Dead Buffers count until the next collection begins, as does what died while V8 was already marking.
bool may_have_left_garbage() {
  return heap().known_malloc_bytes - heap().external_bytes > rise_to_confirm ||
         (heap().answered != 0 &&
          heap().used_bytes - heap().live_bytes > 2 * own.last_rise + rise_to_confirm);
}

void collect_if_asked(Isolate* = nullptr, void* = nullptr) {
  if (!is_asked_to_collect(heap()) || std::exchange(own.is_collecting, true)) return;
  answer_with(heap(), [] {
    collect();
    if (may_have_left_garbage()) collect();
    own.last_rise = std::max<std::int64_t>(0, heap().used_bytes - heap().live_bytes);
    heap().external_bytes = heap().known_malloc_bytes.load();
  });
  own.is_collecting = own.was_asked = false;
}

bool is_new_look() { return std::exchange(own.looks, report().looks) != report().looks; }

// For a script that does not come back to its event loop.
void after_collection(Isolate* isolate, int type, int, void*) {
  if (type == full_collection) ++heap().collections;
  if (own.is_collecting || !is_new_look()) return;
  tell();
  if (std::exchange(own.was_asked, is_asked_to_collect(heap())) && own.was_asked)
    interrupt(isolate, collect_if_asked, nullptr);
}

void give_up_heap(void*) {
  heap().has_told = false;
  heap().answered = 0;
  heap().is_taken = false;
}

void take_heap(Isolate* isolate) {
  for (int place = 0; own.place < 0 && place < std::ssize(report().heaps); ++place) {
    if (!report().heaps[place].is_taken.exchange(true)) own.place = place;
  }
  if (own.place < 0) return;
  own.isolate = isolate;
  ::pthread_setspecific(end_of_thread, isolate);
  call_after_collections(isolate, after_collection, nullptr, every_collection);
}

void tend(Moment moment) {
  if (moment != Moment::event_loop && moment != Moment::opening) return;
  Isolate* isolate = current_isolate();
  if (isolate != nullptr && isolate != own.isolate) take_heap(isolate);
  if (isolate == nullptr || own.place < 0 || moment != Moment::event_loop) return;
  if (is_new_look()) tell();
  collect_if_asked();
}

bool bind() {
  void* is_node = nullptr;
  return find(is_node, "node_module_register") && find(current_isolate, "_ZN2v87Isolate13TryGetCurrentEv") &&
         find(read_statistics, "_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE") &&
         v8::bind_collection() &&
         find(call_after_collections,
              "_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_") &&
         find(interrupt, "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_") &&
         ::pthread_key_create(&end_of_thread, give_up_heap) == 0;
}

constinit Agent agent{bind, tend};
[[gnu::constructor]] void offer_agent() { offer(agent); }

}  // namespace
}  // namespace heapsoak::probe::inside::node
