#include "config/files/module_symbols.hpp"

#include <fcntl.h>
#include <gelf.h>

#include <memory>
#include <set>

#include "base/error.hpp"

namespace heapsoak {
namespace {

struct Symbols {
  std::set<std::string, std::less<>> defined_functions;
  std::set<std::string, std::less<>> imported;
};

void read_table(Elf* elf, Elf_Scn* section, const GElf_Shdr& header, Symbols& symbols) {
  Elf_Data* data = elf_getdata(section, nullptr);
  GElf_Sym symbol;
  for (int index = 0; data != nullptr && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    const char* text = elf_strptr(elf, header.sh_link, symbol.st_name);
    const std::string_view name = text != nullptr ? text : "";
    if (name.find("alloc") == std::string_view::npos && !name.starts_with("_Zn")) continue;
    if (symbol.st_shndx == SHN_UNDEF) {
      symbols.imported.emplace(name);
    } else if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
      symbols.defined_functions.emplace(name);
    }
  }
}

Symbols read_allocation_symbols(const fs::path& module) {
  const Descriptor file(::open(module.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_errno("cannot read {}", module.string());
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(file.get(), ELF_C_READ, nullptr), elf_end);
  GElf_Ehdr header;
  if (!elf || gelf_getehdr(elf.get(), &header) == nullptr || header.e_type != ET_DYN) {
    fail("{} is not a shared library; build it with -shared -fPIC", module.string());
  }
  // The loader would map past the end of a file that was cut short, and crash.
  GElf_Phdr segment;
  for (int index = 0; index < header.e_phnum; ++index) {
    if (gelf_getphdr(elf.get(), index, &segment) == nullptr ||
        segment.p_offset + segment.p_filesz > fs::file_size(module)) {
      fail("{} is cut short", module.string());
    }
  }
  Symbols symbols;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr section_header;
    if (gelf_getshdr(section, &section_header) == nullptr) continue;
    if (section_header.sh_type == SHT_SYMTAB || section_header.sh_type == SHT_DYNSYM) {
      read_table(elf.get(), section, section_header, symbols);
    }
  }
  return symbols;
}

}  // namespace

std::string why_uncountable(const fs::path& module) {
  const Symbols symbols = read_allocation_symbols(module);
  if (symbols.defined_functions.contains("malloc")) return "the module brings its own malloc";
  // A static libstdc++ defines operator new too, but hands each request to malloc.
  if (symbols.defined_functions.contains("_Znwm") && !symbols.imported.contains("malloc")) {
    return "the module brings its own operator new";
  }
  for (const char* name : {"__libc_malloc", "mallocx", "je_malloc", "_rjem_malloc", "mi_malloc",
                           "mi_malloc_aligned", "tc_malloc", "scalable_malloc", "dlmalloc", "rpmalloc"}) {
    if (symbols.defined_functions.contains(name) || symbols.imported.contains(name)) {
      return fmt::format("the module allocates through {}, not malloc", name);
    }
  }
  return {};
}

}  // namespace heapsoak
