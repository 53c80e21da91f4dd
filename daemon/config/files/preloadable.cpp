#include "config/files/preloadable.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <memory>

#include "base/text.hpp"

namespace heapsoak {
namespace {

bool is_static(Elf* elf, const GElf_Ehdr& header) {
  GElf_Phdr segment;
  for (int index = 0; index < header.e_phnum; ++index) {
    if (gelf_getphdr(elf, index, &segment) != nullptr && segment.p_type == PT_INTERP) return false;
  }
  return true;
}

// A file that may be no ELF file.
struct ElfFile {
  explicit ElfFile(const fs::path& file) : opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
    elf_version(EV_CURRENT);
    elf.reset(elf_begin(opened.get(), ELF_C_READ, nullptr));
  }

  Descriptor opened;
  std::unique_ptr<Elf, decltype(&elf_end)> elf{nullptr, elf_end};
};

}  // namespace

std::string sanitizer_of(const fs::path& file) {
  const auto [opened, elf] = ElfFile(file);
  for (Elf_Scn* section = nullptr; elf && (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) continue;
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(elf_getdata(section, nullptr), index, &entry) != nullptr; ++index) {
      const char* needed =
          entry.d_tag == DT_NEEDED ? elf_strptr(elf.get(), header.sh_link, entry.d_un.d_val) : nullptr;
      const std::string_view library = needed != nullptr ? needed : "";
      if (library.starts_with("libasan.") || library.starts_with("libclang_rt.asan"))
        return "AddressSanitizer";
      if (library.starts_with("libtsan.")) return "ThreadSanitizer";
    }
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
  const auto [opened, elf] = ElfFile(file);
  GElf_Ehdr header;
  if (!elf || gelf_getehdr(elf.get(), &header) == nullptr) return {};
  if (is_static(elf.get(), header)) return name + " is statically linked";
  return gelf_getclass(elf.get()) == ELFCLASS32 ? name + " is a 32-bit program" : "";
}

}  // namespace heapsoak
