#include "explain/page_account.hpp"

#include <bit>

namespace heapsoak::explain {
namespace {

constexpr std::uintptr_t page_bytes = RemoteMemory::page_size;
constexpr std::size_t most_squares = 1024;

// What a block's header and size class add to it, and is nobody's pin.
std::uintptr_t slack_after(const census::Block& block) { return 32 + block.size / 4; }

class PageAccountant {
 public:
  explicit PageAccountant(HeapSnapshot& snapshot)
      : snapshot_(snapshot),
        shares_(snapshot.stacks.size()),
        hole_makers_(snapshot.memory.read_array<census::HoleMaker>(
            reinterpret_cast<std::uintptr_t>(snapshot.root->fixed) +
                offsetof(census::FixedTables, hole_makers),
            census::FixedTables::hole_places)) {}

  PageAccount account() {
    auto next = snapshot_.blocks.begin();
    for (const AddressRange range : snapshot_.heap) {
      std::uintptr_t at = range.begin;
      std::uintptr_t end_of_slack = at;
      for (; next != snapshot_.blocks.end() && next->begin() < range.end; ++next) {
        if (next->begin() < at) continue;
        add_gap({at, next->begin()}, end_of_slack, &shares_[next->stack]);
        add_block(*next, range.end);
        at = std::min(next->end(), range.end);
        end_of_slack = at + slack_after(*next);
      }
      // Nothing above it keeps this.
      add_gap({at, range.end}, end_of_slack, nullptr);
    }
    result_.resident_bytes = static_cast<std::int64_t>(pages_.size() * page_bytes);
    sum_up_sites();
    draw_squares();
    return result_;
  }

 private:
  // Bytes of one stack's blocks in one of `pages_`.
  struct Holding {
    std::uint32_t page = 0;
    std::uint32_t stack = 0;
    std::uint32_t bytes = 0;
  };

  // With the part of the range that lies in each.
  template <typename Visit>
  void each_resident_page(AddressRange range, Visit visit) {
    for (std::uintptr_t start = range.begin / page_bytes * page_bytes;
         start < range.end && range.begin < range.end; start += page_bytes) {
      if (!snapshot_.memory.is_resident(start)) continue;
      if (pages_.empty() || pages_.back() != start) pages_.push_back(start);
      visit(AddressRange{std::max(start, range.begin), std::min(start + page_bytes, range.end)});
    }
  }

  void add_gap(AddressRange gap, std::uintptr_t end_of_slack, PageAccount::SiteShare* above) {
    each_resident_page(gap, [&](AddressRange part) {
      result_.waste_bytes += static_cast<std::int64_t>(part.end - part.begin);
      const auto empty = static_cast<std::int64_t>(part.end - std::clamp(end_of_slack, part.begin, part.end));
      if (above != nullptr) above->pinned_bytes += empty;
      const std::uint32_t maker =
          hole_makers_.empty() ? 0 : hole_makers_[census::FixedTables::hole_place(part.begin)].stack;
      if (maker != 0 && maker < shares_.size()) shares_[maker].hole_bytes += empty;
    });
  }

  void add_block(const census::Block& block, std::uintptr_t end_of_range) {
    PageAccount::SiteShare& share = shares_[block.stack];
    share.live_bytes += static_cast<std::int64_t>(block.size);
    ++share.blocks;
    share.summed_age_seconds += census::seconds_in(
        std::max(0.0, static_cast<double>(snapshot_.now) - static_cast<double>(block.birth)));
    each_resident_page({block.begin(), std::min(block.end(), end_of_range)}, [&](AddressRange part) {
      const auto page = static_cast<std::uint32_t>(pages_.size() - 1);
      if (holdings_.empty() || holdings_.back().page != page || holdings_.back().stack != block.stack)
        holdings_.push_back({page, static_cast<std::uint32_t>(block.stack)});
      holdings_.back().bytes += static_cast<std::uint32_t>(part.end - part.begin);
    });
  }

  void sum_up_sites() {
    for (std::size_t stack = 0; stack < shares_.size(); ++stack) {
      const PageAccount::SiteShare& share = shares_[stack];
      if (share.blocks == 0 && share.hole_bytes == 0) continue;
      PageAccount::SiteShare& sum = result_.sites[snapshot_.stacks[stack].fingerprint];
      sum = {sum.live_bytes + share.live_bytes, sum.blocks + share.blocks,
             sum.summed_age_seconds + share.summed_age_seconds, sum.pinned_bytes + share.pinned_bytes,
             sum.hole_bytes + share.hole_bytes};
    }
  }

  // Sites that are mixed all through the heap take turns: a square goes to that one in it which has so far
  // been shown least for its bytes.
  void draw_squares() {
    const std::size_t pages_of_square =
        std::bit_ceil(std::max<std::size_t>(1, (pages_.size() + most_squares - 1) / most_squares));
    result_.bytes_of_square = static_cast<std::int64_t>(pages_of_square * page_bytes);
    std::vector<double> unshown_bytes(shares_.size());
    auto next = holdings_.begin();
    for (std::size_t first = 0; first < pages_.size(); first += pages_of_square) {
      const std::size_t end = std::min(first + pages_of_square, pages_.size());
      std::uint32_t holder = 0;
      double live = 0;
      for (; next != holdings_.end() && next->page < end; ++next) {
        unshown_bytes[next->stack] += next->bytes;
        if (live == 0 || unshown_bytes[next->stack] > unshown_bytes[holder]) holder = next->stack;
        live += next->bytes;
      }
      unshown_bytes[holder] -= live;
      result_.squares.push_back(
          {snapshot_.stacks[holder].fingerprint, live / static_cast<double>((end - first) * page_bytes)});
    }
  }

  HeapSnapshot& snapshot_;
  std::vector<PageAccount::SiteShare> shares_;  // by the number of the stack
  std::vector<census::HoleMaker> hole_makers_;
  std::vector<std::uintptr_t> pages_;  // their addresses
  std::vector<Holding> holdings_;
  PageAccount result_;
};

}  // namespace

PageAccount account_for_pages(HeapSnapshot& snapshot) { return PageAccountant(snapshot).account(); }

}  // namespace heapsoak::explain
