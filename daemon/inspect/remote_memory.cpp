#include "inspect/remote_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <array>

#include "inspect/page_map.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t most_groups = 1 << 16;
constexpr std::uintptr_t most_pages_at_once = 64;

std::uintptr_t systems_page_of(std::uintptr_t address) {
  static const auto size = static_cast<std::uintptr_t>(::getpagesize());
  return address / size;
}

Descriptor open_of_process(pid_t pid, const char* file, int flags) {
  return Descriptor(::open(fmt::format("/proc/{}/{}", pid, file).c_str(), flags | O_CLOEXEC));
}

}  // namespace

RemoteMemory::RemoteMemory(pid_t pid, Access access)
    : memory_(open_of_process(pid, "mem", access == Access::write ? O_RDWR : O_RDONLY)),
      page_map_(open_of_process(pid, "pagemap", O_RDONLY)) {}

std::size_t RemoteMemory::read_as_far_as_it_goes(std::uintptr_t address, void* into,
                                                 std::size_t bytes) const {
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t got = ::pread(memory_.get(), static_cast<char*>(into) + done, bytes - done,
                                static_cast<off_t>(address + done));
    if (got <= 0) break;
    done += got;
  }
  return done;
}

bool RemoteMemory::read(std::uintptr_t address, void* into, std::size_t bytes) const {
  return read_as_far_as_it_goes(address, into, bytes) == bytes;
}

bool RemoteMemory::write(std::uintptr_t address, const void* from, std::size_t bytes) const {
  return ::pwrite(memory_.get(), from, bytes, static_cast<off_t>(address)) == static_cast<ssize_t>(bytes);
}

RemoteMemory::Page RemoteMemory::state_of(std::uintptr_t address) {
  const std::uintptr_t page = systems_page_of(address);
  if (groups_.size() == most_groups) groups_.clear();
  const auto [entry, is_new] = groups_.try_emplace(page / pages_in_a_group);
  Group& group = entry->second;
  if (is_new) {
    std::array<std::uint64_t, pages_in_a_group> entries{};
    page_map::read_entries(page_map_, entry->first * pages_in_a_group, entries);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      group.resident[index] = (entries[index] & page_map::present) != 0;
      group.swapped[index] = (entries[index] & (page_map::swapped | page_map::guard)) == page_map::swapped;
    }
  }
  if (group.resident[page % pages_in_a_group]) return Page::resident;
  return group.swapped[page % pages_in_a_group] ? Page::swapped : Page::missing;
}

void RemoteMemory::look_again(std::uintptr_t address) {
  groups_.erase(systems_page_of(address) / pages_in_a_group);
}

std::size_t RemoteMemory::read_some(std::uintptr_t address, void* into, std::size_t bytes) {
  std::uintptr_t end = address;
  while (end - address < bytes && is_resident(end)) end = (end / page_size + 1) * page_size;
  if (end - address < bytes && state_of(end) == Page::swapped) ++reads_stopped_by_swap_;
  return read_as_far_as_it_goes(address, into, std::min(bytes, end - address));
}

void RemoteMemory::each_word_in(AddressRange range, const VisitWords& visit) {
  constexpr std::uintptr_t word = sizeof(std::uintptr_t);
  for (std::uintptr_t at = (range.begin + word - 1) / word * word; at + word <= range.end;) {
    if (!window_.contains(at)) {
      window_ = {at / page_size * page_size, at / page_size * page_size};
      while (window_.end - window_.begin < most_pages_at_once * page_size &&
             state_of(window_.end) != Page::missing)
        window_.end += page_size;
      words_.resize((window_.end - window_.begin) / word);
      // A device's pages, say, end what can be read.
      window_.end =
          window_.begin + read_as_far_as_it_goes(window_.begin, words_.data(), words_.size() * word);
      if (!window_.contains(at)) {
        at = window_.begin + page_size;
        continue;
      }
    }
    const std::size_t count = (std::min(range.end, window_.end) - at) / word;
    visit(at, std::span(words_).subspan((at - window_.begin) / word, count));
    at += count * word;
  }
}

}  // namespace heapsoak
