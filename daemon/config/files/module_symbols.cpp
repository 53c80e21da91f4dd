#include "config/files/module_symbols.hpp"

#include <unistd.h>

#include <set>

#include <algorithm>
#include "allocators/list.hpp"
#include "base/error.hpp"
#include "config/files/elf_file.hpp"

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

Symbols symbols_of(const ElfFile& elf) {
  Symbols symbols;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.handle(), section)) != nullptr;) {
    GElf_Shdr section_header;
    if (gelf_getshdr(section, &section_header) == nullptr) continue;
    if (section_header.sh_type == SHT_SYMTAB || section_header.sh_type == SHT_DYNSYM) {
      read_table(elf.handle(), section, section_header, symbols);
    }
  }
  return symbols;
}

Symbols read_allocation_symbols(const fs::path& module) {
  if (::access(module.c_str(), R_OK) != 0) fail_errno("cannot read {}", module.string());
  const ElfFile elf(module);
  if (elf.header.e_type != ET_DYN)
    fail("{} is not a shared library; build it with -shared -fPIC", module.string());
  // The loader would map past the end of a file that was cut short, and crash.
  const auto is_cut = [size = fs::file_size(module)](const GElf_Phdr& each) {
    return each.p_offset + each.p_filesz > size;
  };
  if (elf.segments.size() < elf.header.e_phnum || std::ranges::any_of(elf.segments, is_cut))
    fail("{} is cut short", module.string());
  return symbols_of(elf);
}

}  // namespace

bool defines_malloc(const fs::path& program) {
  return symbols_of(ElfFile(program)).defined_functions.contains("malloc");
}

std::string why_uncountable(const fs::path& module) {
  const Symbols symbols = read_allocation_symbols(module);
  if (symbols.defined_functions.contains("malloc")) return "the module brings its own malloc";
  // A static libstdc++ defines operator new too, but hands each request to malloc.
  if (symbols.defined_functions.contains("_Znwm") && !symbols.imported.contains("malloc")) {
    return "the module brings its own operator new";
  }
  std::vector<std::string_view> past_malloc{"dlmalloc", "rpmalloc"};
  for (const KnownAllocator* known : known_allocators)
    std::ranges::copy(known->own_functions, std::back_inserter(past_malloc));
  for (const std::string_view name : past_malloc) {
    if (symbols.defined_functions.contains(name) || symbols.imported.contains(name)) {
      return fmt::format("the module allocates through {}, not malloc", name);
    }
  }
  return {};
}

}  // namespace heapsoak
