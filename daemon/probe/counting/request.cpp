#include "probe/counting/request.hpp"

#include <utility>

#include "probe/counting/own_allocator.hpp"
#include "probe/counting/page_sizes.hpp"
#include "probe/counting/size_memory.hpp"

namespace heapsoak::probe {
namespace {

// Each heap of a thread's arena is this large, and aligned to it.
constexpr std::uintptr_t arena_heap_bytes = 64 * mib;

AddressRange ignored_code;
constinit std::atomic<SizeClasses> size_classes{SizeClasses::none};
constinit std::atomic<bool> has_offset_blocks{false};
constinit thread_local std::uintptr_t last_noted_heap = 0;

// The word before a mapped chunk's size says how far into its mapping it starts. From glibc 2.43 on, its
// lowest bit is a flag, and the chunk ends short of its mapping.
AddressRange mapping_of(void* block) {
  const auto chunk = reinterpret_cast<std::uintptr_t>(block) - 2 * sizeof(std::size_t);
  return {chunk - (*reinterpret_cast<const std::size_t*>(chunk) & ~std::size_t{1}),
          in_whole_pages(chunk + ChunkHeader(block).chunk_size())};
}

template <typename Edit>
void edit_mappings(Edit edit) {
  MappingTable* table = process.is_program() ? followed_mappings() : nullptr;
  if (table == nullptr) return;
  const std::lock_guard guard(table->lock);
  edit(*table);
}

void note_as_glibcs(AddressRange range) {
  edit_mappings([&](MappingTable& table) {
    table.add({range, reinterpret_cast<std::uintptr_t>(resolved.malloc)});
  });
}

}  // namespace

void choose_fast_path() {
  const bool possible =
      ignored_code.begin == ignored_code.end && resolved.usable_size != nullptr && !own_allocator::is_in_use;
  const bool has_classes = size_classes == SizeClasses::always ||
                           (size_classes == SizeClasses::unless_aligned && !has_offset_blocks);
  const FastPath path = !possible           ? FastPath::none
                        : resolved.is_glibc ? FastPath::glibc
                        : has_classes       ? FastPath::size_classes
                                            : FastPath::asking;
  if (fast_path.load(std::memory_order_relaxed) == path) return;
  fast_path = path;
  most_remembered_bytes =
      path == FastPath::glibc || path == FastPath::size_classes ? size_memory::most_requested_bytes : 0;
}

void trust_size_classes(SizeClasses classes) {
  // A hardened build gives each block just the size that was asked for.
  void* block = resolved.malloc(1);
  const bool is_rounded = usable_size_of(block) >= sizeof(void*);
  // The fast path does not step aside for free, so that must not come back through another entry.
  const std::uint64_t before = ledger::uncounted_requests;
  resolved.free(block);
  if (is_rounded && ledger::uncounted_requests == before) size_classes = classes;
  choose_fast_path();
}

void ignore_callers_in(AddressRange code) {
  ignored_code = code;
  choose_fast_path();
}

// Only blocks that leave the fast path come here. That is every mapped one, and one in some hundreds of the
// rest, which is enough to find each heap.
void note_glibc_pages(void* block) {
  const ChunkHeader header(block);
  if (header.is_mapped()) return note_as_glibcs(mapping_of(block));
  const std::uintptr_t heap = reinterpret_cast<std::uintptr_t>(block) / arena_heap_bytes * arena_heap_bytes;
  if (!header.is_in_thread_arena() || std::exchange(last_noted_heap, heap) == heap) return;
  note_as_glibcs({heap, heap + arena_heap_bytes});
}

Request::Request(const void* caller) : stepped_aside_(step_aside()) {
  real();
  if (!stepped_aside_ || ignored_code.contains(reinterpret_cast<std::uintptr_t>(caller))) {
    ++ledger::uncounted_requests;
    return;
  }
  // Only the first request chooses, so that none races with ignore_callers_in.
  if (process.region == nullptr || process.region->account_count == 0) {
    own_allocator::watch();
    choose_fast_path();
  }
  account_ = &ledger::acquire_account();
}

Request::~Request() {
  if (stepped_aside_ && own_allocator::is_in_use) own_allocator::note_return();
  if (account_ != nullptr) ledger::release_account();
  if (stepped_aside_) step_back();
}

void* Request::malloc(std::size_t size) const {
  const bool is_timed = account_ != nullptr && --account_->calls_until_timed <= 0;
  return allocated(is_timed ? timed_malloc(*account_, size) : resolved.malloc(size), size);
}

const Request& Request::aligned_to(std::size_t align) const {
  if (account_ != nullptr && align > alignof(std::max_align_t)) account_->aligned_allocations.add(1);
  return align > sizeof(void*) ? may_be_offset() : *this;
}

const Request& Request::may_be_offset() const {
  if (account_ == nullptr || has_offset_blocks) return *this;
  has_offset_blocks = true;
  choose_fast_path();
  return *this;
}

void* Request::learn_size(void* block, std::size_t requested) const {
  if (account_ == nullptr || block == nullptr || requested - 1 >= most_remembered_bytes) return block;
  if (!size_memory::learn(requested, resolved.is_glibc ? size_memory::in_header : usable_size_of(block))) {
    size_classes = SizeClasses::none;
    choose_fast_path();
  }
  return block;
}

void* Request::allocated(void* block, std::size_t requested) const {
  if (account_ == nullptr || block == nullptr) return block;
  const std::size_t usable = usable_size_of(block);
  if (fast_path == FastPath::size_classes) size_memory::note_any(block, usable);
  if (resolved.is_glibc) note_glibc_pages(block);
  count(block, requested, usable);
  return block;
}

void Request::count(void* block, std::size_t requested, std::size_t usable) const {
  account_->sizes[size_class_of(requested)].add(1);
  account_->requested_bytes.add(requested);
  if (ledger::count_live(*account_, usable)) ledger::settle(*account_);
  if (ledger::sample_is_due(*account_)) sample_block(*account_, block, requested, usable);
}

void Request::pass_to_built_in(OtherRequest& other) const {
  if (account_ == nullptr || !process.region->identity.has_built_in)
    return static_cast<void>(other.perform());
  void* old_block = other.old_block();
  const std::optional<std::size_t> old_size =
      old_block != nullptr ? page_sizes::take_out(old_block) : std::nullopt;
  const std::optional<SampledBlock> sampled = old_size ? unsample_block(old_block) : std::nullopt;
  const bool is_timed = other.effect() == Effect::allocates && --account_->calls_until_timed <= 0;
  void* block = is_timed ? timed_request(*account_, other) : other.perform();
  // Null means that it failed and kept the old block, unless the size is 0.
  const bool is_kept = other.effect() == Effect::resizes && block == nullptr && other.size() != 0;
  if (old_size && is_kept) ledger::count_live(*account_, page_sizes::enter(old_block, *old_size) - *old_size);
  if (sampled && is_kept) resample_block(*account_, old_block, *sampled);
  if (old_size && !is_kept) freed({*old_size});
  if (other.effect() != Effect::frees && block != nullptr)
    count(block, other.size(), page_sizes::enter(block, other.size()));
}

Departure Request::departing(void* block) const {
  if (account_ == nullptr || block == nullptr) return {};
  if (own_allocator::is_in_use) own_allocator::check_departure(block);
  if (resolved.is_glibc && ChunkHeader(block).is_mapped())
    edit_mappings([&](MappingTable& table) { table.remove(mapping_of(block)); });
  return {usable_size_of(block), unsample_block(block)};
}

void Request::freed(const Departure& departure) const {
  if (account_ != nullptr && ledger::count_free(*account_, departure.usable)) ledger::settle(*account_);
}

void Request::kept(void* block, const Departure& departure) const {
  if (account_ == nullptr) return;
  if (resolved.is_glibc) note_glibc_pages(block);
  if (departure.sampled) resample_block(*account_, block, *departure.sampled);
}

void* follow_up_allocation(void* block) {
  Account& mine = *std::exchange(ledger::active_account, nullptr);
  ledger::settle(mine);
  if (resolved.is_glibc) note_glibc_pages(block);
  ledger::active_account = &mine;
  return block;
}

}  // namespace heapsoak::probe
