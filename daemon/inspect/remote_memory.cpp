#include "inspect/remote_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>

#include "inspect/page_map.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t entries_at_once = 4096;
constexpr std::uintptr_t most_pages_at_once = 64;

Descriptor open_of_process(pid_t pid, const char* file, int flags) {
  return Descriptor(::open(fmt::format("/proc/{}/{}", pid, file).c_str(), flags | O_CLOEXEC));
}

}  // namespace

RemoteMemory::RemoteMemory(pid_t pid, Access access)
    : memory_(open_of_process(pid, "mem", access == Access::write ? O_RDWR : O_RDONLY)),
      page_map_(open_of_process(pid, "pagemap", O_RDONLY)) {}

bool RemoteMemory::read(std::uintptr_t address, void* into, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = ::pread(memory_.get(), static_cast<char*>(into) + done, bytes - done,
                                static_cast<off_t>(address + done));
    if (got <= 0) return false;
    done += got;
  }
  return true;
}

bool RemoteMemory::write(std::uintptr_t address, const void* from, std::size_t bytes) const {
  return ::pwrite(memory_.get(), from, bytes, static_cast<off_t>(address)) == static_cast<ssize_t>(bytes);
}

std::uint64_t RemoteMemory::page_entry(std::uintptr_t address) {
  static const auto systems_page = static_cast<std::uintptr_t>(::getpagesize());
  const std::uintptr_t page = address / systems_page;
  if (page - first_mapped_page_ >= page_entries_.size()) {
    first_mapped_page_ = page;
    page_entries_.assign(entries_at_once, 0);
    page_map::read_entries(page_map_, page, page_entries_);
  }
  return page_entries_[page - first_mapped_page_];
}

bool RemoteMemory::is_resident(std::uintptr_t address) {
  return (page_entry(address) & page_map::present) != 0;
}

bool RemoteMemory::is_in_use(std::uintptr_t address) {
  return (page_entry(address) & (page_map::present | page_map::swapped)) != 0;
}

void RemoteMemory::each_word_in(AddressRange range, const VisitWords& visit) {
  constexpr std::uintptr_t word = sizeof(std::uintptr_t);
  for (std::uintptr_t at = (range.begin + word - 1) / word * word; at + word <= range.end;) {
    if (!window_.contains(at)) {
      window_ = {at / page_size * page_size, at / page_size * page_size};
      while (window_.end - window_.begin < most_pages_at_once * page_size && is_in_use(window_.end))
        window_.end += page_size;
      words_.resize((window_.end - window_.begin) / word);
      // A device's pages, say, end what can be read.
      const ssize_t got = words_.empty() ? 0
                                         : ::pread(memory_.get(), words_.data(), words_.size() * word,
                                                   static_cast<off_t>(window_.begin));
      window_.end = window_.begin + std::max<ssize_t>(got, 0);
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
