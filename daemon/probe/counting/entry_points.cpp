// C's ways into the heap. Each is counted and passed on with its size and alignment unchanged.
#include "probe/counting/fast_path.hpp"
#include "probe/counting/holdings.hpp"
#include "probe/hooks/other_entries.hpp"
#include "probe/region_totals.hpp"

namespace probe = heapsoak::probe;
using probe::real;
using probe::Request;

void* probe::allocate_for_new(size_t size, size_t align, size_t requested) {
  // A program with a malloc of its own frees there too.
  if (process.region != nullptr &&
      (process.region->identity.is_bypassed || process.region->identity.has_built_in))
    return align == 0 ? ::malloc(size) : ::aligned_alloc(align, size);
  const Request request(nullptr);
  return request.aligned_to(align).allocated(
      align == 0 ? resolved.malloc(size) : resolved.aligned_alloc(align, size), requested);
}

void probe::pass_on(OtherRequest& other, const void* caller) {
  const Request request(caller);
  if (other.is_of_built_in()) return request.pass_to_built_in(other);
  if (other.effect() != Effect::frees) {
    request.may_be_offset().resized(other.old_block(), other.size(), [&] { return other.perform(); });
    return;
  }
  if (other.old_block() != nullptr) request.freed(request.departing(other.old_block()));
  other.perform();
}

#pragma GCC visibility push(default)
extern "C" {

extern const heapsoak::Counter heapsoak_counter;
const heapsoak::Counter heapsoak_counter{
    .real_malloc = [] { return reinterpret_cast<void*>(real().malloc); },
    .tally_of_this_thread =
        [] {
          const probe::Account* mine = probe::ledger::own_account();
          return mine != nullptr ? probe::tally_of(*mine) : heapsoak::Tally{};
        },
    .tally_of_all_threads = [] { return probe::tally_of(probe::own_region()); },
    .totals = [] { return probe::totals_of(probe::own_region()); },
    .settled_bytes = []() -> const std::atomic<std::int64_t>* { return &probe::own_region().settled_bytes; },
    .forget_live_bytes = probe::ledger::forget_live_bytes,
    .ignore_callers_in = probe::ignore_callers_in,
    .step_aside = probe::step_aside,
    .step_back = probe::step_back,
    .note_mapping = probe::note_mapping,
};

void* malloc(size_t size) noexcept { return probe::allocate<probe::Fill::none>(size); }
void free(void* block) noexcept { probe::release(block); }

void* calloc(size_t count, size_t size) noexcept {
  size_t bytes = 0;
  return probe::allocate<probe::Fill::zeroes>(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
}
void* memalign(size_t align, size_t size) noexcept {
  return Request(__builtin_return_address(0)).aligned_to(align).allocated(real().memalign(align, size), size);
}
void* aligned_alloc(size_t align, size_t size) noexcept {
  return Request(__builtin_return_address(0))
      .aligned_to(align)
      .allocated(real().aligned_alloc(align, size), size);
}
void* valloc(size_t size) noexcept {
  return Request(__builtin_return_address(0)).may_be_offset().allocated(real().valloc(size), size);
}

void* pvalloc(size_t size) noexcept {
  return Request(__builtin_return_address(0))
      .may_be_offset()
      .allocated(real().valloc(probe::in_whole_pages(size)), size);
}

int posix_memalign(void** block, size_t align, size_t size) noexcept {
  const Request request(__builtin_return_address(0));
  const int error = real().posix_memalign(block, align, size);
  if (error == 0) request.aligned_to(align).allocated(*block, size);
  return error;
}

void* realloc(void* old_block, size_t size) noexcept { return probe::resize(old_block, size); }

}  // extern "C"
#pragma GCC visibility pop
