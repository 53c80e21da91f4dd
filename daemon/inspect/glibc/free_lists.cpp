#include "inspect/glibc/free_lists.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>
#include <utility>

namespace heapsoak::glibc {
namespace {

constexpr int most_tears = 200;
constexpr std::size_t remembered_steps = 16;
constexpr Word newest_unsorted_chunks = 256;
constexpr Word steps_between_looks_at_clock = 1024;
// Such a chunk matters if it is met in two bins, or in none. Its end stays when a block is cut from it.
constexpr Word least_weighty_size = 32 << 10;

// The sizes of one bin lie between those of its neighbours.
std::size_t bin_for(Word size) {
  if (size < 1024) return size / alignment - 1;
  constexpr std::array<std::array<Word, 3>, 5> steps{
      {{6, 48, 48}, {9, 20, 91}, {12, 10, 110}, {15, 4, 119}, {18, 2, 124}}};
  for (const auto& [shift, most, first] : steps) {
    if (size >> shift <= most) return first + (size >> shift) - 1;
  }
  return 125;
}

class BinWalk {
 public:
  BinWalk(MemoryView& memory, ArenaPlace arena, Word bytes_of_arena, const IsOverdue& is_overdue)
      : memory_(memory), arena_(arena), most_bytes_(bytes_of_arena), is_overdue_(is_overdue) {}

  std::optional<Word> run() {
    const std::optional<Arena> arena = memory_.read<Arena>(arena_.body());
    const std::optional<FastBins> fast =
        arena_.has_fast_bins() ? memory_.read<FastBins>(arena_.fast_bins()) : FastBins{};
    if (!arena || !fast) return std::nullopt;
    for (std::size_t bin = 0; bin < Arena::bin_count; ++bin) {
      if (arena->bins[bin].first != arena_.head_of_bin(bin) && !add_bin(bin, smallest_chunk))
        return std::nullopt;
    }
    for (std::size_t bin = 0; bin < fast->firsts.size(); ++bin) {
      if (fast->firsts[bin] != 0 && !add_fast_bin(bin)) return std::nullopt;
    }
    // For what has moved meanwhile. Every chunk that is split or joined goes to the front of that bin.
    if (!add_bin(0, least_weighty_size, newest_unsorted_chunks)) return std::nullopt;
    return bytes_ <= most_bytes_ ? std::optional(bytes_) : std::nullopt;
  }

 private:
  struct Step {
    Word chunk = 0;
    Word bytes = 0;  // of the small chunks up to here
  };

  bool may_go_on(int tears, Word bytes) {
    return tears < most_tears && bytes <= most_bytes_ && bytes_ <= most_bytes_ &&
           (++steps_ % steps_between_looks_at_clock != 0 || !is_overdue_());
  }

  std::optional<Chunk> free_chunk_at(Word address) {
    if (address % alignment != 0) return std::nullopt;
    const std::optional<Chunk> chunk = memory_.read<Chunk>(address);
    if (!chunk) memory_.look_again(address);
    const bool is_sound = chunk && chunk->size() >= smallest_chunk && chunk->size() % alignment == 0 &&
                          chunk->size() <= most_bytes_ && (chunk->head & Chunk::is_mapped) == 0;
    return is_sound ? chunk : std::nullopt;
  }

  // Where the process has taken a chunk from under it, it goes on from an earlier one.
  bool add_bin(std::size_t bin, Word least_size, Word most_steps = UINT64_MAX) {
    const Word head = arena_.head_of_bin(bin);
    std::deque<Step> path;
    Step at{head, 0};
    std::optional<Word> next = memory_.read<Word>(head + offsetof(Chunk, next));
    Word walked = 0;
    for (int tears = 0; next != head && most_steps > 0; --most_steps) {
      if (!may_go_on(tears, walked / 2)) return false;
      const std::optional<Chunk> chunk = next ? free_chunk_at(*next) : std::nullopt;
      if (chunk && chunk->previous == at.chunk && (bin == 0 || bin == bin_for(chunk->size()))) {
        path.push_back(at);
        if (path.size() > remembered_steps) path.pop_front();
        const Word size = chunk->size();
        const bool is_weighty = size >= least_weighty_size;
        if (!is_weighty || weighty_ends_.insert(*next + size).second)
          (is_weighty ? bytes_ : at.bytes) += size >= least_size ? size : 0;
        walked += is_weighty ? smallest_chunk : size;
        at.chunk = std::exchange(*next, chunk->next);
        continue;
      }
      ++tears;
      at = path.empty() ? Step{head, 0} : path.back();
      if (!path.empty()) path.pop_back();
      if (at.chunk == head) walked = 0;
      next = memory_.read<Word>(at.chunk + offsetof(Chunk, next));
    }
    bytes_ += at.bytes;
    return true;
  }

  // From 2.32 on, each link is mixed with its own address. A link that is not would seldom lead to a chunk of
  // the right size.
  std::optional<Word> fast_chunk_after(Word address, Word link, Word size) {
    for (const Word next : {link ^ ((address + offsetof(Chunk, next)) >> 12), link}) {
      if (next == 0 || free_chunk_at(next).value_or(Chunk{}).size() == size) return next;
    }
    return std::nullopt;
  }

  bool add_fast_bin(std::size_t bin) {
    const Word size = smallest_chunk + bin * alignment;
    for (int tears = 0; may_go_on(tears, 0); ++tears) {
      Word bytes = 0;
      std::optional<Word> next =
          memory_.read<Word>(arena_.fast_bins() + offsetof(FastBins, firsts) + bin * sizeof(Word));
      while (next.value_or(0) != 0) {
        const std::optional<Chunk> chunk = free_chunk_at(*next);
        next = chunk && chunk->size() == size ? fast_chunk_after(*next, chunk->next, size) : std::nullopt;
        bytes += size;
        if (!may_go_on(tears, bytes)) return false;
      }
      bytes_ += next ? bytes : 0;
      if (next) return true;
    }
    return false;
  }

  MemoryView& memory_;
  ArenaPlace arena_;
  Word most_bytes_;
  const IsOverdue& is_overdue_;
  Word bytes_ = 0;
  Word steps_ = 0;
  std::unordered_set<Word> weighty_ends_;
};

}  // namespace

std::optional<Word> bytes_in_bins(MemoryView& memory, ArenaPlace arena, Word bytes_of_arena,
                                  const IsOverdue& is_overdue) {
  return BinWalk(memory, arena, bytes_of_arena, is_overdue).run();
}

}  // namespace heapsoak::glibc
