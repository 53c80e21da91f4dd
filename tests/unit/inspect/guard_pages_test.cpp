#include "inspect/guard_pages.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inspect/page_map.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;

const auto systems_page = static_cast<std::uintptr_t>(::getpagesize());

std::vector<AddressRange> stacks_among(std::span<const MemoryArea> areas) {
  std::vector<AddressRange> stacks;
  for (const MemoryArea& area : areas) {
    if (area.kind == AreaKind::stack) stacks.push_back(area.range);
  }
  return stacks;
}

// Three areas of ten pages. The first starts with a guard, and the second with a page that is swapped out.
std::vector<AddressRange> stacks_found(GuardSign sign, std::int64_t resident) {
  const Sandbox process;
  std::vector<std::uint64_t> entries(30);
  entries[0] = page_map::swapped | (sign == GuardSign::own_bit ? page_map::guard : 0);
  entries[10] = page_map::swapped;
  entries[20] = page_map::present;
  process.write("pagemap",
                {reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof entries[0]});
  process.write("status", "VmSwap:\t4 kB\n");
  std::vector<MemoryArea> areas;
  for (const std::uintptr_t first : {0, 10, 20})
    areas.push_back({.range = {first * systems_page, (first + 10) * systems_page},
                     .permissions = "rw-p",
                     .resident = resident});
  areas[1].swapped = resident;
  mark_guarded_stacks(process.path(), areas, sign);
  return stacks_among(areas);
}

TEST(GuardPages, MarkAStackAndASwappedPageDoesNot) {
  EXPECT_THAT(stacks_found(guard_sign_of_kernel("6.15.0"), 0),
              ElementsAre(AddressRange{0, 10 * systems_page}));
  EXPECT_THAT(stacks_found(guard_sign_of_kernel("6.14.0-3-generic"), 4096),
              ElementsAre(AddressRange{0, 10 * systems_page}));
  EXPECT_THAT(stacks_found(guard_sign_of_kernel("6.13.1"), 0), testing::IsEmpty())
      << "without sizes it cannot be told";
}

TEST(GuardPages, OfThisKernelPartTheStacksOfOneArea) {
  constexpr int install_guard = 102;
  auto* const start = static_cast<char*>(::mmap(nullptr, 32 * systems_page, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0));
  const bool has_guards = ::madvise(start, systems_page, install_guard) == 0 &&
                          ::madvise(start + 16 * systems_page, 2 * systems_page, install_guard) == 0;
  const auto at = [&](std::uintptr_t pages) {
    return reinterpret_cast<std::uintptr_t>(start) + pages * systems_page;
  };
  const std::vector<MemoryArea> areas =
      with_stacks_apart("/proc/self", {{.range = {at(0), at(32)}, .permissions = "rw-p"}});
  ::munmap(start, 32 * systems_page);
  if (!has_guards) GTEST_SKIP() << "guard pages without a mapping need Linux 6.13";
  EXPECT_THAT(stacks_among(areas), ElementsAre(AddressRange{at(0), at(16)}, AddressRange{at(16), at(32)}));
}

}  // namespace
}  // namespace heapsoak::test
