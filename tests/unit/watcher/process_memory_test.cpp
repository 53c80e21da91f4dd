#include "watcher/process_memory.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "base/units.hpp"

namespace heapsoak {
namespace {

std::int64_t resident_and_not_anonymous() {
  Census census;
  const ProcessMemory memory = measure_process(::getpid(), nullptr, census, nullptr).value();
  return memory.resident - memory.anonymous_resident;
}

TEST(ProcessMemory, HasItsAnonymousBytesAsOfItsSizeThoughItGrowsMeanwhile) {
  constexpr std::size_t size = 256 * mib;
  constexpr std::size_t page = 4096;
  auto* const pages =
      static_cast<char*>(::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(pages, MAP_FAILED);
  // These come first in its list, and take long to read.
  constexpr std::size_t small_mappings = 8000;
  for (std::size_t index = 0; index < small_mappings; index += 2)
    ::mprotect(pages + index * page, page, PROT_READ);
  resident_and_not_anonymous();
  const std::int64_t at_rest = resident_and_not_anonymous();
  std::atomic<bool> is_full = false;
  const std::jthread filling([&] {
    std::memset(pages + small_mappings * page, 1, size - small_mappings * page);
    is_full = true;
  });
  std::int64_t most = 0;
  while (!is_full) most = std::max(most, resident_and_not_anonymous());
  EXPECT_LT(most, at_rest + std::int64_t{4 * mib});
  ::munmap(pages, size);
}

}  // namespace
}  // namespace heapsoak
