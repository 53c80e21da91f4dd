#include "supervisor/prepare/module_image.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "base/error.hpp"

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

std::string_view bytes_at(std::string_view image, std::uint64_t offset, std::uint64_t size) {
  if (offset > image.size() || size > image.size() - offset) fail("it is cut short");
  return image.substr(offset, size);
}

// Entries of the file, which are written back only by `store`.
template <typename Entry>
struct ElfTable {
  ElfTable(std::string_view image, std::uint64_t place, std::uint64_t bytes) : offset(place) {
    const std::string_view found = bytes_at(image, offset, bytes);
    entries.resize(found.size() / sizeof(Entry));
    found.copy(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(Entry));
  }

  void store(std::string& image) const {
    std::memcpy(&image[offset], entries.data(), entries.size() * sizeof(Entry));
  }

  // Null if there is none.
  template <typename Kind>
  Entry* find(Kind Entry::*member, std::type_identity_t<Kind> kind) {
    const auto found = std::ranges::find(entries, kind, member);
    return found != entries.end() ? &*found : nullptr;
  }

  std::uint64_t offset;
  std::vector<Entry> entries;
};

ElfTable<Elf64_Phdr> segments_of(std::string_view image) {
  const Elf64_Ehdr header = ElfTable<Elf64_Ehdr>(image, 0, sizeof(Elf64_Ehdr)).entries.front();
  return {image, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)};
}

// Empty if they are not found.
std::string_view strings_of(std::string_view image, const ElfTable<Elf64_Phdr>& segments,
                            ElfTable<Elf64_Dyn>& dynamic) {
  const Elf64_Dyn* table = dynamic.find(&Elf64_Dyn::d_tag, DT_STRTAB);
  const Elf64_Dyn* size = dynamic.find(&Elf64_Dyn::d_tag, DT_STRSZ);
  for (const Elf64_Phdr& segment : segments.entries) {
    if (segment.p_type != PT_LOAD || table == nullptr || size == nullptr) continue;
    if (const std::uint64_t at = table->d_un.d_ptr - segment.p_vaddr; at < segment.p_filesz)
      return bytes_at(image, segment.p_offset + at, size->d_un.d_val);
  }
  return {};
}

std::string_view string_at(std::string_view strings, std::uint64_t offset) {
  const std::string_view rest = strings.substr(std::min(offset, strings.size()));
  return rest.substr(0, rest.find('\0'));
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
  ElfTable<Elf64_Phdr> segments = segments_of(image);
  const Elf64_Phdr* dynamic_segment = segments.find(&Elf64_Phdr::p_type, PT_DYNAMIC);
  Elf64_Phdr* spare = segments.find(&Elf64_Phdr::p_type, PT_GNU_RELRO);
  if (dynamic_segment == nullptr || spare == nullptr ||
      folder.native().find_first_of(":$") != std::string::npos)
    return false;
  ElfTable<Elf64_Dyn> dynamic(image, dynamic_segment->p_offset, dynamic_segment->p_filesz);
  const std::string_view strings = strings_of(image, segments, dynamic);
  if (strings.empty()) return false;
  const std::uint64_t strings_address = dynamic.find(&Elf64_Dyn::d_tag, DT_STRTAB)->d_un.d_ptr;
  std::uint64_t address = 0;
  for (const Elf64_Phdr& segment : segments.entries) {
    if (segment.p_type != PT_LOAD) continue;
    std::string_view content = bytes_at(image, segment.p_offset, segment.p_filesz);
    if (const std::uint64_t at = strings_address - segment.p_vaddr; at < content.size())
      content.remove_prefix(std::min(at + strings.size(), content.size()));
    if (names_origin(content) || &segment > spare) return false;
    address = next_page(segment.p_vaddr + segment.p_memsz);
  }
  std::string paths;
  for (Elf64_Dyn& entry : dynamic.entries) {
    if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH && entry.d_tag != DT_NEEDED) continue;
    const std::string path(string_at(strings, entry.d_un.d_val));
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
  segments.store(image);
  dynamic.store(image);
  return true;
}

void let_environment_find_libraries(std::string& image) {
  if (!image.starts_with(ELFMAG)) return;
  ElfTable<Elf64_Phdr> segments = segments_of(image);
  const Elf64_Phdr* dynamic_segment = segments.find(&Elf64_Phdr::p_type, PT_DYNAMIC);
  if (dynamic_segment == nullptr) return;
  ElfTable<Elf64_Dyn> dynamic(image, dynamic_segment->p_offset, dynamic_segment->p_filesz);
  const std::string_view strings = strings_of(image, segments, dynamic);
  for (Elf64_Dyn& entry : dynamic.entries) {
    // An RPATH comes before the environment, and a RUNPATH after it.
    if (entry.d_tag == DT_RPATH) entry.d_tag = DT_RUNPATH;
    // A name with a slash is not searched for. The end of the same text has none.
    if (entry.d_tag == DT_NEEDED) entry.d_un.d_val += string_at(strings, entry.d_un.d_val).rfind('/') + 1;
  }
  dynamic.store(image);
}

}  // namespace heapsoak
