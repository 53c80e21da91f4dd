#include "explain/pointer_graph.hpp"

#include <fmt/format.h>

namespace heapsoak::explain {
namespace {

// Below its stack pointer, a function may keep so much.
constexpr std::uintptr_t red_zone = 128;

// Programs keep tags, and NaNs, in the bits above an address.
constexpr std::uintptr_t address_bits = (std::uintptr_t{1} << 48) - 1;

// Gives each word without its tag, and what lies across two words, as a pointer in a packed struct does.
template <typename Visit>
void each_possible_pointer(std::uintptr_t address, std::span<const std::uintptr_t> words, Visit visit) {
  for (std::size_t index = 0; index < words.size(); ++index, address += sizeof address) {
    visit(address, words[index] & address_bits);
    if (words[index] == 0 || index + 1 == words.size()) continue;
    for (unsigned bits = 8; bits < 64; bits += 8) {
      const std::uintptr_t value = words[index] >> bits | words[index + 1] << (64 - bits);
      if (value <= address_bits && value % sizeof value == 0) visit(address + bits / 8, value);
    }
  }
}

class PointerScan {
 public:
  PointerScan(HeapSnapshot& snapshot, const SiteBook::LoadedFiles& files)
      : snapshot_(snapshot), files_(files), kinds_entered_(snapshot.blocks.size()) {
    starts_.reserve(snapshot.blocks.size());
    for (const census::Block& block : snapshot.blocks) starts_.push_back(block.begin());
    const census::Root& root = *snapshot.root;
    const auto fixed = reinterpret_cast<std::uintptr_t>(root.fixed);
    // Freed blocks and the allocator's own lists are full of stale pointers.
    Ranges left_out = snapshot.heap;
    left_out.insert(left_out.end(), snapshot.tables.begin(), snapshot.tables.end());
    left_out.insert(left_out.end(), {root.own_extent,
                                     {fixed, fixed + sizeof(census::FixedTables)},
                                     root.is_glibc ? AddressRange{} : root.core});
    left_out_ = merged(left_out);
  }

  PointerGraph scan(const std::vector<FrozenThread>& threads) {
    Ranges writable;
    for (const MemoryArea& area : snapshot_.areas) {
      const bool is_device = area.name.starts_with("/dev/") && area.kind != AreaKind::shared;
      // A program may guard a table of its own between its changes.
      const bool is_guarded = area.permissions == "r--p" && area.name.empty();
      if ((area.permissions.starts_with("rw") && !is_device) || is_guarded) writable.push_back(area.range);
    }
    writable = merged(writable);
    Ranges scanned;
    for (const SiteBook::LoadedFile& file : files_) {
      for (const AddressRange part : parts_within(file.extent, writable)) scan_globals(part, file);
      scanned.push_back(file.extent);
    }
    for (const FrozenThread& thread : threads) scanned.push_back(scan_thread(thread));
    scanned = merged(scanned);
    for (const AddressRange range : writable) {
      for (const AddressRange part : parts_outside(range, scanned))
        scan_outside_heap(part, [&](std::uintptr_t, std::uintptr_t value) { enter(value, {}); });
    }
    scan_blocks();
    return std::move(graph_);
  }

 private:
  std::optional<std::uint32_t> block_at(std::uintptr_t address) const {
    if (starts_.empty() || address < starts_.front() || address > snapshot_.blocks.back().end())
      return std::nullopt;
    const auto place =
        static_cast<std::uint32_t>(std::ranges::upper_bound(starts_, address) - starts_.begin() - 1);
    return address < snapshot_.blocks[place].end() || address == starts_[place] ? std::optional(place)
                                                                                : std::nullopt;
  }

  void enter(std::uintptr_t address, const Anchor& anchor) {
    const std::optional<std::uint32_t> block = block_at(address);
    const auto kind = static_cast<std::uint8_t>(1 << static_cast<int>(anchor.kind));
    if (!block || (kinds_entered_[*block] & kind) != 0) return;
    kinds_entered_[*block] |= kind;
    graph_.entries.push_back({*block, anchor});
  }

  template <typename Visit>
  void scan_outside_heap(AddressRange range, Visit visit) {
    for (const AddressRange part : parts_outside(range, left_out_)) {
      snapshot_.memory.each_word_in(part, [&](std::uintptr_t address, std::span<const std::uintptr_t> words) {
        each_possible_pointer(address, words, visit);
      });
    }
  }

  void scan_globals(AddressRange range, const SiteBook::LoadedFile& file) {
    const bool is_glibc = snapshot_.root->is_glibc && file.extent.contains(snapshot_.root->core.begin);
    scan_outside_heap(range, [&](std::uintptr_t address, std::uintptr_t value) {
      const std::optional<std::uint32_t> block = block_at(value);
      // glibc's address of a free chunk can be the last word of the block below it.
      if (!block ||
          (is_glibc && value != starts_[*block] && value + sizeof value >= snapshot_.blocks[*block].end()))
        return;
      enter(value, {Anchor::Kind::global, {file.names, address - file.bias}});
    });
  }

  // Gives its stack, of which the part below the stack pointer is stale.
  AddressRange scan_thread(const FrozenThread& thread) {
    const Anchor anchor{.kind = Anchor::Kind::thread,
                        .thread = thread.id == snapshot_.pid
                                      ? "the main thread"
                                      : fmt::format("thread {} ({})", thread.id, thread.name)};
    for (const std::uintptr_t value : thread.registers) enter(value, anchor);
    const auto stack = std::ranges::find_if(
        snapshot_.areas, [&](const MemoryArea& area) { return area.range.contains(thread.stack_pointer); });
    if (stack == snapshot_.areas.end() || stack->kind != AreaKind::stack) return {};
    scan_outside_heap({std::max(stack->range.begin, thread.stack_pointer - red_zone), stack->range.end},
                      [&](std::uintptr_t, std::uintptr_t value) { enter(value, anchor); });
    return stack->range;
  }

  void scan_blocks() {
    graph_.first_target.reserve(starts_.size() + 1);
    std::uint32_t source = 0;
    const RemoteMemory::VisitWords add_targets = [&](std::uintptr_t address,
                                                     std::span<const std::uintptr_t> words) {
      each_possible_pointer(address, words, [&](std::uintptr_t, std::uintptr_t value) {
        if (const std::optional<std::uint32_t> target = block_at(value); target && *target != source)
          graph_.targets.push_back(*target);
      });
    };
    for (; source < starts_.size(); ++source) {
      graph_.first_target.push_back(graph_.targets.size());
      snapshot_.memory.each_word_in({starts_[source], snapshot_.blocks[source].end()}, add_targets);
    }
    graph_.first_target.push_back(graph_.targets.size());
  }

  HeapSnapshot& snapshot_;
  const SiteBook::LoadedFiles& files_;
  std::vector<std::uintptr_t> starts_;
  Ranges left_out_;
  std::vector<std::uint8_t> kinds_entered_;  // a bit for each kind of anchor
  PointerGraph graph_;
};

}  // namespace

PointerGraph scan_for_pointers(HeapSnapshot& snapshot, const SiteBook::LoadedFiles& files,
                               const std::vector<FrozenThread>& threads) {
  return PointerScan(snapshot, files).scan(threads);
}

}  // namespace heapsoak::explain
