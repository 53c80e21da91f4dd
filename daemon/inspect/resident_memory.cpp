#include "inspect/resident_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "inspect/page_map.hpp"

namespace heapsoak {
namespace {

std::uintptr_t systems_page_of(std::uintptr_t address) {
  static const auto size = static_cast<std::uintptr_t>(::getpagesize());
  return address / size;
}

}  // namespace

ResidentMemory::ResidentMemory(pid_t pid)
    : memory_(::open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC)),
      page_map_(::open(fmt::format("/proc/{}/pagemap", pid).c_str(), O_RDONLY | O_CLOEXEC)) {}

ResidentMemory::Group ResidentMemory::read_group(std::uintptr_t number) const {
  std::array<std::uint64_t, pages_in_a_group> entries{};
  page_map::read_entries(page_map_, number * pages_in_a_group, entries);
  Group group;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    group.resident[index] = (entries[index] & page_map::present) != 0;
    group.swapped[index] = (entries[index] & (page_map::swapped | page_map::guard)) == page_map::swapped;
  }
  return group;
}

bool ResidentMemory::is_resident(std::uintptr_t address) {
  constexpr std::size_t most_groups = 1 << 16;
  const std::uintptr_t page = systems_page_of(address);
  if (groups_.size() == most_groups) groups_.clear();
  const auto [group, is_new] = groups_.try_emplace(page / pages_in_a_group);
  if (is_new) group->second = read_group(group->first);
  if (group->second.swapped[page % pages_in_a_group]) ++reads_stopped_by_swap_;
  return group->second.resident[page % pages_in_a_group];
}

void ResidentMemory::look_again(std::uintptr_t address) {
  groups_.erase(systems_page_of(address) / pages_in_a_group);
}

std::size_t ResidentMemory::read_some(std::uintptr_t address, void* into, std::size_t bytes) {
  std::uintptr_t end = address;
  while (end - address < bytes && is_resident(end)) end = (end / page_size + 1) * page_size;
  if (end == address) return 0;
  return std::max<ssize_t>(
      0, ::pread(memory_.get(), into, std::min(bytes, end - address), static_cast<off_t>(address)));
}

}  // namespace heapsoak
