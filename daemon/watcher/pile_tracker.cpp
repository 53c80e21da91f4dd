#include "watcher/pile_tracker.hpp"

#include <algorithm>
#include <cmath>

#include "watcher/class_names.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t most_piles = 5;
constexpr std::size_t most_named_words = 200;
constexpr std::size_t most_words_named_by_symbol = 10;
constexpr std::int64_t least_share_of_first_pile = 50;

}  // namespace

void PileTracker::add(const glibc::BlockTally& tally, pid_t pid, MemoryView& memory,
                      std::span<const MemoryArea> areas) {
  using Count = glibc::BlockTally::Count;
  const auto merge = [&](const std::string& name, glibc::Word size_class, const Count& more) {
    Count& sum = present_[{name, size_class}];
    sum = {sum.blocks + more.blocks, sum.bytes + more.bytes, std::min(sum.smallest, more.smallest),
           std::max(sum.largest, more.largest)};
  };
  for (const auto& [size_class, count] : tally.by_size_class) merge("", size_class, count);
  std::vector<std::pair<glibc::Word, Count>> typed(tally.by_first_word.begin(), tally.by_first_word.end());
  std::ranges::sort(typed, std::greater(), [](const auto& each) { return each.second.bytes; });
  for (std::size_t index = 0; index < typed.size(); ++index) {
    const auto& [word, count] = typed[index];
    const std::string name = index < most_named_words
                                 ? class_at(word, pid, memory, areas, index < most_words_named_by_symbol)
                                 : "";
    merge(name, name.empty() ? glibc::class_of_size(std::llround(count.bytes / count.blocks)) : 0, count);
  }
}

void PileTracker::conclude(std::optional<std::int64_t> age) {
  if (!age) return present_.clear();
  const std::int64_t age_ms = *age;
  while (earlier_.size() > 1 && earlier_[1].first <= age_ms / 2) earlier_.pop_front();
  if (!earlier_.empty()) {
    auto& [then, before] = earlier_.front();
    span_ms_ = age_ms - then;
    piles_.clear();
    for (const auto& [sort, count] : present_) {
      const Pile pile{
          sort.first, static_cast<std::int64_t>(count.smallest), static_cast<std::int64_t>(count.largest),
          std::llround(count.blocks - before[sort].blocks), std::llround(count.bytes - before[sort].bytes)};
      if (pile.blocks > 0 && pile.bytes > 0) piles_.push_back(pile);
    }
    std::ranges::stable_sort(piles_, std::greater(), &Pile::bytes);
    piles_.resize(std::min(piles_.size(), most_piles));
    const std::int64_t least = piles_.empty() ? 0 : piles_.front().bytes / least_share_of_first_pile;
    std::erase_if(piles_, [&](const Pile& each) { return each.bytes < least; });
  }
  if (earlier_.empty() || age_ms > earlier_.back().first / 2 * 3) earlier_.emplace_back(age_ms, present_);
  present_.clear();
}

void PileTracker::describe(ProgramState& state) const {
  state.piles = piles_;
  state.piles_span_ms = span_ms_;
}

}  // namespace heapsoak
