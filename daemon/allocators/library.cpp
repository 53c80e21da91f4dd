#include "allocators/library.hpp"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <span>

namespace heapsoak {
namespace {

Library describe(const dl_phdr_info& info) {
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  const auto page_end = [page](std::uintptr_t address) { return (address + page - 1) / page * page; };
  Library library{.path = info.dlpi_name, .extent = {UINTPTR_MAX, 0}};
  for (const auto& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    const std::uintptr_t begin = info.dlpi_addr + segment.p_vaddr;
    library.extent = {std::min(library.extent.begin, begin),
                      std::max(library.extent.end, begin + segment.p_memsz)};
    if (segment.p_memsz > segment.p_filesz) {
      library.zeroed_data = {page_end(begin + segment.p_filesz), page_end(begin + segment.p_memsz)};
    }
  }
  return library;
}

}  // namespace

std::optional<Library> Library::containing(const void* address) {
  struct Search {
    std::uintptr_t address;
    std::optional<Library> found;
  } search{reinterpret_cast<std::uintptr_t>(address)};
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        auto& wanted = *static_cast<Search*>(context);
        const Library library = describe(*info);
        if (library.extent.contains(wanted.address)) wanted.found = library;
        return wanted.found ? 1 : 0;
      },
      &search);
  return search.found;
}

void* Library::find_symbol(const char* name) const {
  if (own_symbol != nullptr) return own_symbol(name);
  void* handle = ::dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  void* symbol = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  forget_loader_error();
  return symbol;
}

bool Library::is_file(const char* other_path) const {
  struct stat mine {};
  struct stat other {};
  return ::stat(path, &mine) == 0 && ::stat(other_path, &other) == 0 && mine.st_dev == other.st_dev &&
         mine.st_ino == other.st_ino;
}

}  // namespace heapsoak
