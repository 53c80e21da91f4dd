#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/sample.hpp"

// Asking an allocator for a block's size costs as much as all the counting. But where it has size classes,
// a request always gets the same size, and all blocks that start in one page are of one size. So it is asked
// once for each size of request, and each allocation notes its size for its page.
namespace heapsoak::probe::size_memory {

inline constexpr std::size_t most_requested_bytes = 4096;
inline constexpr int page_bits = 12;
inline constexpr std::uint64_t size_mask = 0xFFFF;

// Stands for the size of one of glibc's blocks, which a request does not decide.
inline constexpr std::uint16_t in_header = 1;

struct alignas(4) Answer {
  std::uint16_t usable = 0;      // 0 until the allocator has been asked
  std::uint16_t size_class = 0;  // of the request, as counts have them
};

inline constinit std::array<std::atomic<Answer>, most_requested_bytes + 1> answers{};
// By page, folded. An entry has the page's number above the size.
alignas(4096) inline constinit std::array<std::atomic<std::uint64_t>, 16384> pages{};

inline std::uint64_t page_of(const void* block) {
  return reinterpret_cast<std::uintptr_t>(block) >> page_bits;
}

// Every block must pass here, or one of an earlier size could speak for its page.
inline void note(const void* block, std::size_t usable) {
  std::atomic<std::uint64_t>& entry = pages[page_of(block) % pages.size()];
  const std::uint64_t wanted = page_of(block) << 16 | usable;
  // Writing the same again would take the cache line from other threads.
  if (entry.load(std::memory_order_relaxed) != wanted) [[unlikely]]
    entry.store(wanted, std::memory_order_relaxed);
}

inline void forget(const void* block) {
  pages[page_of(block) % pages.size()].store(0, std::memory_order_relaxed);
}

inline void note_any(const void* block, std::size_t usable) {
  usable <= size_mask ? note(block, usable) : forget(block);
}

// Over `size_mask` if another page has taken the entry.
inline std::uint64_t recall(const void* block) {
  return pages[page_of(block) % pages.size()].load(std::memory_order_relaxed) ^ page_of(block) << 16;
}

// For a block that was resized in place, once it is noted. tbb cuts a large block down to just what is asked,
// and such a size is no class.
inline void forget_if_cut_to(const void* block, std::size_t requested) {
  if (recall(block) == requested) forget(block);
}

// A small block cannot leave its class while it stays in place.
inline bool has_class_that_holds(const void* block, std::size_t requested) {
  const std::uint64_t usable = recall(block);
  return requested <= usable && usable <= most_requested_bytes;
}

inline Answer answer_to(std::size_t requested) { return answers[requested].load(std::memory_order_relaxed); }

// False if such a request has had another size before.
inline bool learn(std::size_t requested, std::size_t usable) {
  if (answer_to(requested).usable == 0 && usable <= size_mask)
    answers[requested] = {static_cast<std::uint16_t>(usable),
                          static_cast<std::uint16_t>(size_class_of(requested))};
  return answer_to(requested).usable == usable;
}

}  // namespace heapsoak::probe::size_memory
