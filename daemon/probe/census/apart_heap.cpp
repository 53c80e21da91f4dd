#include "probe/census/apart_heap.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <span>
#include <utility>

#include "probe/census/process.hpp"
#include "probe/pages.hpp"

namespace heapsoak::census::apart {
namespace {

// Each class has this much of the address space to itself.
constexpr std::uintptr_t span_of_class = 2 * gib;
constexpr std::size_t largest_block = 64 * mib;
constexpr std::size_t steps_of_a_doubling = 8;
constexpr std::size_t finest_step = 16;

constexpr std::size_t step_at(std::size_t size) {
  return std::max(finest_step, std::bit_floor(size) / steps_of_a_doubling);
}

constexpr auto class_sizes = [] {
  std::array<std::size_t, 160> sizes{};
  std::size_t size = 0;
  for (std::size_t& each : sizes) each = size += step_at(size);
  return sizes;
}();
static_assert(class_sizes.back() >= largest_block);

struct SizeClass {
  void* freed = nullptr;
  std::uintptr_t used = 0;
};

constinit std::array<SizeClass, class_sizes.size()> classes{};
constinit std::array<std::uint64_t, most_apart_stacks> chosen{};
constinit std::size_t chosen_count = 0;

std::size_t class_of(const void* block) {
  return (reinterpret_cast<std::uintptr_t>(block) - base) / span_of_class;
}

}  // namespace

void choose_stacks(const char* fingerprints) {
  for (char* end = nullptr; *fingerprints != '\0' && chosen_count < chosen.size();
       fingerprints = *end == ',' ? end + 1 : "")
    chosen[chosen_count++] = std::strtoull(fingerprints, &end, 16);
  if (chosen_count == 0) return;
  base = reinterpret_cast<std::uintptr_t>(map_harness_pages(classes.size() * span_of_class, MAP_NORESERVE));
  // A rerun that kept nothing apart would clear the site falsely.
  if (base == 0) std::abort();
  extent = classes.size() * span_of_class;
}

bool is_chosen(std::uint32_t stack) {
  const std::span<const std::uint64_t> all = std::span(chosen).first(chosen_count);
  return stack != 0 && std::ranges::find(all, root().fixed->stacks[stack].fingerprint) != all.end();
}

void* allocate(std::size_t size, std::size_t align) {
  if (size > largest_block || align > 4096 || !std::has_single_bit(align)) return nullptr;
  std::size_t number = std::ranges::lower_bound(class_sizes, size) - class_sizes.begin();
  while (class_sizes[number] % align != 0) ++number;
  const std::lock_guard guard(lock);
  SizeClass& own = classes[number];
  if (own.freed != nullptr) return std::exchange(own.freed, *static_cast<void**>(own.freed));
  if (own.used + class_sizes[number] > span_of_class) return nullptr;
  return reinterpret_cast<void*>(base + number * span_of_class +
                                 std::exchange(own.used, own.used + class_sizes[number]));
}

void release(void* block) {
  const std::lock_guard guard(lock);
  *static_cast<void**>(block) = std::exchange(classes[class_of(block)].freed, block);
}

std::size_t usable_size(const void* block) { return class_sizes[class_of(block)]; }

}  // namespace heapsoak::census::apart
