#include "config/preloadable.hpp"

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

}  // namespace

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
  const Descriptor opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(opened.get(), ELF_C_READ, nullptr), elf_end);
  GElf_Ehdr header;
  if (!elf || gelf_getehdr(elf.get(), &header) == nullptr) return {};
  if (is_static(elf.get(), header)) return name + " is statically linked";
  return gelf_getclass(elf.get()) == ELFCLASS32 ? name + " is a 32-bit program" : "";
}

}  // namespace heapsoak
