#include "probe/census/callers.hpp"

#include <dlfcn.h>
#include <link.h>
#include <cerrno>
#include <mutex>
#include <span>

#include <utility>
#include "probe/hooks/host.hpp"
#include "probe/hooks/side_stack.hpp"

namespace heapsoak::census {
namespace {

using Frames = decltype(Stack::frames);

struct Walk {
  std::uintptr_t depth = 0;
  AddressRange own = own_code();
  std::uintptr_t last_frame = 0;
  Frames frames{};
  std::size_t frame_count = 0;
  // Where the return addresses above `depth` lie, with those of this library.
  std::array<const std::uintptr_t*, Frames().size() + 4> places{};
  std::size_t place_count = 0;
  bool is_of_goroutine = false;  // whose stack moves, so that its places cannot be remembered
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* state) {
  Walk& walk = *static_cast<Walk*>(state);
  const std::uintptr_t address = _Unwind_GetIP(context);
  const std::uintptr_t frame = _Unwind_GetCFA(context);
  [[maybe_unused]] const std::uintptr_t below = std::exchange(walk.last_frame, frame);
  // The unwinder starts on a side stack, which may lie anywhere.
  if (walk.place_count == 0 && walk.own.contains(address) &&
      (frame <= walk.depth || frame - walk.depth > 4096))
    return _URC_NO_REASON;
#if defined(__x86_64__)
  const auto* place = reinterpret_cast<const std::uintptr_t*>(frame) - 1;
#else
  const auto* place = reinterpret_cast<const std::uintptr_t*>(below) + 1;
#endif
  // A signal's frame keeps it elsewhere, and ends the stack.
  if (address == 0 || *place != address) return _URC_END_OF_STACK;
  walk.places[walk.place_count++] = place;
  // A return address may already belong to the next line.
  if (!walk.own.contains(address)) walk.frames[walk.frame_count++] = address - 1;
  for (place = probe::first_go_frame(context); place != nullptr && walk.frame_count < walk.frames.size();
       place = probe::next_go_frame(place)) {
    walk.frames[walk.frame_count++] = *place - 1;
    walk.is_of_goroutine = true;
  }
  return walk.frame_count < walk.frames.size() && walk.place_count < walk.places.size() ? _URC_NO_REASON
                                                                                        : _URC_END_OF_STACK;
}

// From the addresses within their files. Code that a runtime has compiled is in none.
std::uint64_t fingerprint_of(const Frames& frames) {
  std::uint64_t hash = probe::mix(UINT64_MAX, frames.front() < 4096 ? frames.front() : 0);
  dl_find_object object{};
  for (const std::uintptr_t address : frames) {
    if (address == 0 || ::_dl_find_object(reinterpret_cast<void*>(address), &object) != 0) break;
    hash = probe::mix(hash, address - object.dlfo_link_map->l_addr);
  }
  return hash;
}

std::uint32_t number_of(FixedTables& tables, const Frames& frames) {
  std::uint64_t hash = 0;
  for (const std::uintptr_t address : frames) hash = probe::mix(hash, address);
  const std::lock_guard guard(stack_lock);
  for (;; ++hash) {
    std::uint32_t& number = tables.stack_index[hash % tables.stack_index.size()];
    if (number != 0 && tables.stacks[number].frames == frames) return number;
    if (number != 0) continue;
    if (root().stack_count == FixedTables::most_stacks) return 0;
    tables.stacks[root().stack_count] = {fingerprint_of(frames), frames};
    return number = root().stack_count++;
  }
}

// The newer of a key's two places is first, so that two keys which share them both stay.
void remember(FixedTables& tables, std::uint64_t key, std::uint64_t step) {
  if (step_for(tables, key) == step) return;
  std::atomic<std::uint64_t>* place = places_of(tables, key);
  const auto put = [&](std::size_t word, std::uint64_t value) {
    place[word].store(value, std::memory_order_relaxed);
  };
  put(2, place[0]);
  put(3, place[1]);
  put(0, step);
  put(1, step ^ key);
}

}  // namespace

AddressRange own_code() {
  dl_find_object object{};
  ::_dl_find_object(&stack_lock, &object);
  return {reinterpret_cast<std::uintptr_t>(object.dlfo_map_start),
          reinterpret_cast<std::uintptr_t>(object.dlfo_map_end)};
}

std::uint32_t stack_of_pool(std::uint32_t number) {
  static constinit std::array<std::atomic<std::uint32_t>, 64> known{};
  std::atomic<std::uint32_t>& stack = known[number % known.size()];
  if (stack == 0 && fixed_tables() != nullptr) stack = number_of(*fixed_tables(), {number});
  return stack;
}

std::uint32_t learn_callers(FixedTables& tables, std::uintptr_t depth) {
  const int callers_errno = errno;
  std::uint32_t number = 0;
  probe::on_side_stack([&] {
    Walk walk{.depth = depth};
    if (probe::stood_in_for != nullptr)
      walk.frames[walk.frame_count++] = reinterpret_cast<std::uintptr_t>(probe::stood_in_for);
    probe::unwind(add_frame, &walk);
    if (walk.frame_count == 0) return;
    number = number_of(tables, walk.frames);
    if (walk.is_of_goroutine) return;
    std::uint64_t key = probe::mix(0, depth);
    for (const std::uintptr_t* place : std::span(walk.places).first(walk.place_count)) {
      remember(tables, key, reinterpret_cast<std::uintptr_t>(place));
      key = probe::mix(key, *place);
    }
    remember(tables, key, 2 * std::uint64_t{number} + 1);
  });
  errno = callers_errno;
  return number;
}

}  // namespace heapsoak::census
