#pragma once

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace heapsoak {

// The linker puts the headers and the notes in a file's first page.
inline std::span<const std::uint8_t> build_id_of(const dl_find_object& object) {
  constexpr std::size_t page = 4096;
  const auto* file = static_cast<const std::uint8_t*>(object.dlfo_map_start);
  const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(file);
  if (std::memcmp(file, ELFMAG, SELFMAG) != 0 || header.e_phoff + header.e_phnum * sizeof(ElfW(Phdr)) > page)
    return {};
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(file + header.e_phoff), header.e_phnum)) {
    const std::size_t end = segment.p_offset + segment.p_filesz;
    if (segment.p_type != PT_NOTE || end > page) continue;
    for (std::size_t at = segment.p_offset; at + sizeof(ElfW(Nhdr)) <= end;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(file + at);
      const std::size_t content = at + sizeof note + (std::size_t{note.n_namesz} + 3) / 4 * 4;
      at = content + (std::size_t{note.n_descsz} + 3) / 4 * 4;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && at <= end)
        return {file + content, std::min<std::size_t>(note.n_descsz, 32)};
    }
  }
  return {};
}

}  // namespace heapsoak
