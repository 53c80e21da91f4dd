#include "config/files/find_allocator.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include <algorithm>
#include "allocators/list.hpp"
#include "allocators/program_file.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "config/files/elf_file.hpp"

namespace heapsoak {
namespace {

std::vector<std::string> search_folders() {
  if (const char* chosen = std::getenv("HEAPSOAK_ALLOCATOR_PATH")) return split(chosen, ':');
  std::vector<std::string> folders;
  void* program = ::dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  if (::dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0) {
    std::vector<Dl_serinfo> storage(size.dls_size / sizeof(Dl_serinfo) + 1, size);
    if (::dlinfo(program, RTLD_DI_SERINFO, storage.data()) == 0) {
      const Dl_serpath* paths = storage.front().dls_serpath;
      for (unsigned i = 0; i < size.dls_cnt; ++i) folders.emplace_back(paths[i].dls_name);
    }
  }
  // The loader knows this one from its cache only.
  folders.emplace_back("/usr/local/lib");
  return folders;
}

}  // namespace

std::optional<fs::path> locate(const KnownAllocator& allocator) {
  if (allocator.libraries.front().empty()) return fs::path();
  for (const std::string& folder : search_folders()) {
    for (const std::string_view library : allocator.libraries) {
      std::error_code unreadable;
      const fs::path candidate = fs::path(folder) / library;
      if (!library.empty() && fs::is_regular_file(candidate, unreadable)) return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

const KnownAllocator* allocator_linked_by(const fs::path& program) {
  const ElfFile file(program);
  for (const GElf_Dyn& entry : file.dynamic) {
    if (entry.d_tag != DT_NEEDED || file.text_of(entry).empty()) continue;
    for (const KnownAllocator* known : known_allocators) {
      if (std::ranges::find(known->libraries, file.text_of(entry)) != known->libraries.end()) return known;
    }
  }
  return nullptr;
}

const KnownAllocator* allocator_built_into(const fs::path& program) {
  ProgramFile file(program.c_str());
  const KnownAllocator* named = file.built_in_allocator().kind;
  return named != nullptr ? named : file.allocator_by_texts();
}

std::string how_to_install(const KnownAllocator& allocator) {
  return fmt::format("on Debian: sudo apt-get install {}", allocator.debian_package);
}

}  // namespace heapsoak
