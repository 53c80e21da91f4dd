#include "explain/site_book.hpp"

#include <set>

#include "base/namespaces.hpp"
#include "base/text.hpp"
#include "config/files/elf_file.hpp"

namespace heapsoak::explain {

const SiteBook::KnownFile& SiteBook::known_file(pid_t process, const MemoryArea& area) {
  const auto [entry, is_new] = files_.try_emplace({area.device, area.inode});
  if (!is_new) return entry->second;
  const bool is_module = area.name.starts_with("/memfd:") && !subject_.loaded_module.empty();
  const FileInRoot own(root_of(process), area.name);
  const fs::path path = is_module ? subject_.loaded_module : own ? own.path() : fs::path(area.name);
  AddressRange extent{UINTPTR_MAX, 0};
  for (const GElf_Phdr& segment : ElfFile(path).segments) {
    if (segment.p_type == PT_LOAD)
      extent = {std::min(extent.begin, segment.p_vaddr / RemoteMemory::page_size * RemoteMemory::page_size),
                std::max(extent.end, segment.p_vaddr + segment.p_memsz)};
  }
  if (extent.end > 0)
    entry->second = {
        extent, std::make_shared<CodeNames>(path, is_module ? subject_.module : fs::path(area.name), "")};
  return entry->second;
}

SiteBook::LoadedFiles SiteBook::files_of(const HeapSnapshot& snapshot) {
  std::set<std::string_view> with_code;
  for (const MemoryArea& area : snapshot.areas) {
    if (area.permissions.find('x') != std::string_view::npos && area.name.starts_with('/'))
      with_code.insert(area.name);
  }
  LoadedFiles files;
  for (const MemoryArea& area : snapshot.areas) {
    // A small file's first page is mapped again for its data.
    if (area.offset != 0 || !with_code.contains(area.name) ||
        (!files.empty() && files.back().extent.contains(area.range.begin)))
      continue;
    const KnownFile& known = known_file(snapshot.pid, area);
    const std::uintptr_t bias = area.range.begin - known.extent.begin;
    if (known.names) files.push_back({{area.range.begin, bias + known.extent.end}, bias, known.names});
  }
  return files;
}

const SiteBook::LoadedFile* SiteBook::file_at(const LoadedFiles& files, std::uintptr_t address) {
  const auto file =
      std::ranges::upper_bound(files, address, {}, [](const LoadedFile& each) { return each.extent.end; });
  return file != files.end() && file->extent.contains(address) ? &*file : nullptr;
}

void SiteBook::note_stacks(const HeapSnapshot& snapshot) {
  const LoadedFiles files = files_of(snapshot);
  for (const census::Stack& stack : snapshot.stacks) {
    const auto [entry, is_new] = stacks_.try_emplace(stack.fingerprint);
    if (!is_new) continue;
    if (stack.frames.front() - 1 < subject_.pools.size())
      pools_[stack.fingerprint] = subject_.pools[stack.frames.front() - 1];
    for (const std::uintptr_t address : stack.frames) {
      const LoadedFile* file = file_at(files, address);
      if (file == nullptr) break;
      entry->second.push_back({file->names, address - file->bias});
    }
  }
}

std::vector<std::string> SiteBook::names_to_match_of(Fingerprint stack) const {
  return names_to_match(stacks_.contains(stack) ? stacks_.at(stack) : CodeStack{});
}

std::vector<std::string> SiteBook::frames_of(Fingerprint stack) const {
  if (pools_.contains(stack)) return {printable(pools_.at(stack)) + " (pool)"};
  return name_frames(stacks_.contains(stack) ? stacks_.at(stack) : CodeStack{});
}

}  // namespace heapsoak::explain
