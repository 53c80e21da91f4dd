#include "config/files/preloadable.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.hpp"
#include "config/files/elf_file.hpp"

namespace heapsoak {

std::string sanitizer_of(const fs::path& file) {
  const ElfFile elf(file);
  for (const GElf_Dyn& entry : elf.dynamic) {
    const std::string_view library = entry.d_tag == DT_NEEDED ? elf.text_of(entry) : "";
    if (library.starts_with("libasan.") || library.starts_with("libclang_rt.asan")) return "AddressSanitizer";
    if (library.starts_with("libtsan.")) return "ThreadSanitizer";
  }
  return {};
}

std::string why_not_preloadable(const fs::path& file) {
  std::error_code unreadable;
  const fs::path target = fs::canonical(file, unreadable);
  const std::string name = printable((unreadable ? file : target).filename().string());
  struct stat status {};
  if (::stat(file.c_str(), &status) != 0) return {};
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != ::getuid()) return name + " is setuid";
  if ((status.st_mode & S_ISGID) != 0 && status.st_gid != ::getgid()) return name + " is setgid";
  if (::getuid() != 0 && ::getxattr(file.c_str(), "security.capability", nullptr, 0) > 0)
    return name + " has file capabilities";
  ElfFile elf(file);
  if (elf.segments.empty()) return {};
  if (elf.segment(PT_INTERP) == nullptr) return name + " is statically linked";
  return elf.header.e_ident[EI_CLASS] == ELFCLASS32 ? name + " is a 32-bit program" : "";
}

}  // namespace heapsoak
