#include "inspect/jemalloc/page_tree.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "base/units.hpp"

namespace heapsoak::jemalloc {
namespace {

// For addresses of 48 bits, and of 57 as in Debian 13's build.
constexpr std::array tree_shapes{TreeShape{2, 18, 1}, TreeShape{3, 15, 2}};
constexpr Word most_searched_bytes = 64 * mib;

// A leaf's entry may have the class of size above the address of the record, and flags below.
Word record_in(Word entry) { return entry & 0x0000'ffff'ffff'ff80; }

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

struct Node {
  TreeShape shape;
  int level;
  Word address;

  bool is_leaf() const { return level == shape.levels - 1; }
  Word entry_bytes() const { return sizeof(Word) * (is_leaf() ? shape.words_of_leaf_entry : 1); }
  AddressRange range() const { return {address, address + (entry_bytes() << shape.bits_of_level)}; }
  // Of the addresses that one entry is for.
  Word span() const { return page << shape.bits_of_level * (shape.levels - 1 - level); }
  Word index_of(Word page_address) const { return page_address / span() % (Word{1} << shape.bits_of_level); }
  Node child(Word entry) const { return {shape, level + 1, entry}; }

  // Calls `visit` with the index of each entry that is not empty, and its first word.
  void each(MemoryView& memory, const auto& visit) const {
    // The upper half of all addresses is the kernel's.
    const AddressRange used{address, level == 0 ? std::midpoint(address, range().end) : range().end};
    each_entry(memory, used, [&](Word place, Word entry) {
      return (place - address) % entry_bytes() != 0 || visit((place - address) / entry_bytes(), entry);
    });
  }
};

bool may_be_node(std::span<const MemoryArea> areas, const Node& node) {
  return node.address % 64 == 0 && is_anonymous(areas, node.address) &&
         is_anonymous(areas, node.range().end - 1);
}

// 0 if it leads to no record.
Word start_of_extent(MemoryView& memory, std::span<const MemoryArea> areas, Word entry) {
  const auto extent =
      is_anonymous(areas, record_in(entry)) ? memory.read<Extent>(record_in(entry)) : std::nullopt;
  return extent && extent->size() > 0 && is_anonymous(areas, extent->start()) ? extent->start() : 0;
}

// The start of an extent whose record says that it belongs where this node has it, or 0.
Word first_extent_under(MemoryView& memory, std::span<const MemoryArea> areas, const Node& node) {
  if (!may_be_node(areas, node)) return 0;
  Word found = 0;
  int tries = 16;
  node.each(memory, [&](Word index, Word entry) {
    const Word start = node.is_leaf() ? start_of_extent(memory, areas, entry)
                                      : first_extent_under(memory, areas, node.child(entry));
    if (node.index_of(start) == index) found = start;
    return found == 0 && --tries > 0;
  });
  return found;
}

// It lies in the zeroed data of the library, or else of the program.
Word find_root(MemoryView& memory, std::span<const MemoryArea> areas, TreeShape shape) {
  const auto is_librarys = [](const MemoryArea& each) {
    return each.name.find("/libjemalloc") != std::string_view::npos;
  };
  const bool has_library = std::ranges::any_of(areas, is_librarys);
  const Node unplaced{shape, 0, 0};
  Word root = 0;
  std::set<Word> tried;
  for (std::size_t index = 1; index < areas.size() && root == 0; ++index) {
    const MemoryArea& data = areas[index - 1];
    const MemoryArea& zeroed = areas[index];
    if (data.inode == 0 || zeroed.inode != 0 || data.range.end != zeroed.range.begin ||
        (has_library && !is_librarys(data)) || !data.permissions.starts_with("rw") ||
        static_cast<Word>(zeroed.size()) < unplaced.range().end / 2)
      continue;
    each_entry(memory,
               {zeroed.range.begin, std::min(zeroed.range.end, zeroed.range.begin + most_searched_bytes)},
               [&](Word place, Word entry) {
                 const Node child = unplaced.child(entry);
                 const bool is_new = may_be_node(areas, child) && tried.insert(entry).second;
                 if (const Word extent = is_new ? first_extent_under(memory, areas, child) : 0)
                   root = place - unplaced.index_of(extent) * sizeof(Word);
                 return root == 0;
               });
  }
  return root;
}

void read_node(MemoryView& memory, const Node& node, Word first_page, const glibc::IsOverdue& is_overdue,
               PageTree::Contents& contents) {
  if (node.level > 0) contents.nodes.push_back({node.address / page * page, node.range().end / page * page});
  node.each(memory, [&](Word index, Word entry) {
    const Word own_page = first_page + index * node.span();
    if (!node.is_leaf()) {
      read_node(memory, node.child(entry), own_page, is_overdue, contents);
      return !is_overdue();
    }
    if (record_in(entry) != 0 &&
        (contents.records.empty() || contents.records.back().first != record_in(entry)))
      contents.records.emplace_back(record_in(entry), own_page);
    return true;
  });
}

}  // namespace

std::optional<PageTree> PageTree::find(MemoryView& memory, std::span<const MemoryArea> areas) {
  for (const TreeShape shape : tree_shapes) {
    if (const Word root = find_root(memory, areas, shape)) return PageTree(shape, root);
  }
  return std::nullopt;
}

PageTree::Contents PageTree::read(MemoryView& memory, const glibc::IsOverdue& is_overdue) const {
  Contents contents;
  read_node(memory, {shape_, 0, root_}, 0, is_overdue, contents);
  return contents;
}

}  // namespace heapsoak::jemalloc
