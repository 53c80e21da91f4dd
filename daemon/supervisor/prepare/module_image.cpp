#include "supervisor/prepare/module_image.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "config/files/elf_file.hpp"

namespace heapsoak {
namespace {

constexpr std::array<std::string_view, 2> origin_spellings{"$ORIGIN", "${ORIGIN}"};

bool names_origin(std::string_view text) {
  return std::ranges::any_of(origin_spellings,
                             [&](std::string_view each) { return text.find(each) != text.npos; });
}

std::string with_folder(std::string text, const std::string& folder) {
  for (const std::string_view spelling : origin_spellings) {
    for (std::size_t at = 0; (at = text.find(spelling, at)) != text.npos; at += folder.size())
      text.replace(at, spelling.size(), folder);
  }
  return text;
}

// In a 64-bit file of this machine, the tables have the form that libelf gives.
void store_tables(ElfFile& elf, std::string& image) {
  if (elf.header.e_ident[EI_CLASS] != ELFCLASS64 || elf.dynamic.empty()) return;
  std::memcpy(&image[elf.header.e_phoff], elf.segments.data(), elf.segments.size() * sizeof(GElf_Phdr));
  std::memcpy(&image[elf.segment(PT_DYNAMIC)->p_offset], elf.dynamic.data(),
              elf.dynamic.size() * sizeof(GElf_Dyn));
}

std::uint64_t next_page(std::uint64_t place) {
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  return (place / page + 1) * page;
}

}  // namespace

// The new paths go into a new segment. Its header takes the place of RELRO's, which only guards against
// attacks.
bool detach_from_folder(std::string& image, const fs::path& folder) {
  if (!names_origin(image)) return true;
  ElfFile elf(image);
  GElf_Phdr* spare = elf.segment(PT_GNU_RELRO);
  if (elf.strings.empty() || spare == nullptr || folder.native().find_first_of(":$") != std::string::npos)
    return false;
  const std::uint64_t strings_address = elf.entry(DT_STRTAB)->d_un.d_ptr;
  std::uint64_t address = 0;
  for (const GElf_Phdr& segment : elf.segments) {
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_offset > image.size()) fail("it is cut short");
    std::string_view content = std::string_view(image).substr(segment.p_offset, segment.p_filesz);
    if (const std::uint64_t at = strings_address - segment.p_vaddr; at < content.size())
      content.remove_prefix(std::min(at + elf.strings.size(), content.size()));
    if (names_origin(content) || &segment > spare) return false;
    address = next_page(segment.p_vaddr + segment.p_memsz);
  }
  std::string paths;
  for (GElf_Dyn& entry : elf.dynamic) {
    if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH && entry.d_tag != DT_NEEDED) continue;
    const std::string path(elf.text_of(entry));
    if (!names_origin(path)) continue;
    // A symbol's version names its library by the old text.
    if (entry.d_tag == DT_NEEDED) return false;
    entry.d_un.d_val = address + paths.size() - strings_address;
    paths += with_folder(path, folder) + '\0';
  }
  if (paths.empty()) return true;
  image.resize(next_page(image.size()));
  *spare = {PT_LOAD, PF_R, image.size(), address, address, paths.size(), paths.size(), next_page(0)};
  image += paths;
  store_tables(elf, image);
  return true;
}

void let_environment_find_libraries(std::string& image) {
  ElfFile elf(image);
  for (GElf_Dyn& entry : elf.dynamic) {
    // An RPATH comes before the environment, and a RUNPATH after it.
    if (entry.d_tag == DT_RPATH) entry.d_tag = DT_RUNPATH;
    // A name with a slash is not searched for. The end of the same text has none.
    if (entry.d_tag == DT_NEEDED) entry.d_un.d_val += elf.text_of(entry).rfind('/') + 1;
  }
  store_tables(elf, image);
}

}  // namespace heapsoak
