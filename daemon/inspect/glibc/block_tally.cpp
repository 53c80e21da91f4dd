#include "inspect/glibc/block_tally.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace heapsoak::glibc {
namespace {

constexpr Word window_size = 256 << 10;
constexpr std::size_t most_first_words = 1 << 14;
// So many sound chunks in a row are taken for no accident.
constexpr int chunks_for_proof = 6;

class Tallier {
 public:
  Tallier(MemoryView& memory, std::span<const MemoryArea> areas) : memory_(memory), areas_(areas) {}

  // Counts the chunks that start in one of each `stride` windows.
  void add(const Stretch& stretch, Word stride) {
    stretch_ = stretch;
    std::optional<Word> at = stretch.range.begin;
    for (Word number = stretch.range.begin / window_size; number * window_size < stretch.range.end;
         ++number) {
      const AddressRange window{std::max(stretch.range.begin, number * window_size),
                                std::min(stretch.range.end, (number + 1) * window_size)};
      if (at >= window.end) continue;
      // By a hash, so that it keeps in step with no pattern of the program's.
      if ((number * 0x9E3779B97F4A7C15 >> 40) % stride != 0) {
        at.reset();
        continue;
      }
      load(window);
      at = walk(at, static_cast<double>(stride));
    }
  }

  void count(Word size, Word usable, Word first_word, double weight) {
    const MemoryArea* area = area_at(areas_, first_word);
    const bool has_type = area != nullptr && area->kind == AreaKind::file && first_word % sizeof(Word) == 0 &&
                          (by_first_word_.size() < most_first_words || by_first_word_.contains(first_word));
    BlockTally::Count& count = has_type ? by_first_word_[first_word] : by_size_class_[class_of_size(size)];
    count = {count.blocks + weight, count.bytes + weight * static_cast<double>(size),
             std::min(count.smallest, usable), std::max(count.largest, usable)};
  }

  BlockTally tally() const {
    return {{by_first_word_.begin(), by_first_word_.end()}, {by_size_class_.begin(), by_size_class_.end()}};
  }

 private:
  // Missing pages are left as zeros, which are no chunk.
  void load(AddressRange window) {
    window_ = window;
    words_.assign((window.end - window.begin) / sizeof(Word), 0);
    for (Word at = window.begin; at < window.end;
         at = (at / MemoryView::page_size + 1) * MemoryView::page_size)
      at += memory_.read_some(at, &words_[(at - window.begin) / sizeof(Word)],
                              (window.end - at) / sizeof(Word) * sizeof(Word));
  }

  Word word_at(Word address) {
    const Word index = (address - window_.begin) / sizeof(Word);
    return index < words_.size() ? words_[index] : memory_.read<Word>(address).value_or(0);
  }

  // 0 if no chunk can start there.
  Word size_at(Word address) {
    const Chunk chunk{.head = word_at(address + offsetof(Chunk, head))};
    // A free chunk does not say which arena it is of.
    const Word impossible =
        Chunk::is_mapped | (stretch_.is_of_main_arena ? Chunk::is_of_further_arena : 0) | (alignment / 2);
    const bool is_sound = (chunk.head & impossible) == 0 && chunk.size() >= smallest_chunk &&
                          chunk.size() <= stretch_.range.end - address;
    return is_sound ? chunk.size() : 0;
  }

  bool is_free(Word address, Word size) {
    return (word_at(address + size + offsetof(Chunk, head)) & Chunk::follows_one_in_use) == 0;
  }

  bool starts_chunks(Word address) {
    for (int count = 0; count < chunks_for_proof && address != stretch_.range.end; ++count) {
      const Word size = size_at(address);
      if (size == 0 || (is_free(address, size) && word_at(address + size) != size)) return false;
      address += size;
    }
    return true;
  }

  // Gives the chunk after the window's last, unless it has lost its way.
  std::optional<Word> walk(std::optional<Word> start, double weight) {
    bool is_sure = start.has_value();
    Word at = start.value_or(window_.begin);
    while (at < window_.end) {
      const Word size = is_sure || starts_chunks(at) ? size_at(at) : 0;
      is_sure = size != 0;
      if (is_sure && !is_free(at, size))
        count(size, size - sizeof(Word), word_at(at + offsetof(Chunk, next)), weight);
      at += is_sure ? size : alignment;
    }
    return is_sure ? std::optional(at) : std::nullopt;
  }

  MemoryView& memory_;
  std::span<const MemoryArea> areas_;
  Stretch stretch_;
  AddressRange window_;
  std::vector<Word> words_;
  std::unordered_map<Word, BlockTally::Count> by_first_word_;
  std::unordered_map<Word, BlockTally::Count> by_size_class_;
};

}  // namespace

Word class_of_size(Word size) {
  return size <= 4096 ? size : size >> (std::bit_width(size) - 3) << (std::bit_width(size) - 3);
}

BlockTally tally_blocks(MemoryView& memory, const Heap& heap, std::span<const MemoryArea> areas,
                        Word most_bytes) {
  Word bytes = 0;
  const auto is_mapped = [&](const Stretch& each) {
    return each.range.begin < each.range.end && area_at(areas, each.range.begin) != nullptr;
  };
  for (const Stretch& each : heap.stretches) bytes += is_mapped(each) ? each.range.end - each.range.begin : 0;
  Tallier tallier(memory, areas);
  for (const Stretch& each : heap.stretches) {
    if (is_mapped(each)) tallier.add(each, std::bit_ceil(bytes / most_bytes + 1));
  }
  for (const AddressRange chunk : heap.mapped_chunks) {
    const Word size = chunk.end - chunk.begin;
    tallier.count(size, size - offsetof(Chunk, next),
                  memory.read<Word>(chunk.begin + offsetof(Chunk, next)).value_or(0), 1);
  }
  return tallier.tally();
}

}  // namespace heapsoak::glibc
