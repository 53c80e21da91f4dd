#include "sites/site_tracker.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

namespace heapsoak {
namespace {

class SharedRegion : public testing::Test {
 protected:
  void TearDown() override { ::munmap(pages_, sizeof(probe::Region)); }

  probe::Region& region() const { return *static_cast<probe::Region*>(pages_); }

  void add_stack(std::size_t slot, std::int64_t bytes) const {
    region().stacks.at(slot).key = probe::stack_key(slot, SiteKind::heap);
    region().stacks.at(slot).live_bytes = bytes;
    region().mark_stack_used(slot);
  }

  std::ptrdiff_t real_pages() const {
    std::vector<unsigned char> is_real(sizeof(probe::Region) / ::getpagesize() + 1);
    EXPECT_EQ(::mincore(pages_, sizeof(probe::Region), is_real.data()), 0);
    return std::ranges::count(is_real, 1);
  }

 private:
  void* pages_ =
      ::mmap(nullptr, sizeof(probe::Region), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
};

TEST_F(SharedRegion, ALookFindsEveryStackAndMakesNoOtherPageReal) {
  constexpr std::size_t last = probe::Region::most_stacks - 1;
  region().stacks.front().live_bytes = 1;
  for (const std::size_t slot : {std::size_t{1}, std::size_t{63}, std::size_t{64}, last}) {
    add_stack(slot, 100);
    region().frames.at(slot) = {};
  }
  region().frames.front() = {};
  EXPECT_THAT(used_stack_slots(region()), testing::ElementsAre(0, 1, 63, 64, last));

  const std::ptrdiff_t before = real_pages();
  SiteTracker tracker("program");
  const std::array<const probe::Region*, 1> regions{&region()};
  tracker.look(1, regions);
  tracker.note_live_heap(regions);
  ASSERT_EQ(tracker.profile().stacks.size(), 1);
  EXPECT_EQ(tracker.profile().stacks.front().bytes, 401);
  EXPECT_EQ(real_pages(), before);
}

}  // namespace
}  // namespace heapsoak
