#include "explain/heap_snapshot.hpp"

#include <fmt/format.h>
#include <cstring>

#include "base/units.hpp"
#include "inspect/guard_pages.hpp"

namespace heapsoak::explain {
namespace {

constexpr std::uintptr_t one_page = RemoteMemory::page_size;
// More than the census could have made, and so damaged by the program.
constexpr std::uint32_t most_blocks_in_shard = 1 << 26;

// A copy of an object of the other process, whose atomics are plain numbers here.
template <typename Object>
std::unique_ptr<Object> read_object(const RemoteMemory& memory, std::uintptr_t address) {
  auto object = std::make_unique<Object>();
  return memory.read(address, object.get(), sizeof(Object)) ? std::move(object) : nullptr;
}

std::uintptr_t address_of(const void* remote) { return reinterpret_cast<std::uintptr_t>(remote); }

std::string map_of(pid_t pid) { return try_read_file(fmt::format("/proc/{}/maps", pid)).value_or(""); }

}  // namespace

std::uintptr_t find_census_root(pid_t pid) {
  const std::string text = map_of(pid);
  const RemoteMemory memory(pid);
  for (const MemoryArea& area : parse_smaps(text)) {
    if (!area.name.ends_with(census::library_name) || !area.permissions.starts_with("rw")) continue;
    const std::vector<char> bytes = memory.read_array<char>(area.range.begin, area.size());
    for (std::size_t at = 0; at < bytes.size(); at += alignof(census::Root)) {
      if (std::memcmp(&bytes[at], census::Root::own_mark.data(), census::Root::own_mark.size()) == 0 &&
          read_census_root(memory, area.range.begin + at))
        return area.range.begin + at;
    }
  }
  return 0;
}

std::unique_ptr<census::Root> read_census_root(const RemoteMemory& memory, std::uintptr_t address) {
  std::unique_ptr<census::Root> root = read_object<census::Root>(memory, address);
  return root && root->mark == census::Root::own_mark && address_of(root->self) == address ? std::move(root)
                                                                                           : nullptr;
}

std::unique_ptr<HeapSnapshot> HeapSnapshot::take(pid_t pid, std::uintptr_t root_address) {
  auto snapshot = std::make_unique<HeapSnapshot>(pid);
  std::unique_ptr<census::Root>& root = snapshot->root = read_census_root(snapshot->memory, root_address);
  if (!root || root->fixed == nullptr) return nullptr;
  snapshot->now = census::ticks_in(monotonic_now() - root->start);
  std::size_t count = 0;
  for (const census::Shard& shard : root->shards) count += std::min(shard.count, most_blocks_in_shard);
  snapshot->blocks.reserve(count + count / 16);
  for (std::size_t index = 0; index < root->shards.size(); ++index) {
    if (!snapshot->read_shard(index)) return nullptr;
  }
  // After the blocks, so that it has the stack of each.
  root = read_census_root(snapshot->memory, root_address);
  if (!root) return nullptr;
  snapshot->stacks = snapshot->memory.read_array<census::Stack>(
      address_of(root->fixed) + offsetof(census::FixedTables, stacks),
      std::min<std::size_t>(root->stack_count, census::FixedTables::most_stacks));
  std::erase_if(snapshot->blocks,
                [&](const census::Block& block) { return block.stack >= snapshot->stacks.size(); });
  snapshot->map_text_ = map_of(pid);
  snapshot->areas = with_stacks_apart(fmt::format("/proc/{}", pid), parse_smaps(snapshot->map_text_));
  return snapshot->stacks.empty() || snapshot->areas.empty() ? nullptr : std::move(snapshot);
}

// A table that is moved while it is read is read again.
bool HeapSnapshot::read_shard(std::size_t index) {
  const std::uintptr_t address =
      address_of(root->self) + offsetof(census::Root, shards) + index * sizeof(census::Shard);
  for (int attempt = 0; attempt < 20; ++attempt) {
    const auto before = read_object<census::Shard>(memory, address);
    if (!before || before->capacity > most_blocks_in_shard) return false;
    const auto table = memory.read_array<census::Block>(address_of(before->blocks), before->capacity);
    const auto after = read_object<census::Shard>(memory, address);
    if (!after || after->blocks != before->blocks || after->capacity != table.size()) continue;
    std::ranges::copy_if(table, std::back_inserter(blocks),
                         [](const census::Block& block) { return block.eighth_of_address != 0; });
    tables.push_back(
        {address_of(before->blocks), address_of(before->blocks) + table.size() * sizeof(census::Block)});
    return true;
  }
  return false;
}

// The heap of a thread's arena is aligned to its greatest size, and starts with its arena, the heap before
// it, and two sizes.
Ranges HeapSnapshot::glibc_heaps() const {
  constexpr std::uintptr_t heap_size = 64 * mib;
  Ranges heaps;
  for (const MemoryArea& area : areas) {
    if (area.name == "[heap]") heaps.push_back(area.range);
    if (area.device != 0 || !area.permissions.starts_with("rw")) continue;
    for (std::uintptr_t at = (area.range.begin + heap_size - 1) / heap_size * heap_size; at < area.range.end;
         at += heap_size) {
      std::array<std::uintptr_t, 4> head{};
      if (!memory.read(at, head.data(), sizeof head)) break;
      const auto [arena, previous, size, usable_size] = head;
      if (arena > heap_size && arena % heap_size < 256 && previous % heap_size == 0 && size > 0 &&
          size <= usable_size && usable_size <= heap_size && usable_size % one_page == 0)
        heaps.push_back({at, at + usable_size});
    }
  }
  return heaps;
}

Ranges HeapSnapshot::mapped_by_allocator() const {
  Ranges ranges;
  const auto table = root->is_glibc ? nullptr : read_object<MappingTable>(memory, address_of(root->mappings));
  for (const Mapping& mapping : table ? table->all() : std::span<const Mapping>()) {
    if (root->provider.contains(mapping.caller) || root->core.contains(mapping.caller))
      ranges.push_back(mapping.range);
  }
  return ranges;
}

void HeapSnapshot::map_out() {
  std::ranges::sort(blocks, {}, &census::Block::begin);
  // Of two that overlap, one has been freed meanwhile, or unseen.
  const auto overlaps = [](const census::Block& first, const census::Block& second) {
    return second.begin() < first.end() || second.begin() == first.begin();
  };
  blocks.erase(std::unique(blocks.begin(), blocks.end(), overlaps), blocks.end());
  Ranges ranges = glibc_heaps();
  std::ranges::copy(mapped_by_allocator(), std::back_inserter(ranges));
  const Ranges known = ranges = merged(ranges);
  // glibc maps a large block on its own.
  auto next = known.begin();
  for (const census::Block& block : blocks) {
    while (next != known.end() && next->end <= block.begin()) ++next;
    if (next == known.end() || block.begin() < next->begin || block.end() > next->end)
      ranges.push_back(
          {block.begin() / one_page * one_page, (block.end() + one_page - 1) / one_page * one_page});
  }
  Ranges writable;
  for (const MemoryArea& area : areas) {
    if (area.permissions.starts_with("rw")) writable.push_back(area.range);
  }
  writable = merged(writable);
  for (const AddressRange range : merged(ranges))
    std::ranges::copy(parts_within(range, writable), std::back_inserter(heap));
}

}  // namespace heapsoak::explain
