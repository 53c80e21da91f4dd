#include "config/files/elf_file.hpp"

#include <fcntl.h>
#include <algorithm>

namespace heapsoak {

ElfFile::ElfFile(const fs::path& file) : file_(::open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  elf_version(EV_CURRENT);
  read(elf_begin(file_.get(), ELF_C_READ, nullptr));
}

ElfFile::ElfFile(std::string& image) {
  elf_version(EV_CURRENT);
  read(elf_memory(image.data(), image.size()));
}

void ElfFile::read(Elf* opened) {
  elf_.reset(opened);
  if (gelf_getehdr(opened, &header) == nullptr) return;
  for (GElf_Phdr each; gelf_getphdr(opened, static_cast<int>(segments.size()), &each) != nullptr;)
    segments.push_back(each);
  const GElf_Phdr* table = segment(PT_DYNAMIC);
  if (table == nullptr) return;
  Elf_Data* entries =
      elf_getdata_rawchunk(opened, static_cast<off_t>(table->p_offset), table->p_filesz, ELF_T_DYN);
  for (GElf_Dyn each; gelf_getdyn(entries, static_cast<int>(dynamic.size()), &each) != nullptr;)
    dynamic.push_back(each);
  if (entry(DT_STRTAB) == nullptr || entry(DT_STRSZ) == nullptr) return;
  for (const GElf_Phdr& each : segments) {
    const std::uint64_t at = entry(DT_STRTAB)->d_un.d_ptr - each.p_vaddr;
    if (each.p_type != PT_LOAD || at >= each.p_filesz) continue;
    if (const Elf_Data* text = elf_getdata_rawchunk(opened, static_cast<off_t>(each.p_offset + at),
                                                    entry(DT_STRSZ)->d_un.d_val, ELF_T_BYTE))
      strings.assign(static_cast<const char*>(text->d_buf), text->d_size);
  }
}

GElf_Phdr* ElfFile::segment(GElf_Word type) {
  const auto found = std::ranges::find(segments, type, &GElf_Phdr::p_type);
  return found != segments.end() ? &*found : nullptr;
}

const GElf_Dyn* ElfFile::entry(GElf_Sxword tag) const {
  const auto found = std::ranges::find(dynamic, tag, &GElf_Dyn::d_tag);
  return found != dynamic.end() ? &*found : nullptr;
}

std::optional<GElf_Shdr> ElfFile::section(std::string_view name) const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(handle(), &names) != 0) return std::nullopt;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(handle(), each)) != nullptr;) {
    GElf_Shdr found{};
    const char* own =
        gelf_getshdr(each, &found) != nullptr ? elf_strptr(handle(), names, found.sh_name) : nullptr;
    if (own != nullptr && own == name) return found;
  }
  return std::nullopt;
}

std::string_view ElfFile::text_of(const GElf_Dyn& named) const {
  return strings.c_str() + std::min<std::uint64_t>(named.d_un.d_val, strings.size());
}

}  // namespace heapsoak
