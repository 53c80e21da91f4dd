// Ruby runs a postponed job when one of its threads next checks for interrupts.
#include <utility>

#include "runtimes/inside/agent.hpp"

namespace heapsoak::probe::inside::ruby {
namespace {

using Value = std::uintptr_t;

constexpr std::int64_t only_slot_size = 40;  // before Ruby 3.2
constexpr std::uint32_t thread_has_resumed = 1 << 2;

int (*is_rubys_thread)();
int (*postpone)(unsigned flags, void (*job)(void*), void*);
void (*at_end)(void (*call)(void*));
void (*collect_all)();  // it does nothing if the program has turned its collector off
std::size_t (*statistic_by_symbol)(Value);
Value (*intern)(const char*);
Value (*symbol_of)(Value);
int (*responds_to)(Value, Value);
Value (*call)(Value, Value, int, const Value*);
Value (*look_up)(Value hash, Value key);
std::size_t (*size_of_hash)(Value);
Value* collector;
void* (*call_at_thread_events)(void (*call)(std::uint32_t, const void*, void*), std::uint32_t events,
                               void*);  // from Ruby 3.2

constinit std::atomic<std::uint32_t> looks{0};
constinit std::atomic<bool> has_ended{false};
bool is_set_up = false;

RuntimeReport::Heap& heap() { return report().heaps.front(); }

std::int64_t statistic(const char* name) {
  return static_cast<std::int64_t>(statistic_by_symbol(symbol_of(intern(name))));
}

// A small integer has its lowest bit set. -1 if there is none.
std::int64_t number_in(Value hash, const char* name) {
  const Value found = look_up(hash, symbol_of(intern(name)));
  return (found & 1) != 0 ? static_cast<std::int64_t>(found) >> 1 : -1;
}

void tell() {
  std::int64_t slots = statistic("heap_available_slots");
  std::int64_t room = slots * only_slot_size;
  std::int64_t used = -1;
  if (responds_to(*collector, intern("stat_heap")) != 0) {
    const Value by_size = call(*collector, intern("stat_heap"), 0, nullptr);
    slots = room = used = 0;
    for (std::size_t index = 0; index < size_of_hash(by_size); ++index) {
      const Value own = look_up(by_size, index << 1 | 1);
      const std::int64_t size = number_in(own, "slot_size");
      const std::int64_t made = number_in(own, "total_allocated_objects");
      slots += number_in(own, "heap_eden_slots");
      room += number_in(own, "heap_eden_slots") * size;
      used = made < 0 ? -1 : used + (made - number_in(own, "total_freed_objects")) * size;
    }
  }
  if (slots <= 0) return;
  heap().used_bytes = used >= 0 ? used : statistic("heap_live_slots") * room / slots;
  heap().committed_bytes = room;
  heap().known_malloc_bytes = statistic("oldmalloc_increase_bytes");
  heap().collections = statistic("major_gc_count");
  heap().has_told = true;
}

void set_up() {
  at_end([](void*) { has_ended = true; });
  // From Ruby 3.3, a thread sleeps and waits in none of the calls that the probe hooks.
  if (call_at_thread_events != nullptr)
    call_at_thread_events([](std::uint32_t, const void*, void*) { at_moment(Moment::wait); },
                          thread_has_resumed, nullptr);
}

void answer(void*) {
  if (!std::exchange(is_set_up, true)) set_up();
  if (!is_asked_to_collect(heap())) return tell();
  answer_with(heap(), [] {
    collect_all();
    tell();
  });
}

void tend(Moment moment) {
  // While Ruby starts, it has a thread before it has a queue of jobs. The module GC comes after both.
  if (*collector == 0) return;
  const std::uint32_t now = report().looks;
  if (moment != Moment::opening && now != looks && !has_ended && is_rubys_thread() != 0 &&
      looks.exchange(now) != now)
    postpone(0, answer, nullptr);
}

bool bind() {
  find(call_at_thread_events, "rb_internal_thread_add_event_hook");
  return find(is_rubys_thread, "ruby_native_thread_p") && find(postpone, "rb_postponed_job_register_one") &&
         find(at_end, "ruby_vm_at_exit") && find(collect_all, "rb_gc") &&
         find(statistic_by_symbol, "rb_gc_stat") && find(intern, "rb_intern") &&
         find(symbol_of, "rb_id2sym") && find(responds_to, "rb_respond_to") && find(call, "rb_funcallv") &&
         find(look_up, "rb_hash_lookup") && find(size_of_hash, "rb_hash_size_num") &&
         find(collector, "rb_mGC");
}

constinit Agent agent{bind, tend};
[[gnu::constructor]] void offer_agent() { offer(agent); }

}  // namespace
}  // namespace heapsoak::probe::inside::ruby
