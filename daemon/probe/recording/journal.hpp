#pragma once

#include <sys/single_threaded.h>

#include "probe/ring.hpp"
#include "probe/spin_lock.hpp"

// Enters this process's requests in its ring. What is inline here runs on every request.
namespace heapsoak::probe::journal {

// In a page that a fork wipes, so that however a child is made, it starts a ring of its own.
struct Outlet {
  std::atomic<Ring*> ring;  // null before it is opened, and once it is closed
  unsigned bits;
  std::atomic<bool> was_opened;
  int pid;
  SpinLock opening;
};

inline constinit Outlet no_outlet{};
inline constinit Outlet* outlet = &no_outlet;

inline constinit thread_local bool is_aside = false;
// With the thread's number, once it has one.
inline constinit thread_local Tag own_tag{};

// Opens the ring and numbers the thread, as far as that is still to do. Null if nothing is recorded.
Ring* prepare();
// False if the recording has ended meanwhile.
bool wait_for_room(Ring& ring, std::uint64_t index);
void note_exit();

// The thread must be aside.
[[gnu::always_inline]] inline void enter(Deed deed, const void* address, std::size_t size = 0,
                                         std::uint8_t alignment_bits = 0) {
  Ring* ring = outlet->ring.load(std::memory_order_acquire);
  if (ring == nullptr || own_tag.thread == 0) [[unlikely]]
    ring = prepare();
  if (ring == nullptr) return;
  const unsigned bits = outlet->bits;
  std::uint64_t index = 0;
  if (__libc_single_threaded != 0) {
    index = ring->claimed.load(std::memory_order_relaxed);
    ring->claimed.store(index + 1, std::memory_order_relaxed);
  } else {
    index = ring->claimed.fetch_add(1, std::memory_order_acq_rel);
  }
  if ((index - ring->taken.load(std::memory_order_acquire)) >> bits != 0 && !wait_for_room(*ring, index))
      [[unlikely]]
    return;
  // The recorder has read these lines last, and a store that waits for one holds up the program's own.
  if (__libc_single_threaded != 0) __builtin_prefetch(&ring->entry(index + 32, bits), 1);
  RingEntry& entry = ring->entry(index, bits);
  entry.address = reinterpret_cast<std::uintptr_t>(address);
  entry.size = size;
  const Tag tag{Ring::lap_of(index, bits), deed, alignment_bits, own_tag.thread_has_ended, own_tag.thread};
  entry.tag.store(std::bit_cast<std::uint64_t>(tag), std::memory_order_release);
}

}  // namespace heapsoak::probe::journal
