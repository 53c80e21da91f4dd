#include "inspect/jemalloc/extent_reader.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "base/units.hpp"

namespace heapsoak::jemalloc {
namespace {

using Word = std::uintptr_t;

constexpr Word page = 4096;
// The root has an entry for each GiB of addresses, and a leaf one for each page of that.
constexpr int root_shift = 30;
constexpr Word leaf_bytes = (Word{1} << root_shift) / page * sizeof(Word);
constexpr Word most_searched_bytes = 64 * mib;

// A leaf's entry has the class of size above the address of the record, and flags below.
Word record_in(Word entry) { return entry & 0x0000'ffff'ffff'ff80; }

struct Extent {
  Word bits, address, size_and_serial;

  Word start() const { return address / page * page; }
  Word size() const { return size_and_serial / page * page; }
  bool is_slab() const { return (bits >> 12 & 1) != 0; }
  bool is_active() const { return (bits >> 17 & 7) == 0; }
  Word size_class() const { return bits >> 20 & 0xff; }
  Word free_blocks() const { return bits >> 28 & 0x3ff; }
};

// Four classes to each doubling. Redis builds its own with a quantum of 8, and all others have 16.
Word size_of_class(Word index, Word quantum) {
  if (quantum == 16 && index-- == 0) return 8;
  if (index < 4) return (index + 1) * quantum;
  const Word base = quantum << std::min<Word>(index / 4 + 1, 48);
  return base + (index % 4 + 1) * base / 4;
}

// Calls `visit` with each word that is not 0, and its address, for as long as that gives true.
void each_entry(MemoryView& memory, AddressRange range, const auto& visit) {
  std::array<Word, 8 * page / sizeof(Word)> words;
  for (Word at = range.begin; at < range.end;) {
    const std::size_t got = memory.read_some(at, words.data(), std::min<Word>(sizeof words, range.end - at));
    for (std::size_t index = 0; index < got / sizeof(Word); ++index) {
      if (words[index] != 0 && !visit(at + index * sizeof(Word), words[index])) return;
    }
    at = got >= sizeof(Word) ? at + got : (at / page + 1) * page;
  }
}

bool is_anonymous(std::span<const MemoryArea> areas, Word address) {
  const MemoryArea* area = area_at(areas, address);
  return area != nullptr && area->inode == 0 && area->permissions.starts_with("rw");
}

// The start of an extent whose record says that it belongs where this leaf has it, or 0.
Word first_extent_of(MemoryView& memory, std::span<const MemoryArea> areas, Word leaf) {
  Word found = 0;
  int tries = 16;
  each_entry(memory, {leaf, leaf + leaf_bytes}, [&](Word place, Word entry) {
    const auto extent =
        is_anonymous(areas, record_in(entry)) ? memory.read<Extent>(record_in(entry)) : std::nullopt;
    if (extent && extent->size() > 0 &&
        extent->start() % (Word{1} << root_shift) / page == (place - leaf) / sizeof(Word) &&
        is_anonymous(areas, extent->start()))
      found = extent->start();
    return found == 0 && --tries > 0;
  });
  return found;
}

// It lies in the zeroed data of the library, or else of the program.
Word find_root(MemoryView& memory, std::span<const MemoryArea> areas) {
  const auto is_librarys = [](const MemoryArea& each) {
    return each.name.find("/libjemalloc") != std::string_view::npos;
  };
  const bool has_library = std::ranges::any_of(areas, is_librarys);
  Word root = 0;
  std::set<Word> tried;
  for (std::size_t index = 1; index < areas.size() && root == 0; ++index) {
    const MemoryArea& data = areas[index - 1];
    const MemoryArea& zeroed = areas[index];
    if (data.inode == 0 || zeroed.inode != 0 || data.range.end != zeroed.range.begin ||
        (has_library && !is_librarys(data)) || !data.permissions.starts_with("rw") ||
        static_cast<Word>(zeroed.size()) < leaf_bytes / 2)
      continue;
    each_entry(
        memory, {zeroed.range.begin, std::min(zeroed.range.end, zeroed.range.begin + most_searched_bytes)},
        [&](Word place, Word leaf) {
          const bool may_be_leaf = leaf % 64 == 0 && is_anonymous(areas, leaf) &&
                                   is_anonymous(areas, leaf + leaf_bytes - 1) && tried.insert(leaf).second;
          if (const Word extent = may_be_leaf ? first_extent_of(memory, areas, leaf) : 0)
            root = place - (extent >> root_shift) * sizeof(Word);
          return root == 0;
        });
  }
  return root;
}

std::vector<AddressRange> joined(std::vector<AddressRange> ranges) {
  std::ranges::sort(ranges, {}, &AddressRange::begin);
  std::vector<AddressRange> all;
  for (const AddressRange range : ranges) {
    if (all.empty() || range.begin > all.back().end) all.push_back(range);
    all.back().end = std::max(all.back().end, range.end);
  }
  return all;
}

// Extents come and go while they are read, so a few may not fit.
std::optional<Heap> sum_up(const std::vector<Extent>& extents, Word quantum) {
  Heap heap;
  std::size_t misfits = 0;
  for (const Extent& each : extents) {
    const Word size = size_of_class(each.size_class(), quantum);
    if (each.is_slab() ? each.size() != std::lcm(size, page) || each.free_blocks() > each.size() / size
                       : each.size() - size > page) {
      ++misfits;
      continue;
    }
    const Word blocks = each.is_slab() ? each.size() / size - each.free_blocks() : 1;
    heap.bytes_in_use += static_cast<std::int64_t>(blocks * size);
    heap.active_bytes += static_cast<std::int64_t>(each.is_slab() ? each.size() : size);
    glibc::BlockTally::Count& count = heap.tally.by_size_class[size];
    count = {count.blocks + static_cast<double>(blocks), count.bytes + static_cast<double>(blocks * size),
             size, size};
  }
  return !extents.empty() && 50 * misfits <= extents.size() ? std::optional(heap) : std::nullopt;
}

}  // namespace

std::variant<Heap, UnreadCause> ExtentReader::read(MemoryView& memory, std::span<const MemoryArea> areas,
                                                   const glibc::IsOverdue& is_overdue) {
  if (root_ == 0) root_ = find_root(memory, areas);
  if (root_ == 0) return UnreadCause::unknown_layout;
  std::vector<AddressRange> ranges;
  // The record of each, and a page that it is said to have.
  std::vector<std::pair<Word, Word>> records;
  each_entry(memory, {root_, root_ + leaf_bytes / 2}, [&](Word in_root, Word leaf) {
    ranges.push_back({leaf / page * page, (leaf + leaf_bytes) / page * page});
    const Word first_page = (in_root - root_) / sizeof(Word) << root_shift;
    each_entry(memory, {leaf, leaf + leaf_bytes}, [&](Word place, Word entry) {
      if (record_in(entry) != 0 && (records.empty() || records.back().first != record_in(entry)))
        records.emplace_back(record_in(entry), first_page + (place - leaf) / sizeof(Word) * page);
      return true;
    });
    return !is_overdue();
  });
  std::ranges::sort(records);
  std::vector<Extent> active;
  std::array<Word, page / sizeof(Word)> words{};
  Word page_in_hand = 0;
  for (const auto& [record, own_page] : records) {
    if (std::exchange(page_in_hand, record / page * page) != record / page * page) {
      if (is_overdue()) return UnreadCause::out_of_time;
      words = memory.read<decltype(words)>(page_in_hand).value_or(decltype(words){});
      ranges.push_back({page_in_hand, page_in_hand + page});
    }
    const Word* fields = &words.at(record % page / sizeof(Word));
    const Extent extent{fields[0], fields[1], fields[2]};
    if (extent.start() != own_page) continue;
    ranges.push_back({extent.start(), extent.start() + extent.size()});
    if (extent.is_active()) active.push_back(extent);
  }
  if (memory.reads_stopped_by_swap() > 0) return UnreadCause::swapped_out;
  std::optional<Heap> heap = sum_up(active, 16);
  if (!heap) heap = sum_up(active, 8);
  if (!heap) return is_overdue() ? UnreadCause::out_of_time : UnreadCause::unknown_layout;
  heap->extent = joined(std::move(ranges));
  return *heap;
}

}  // namespace heapsoak::jemalloc
