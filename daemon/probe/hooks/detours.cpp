#include "probe/hooks/detours.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

namespace heapsoak::probe {
namespace {

// A program or a library, as the loader has mapped it.
class Loaded {
 public:
  explicit Loaded(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  std::uintptr_t base() const { return base_; }
  bool contains(std::uintptr_t address) const { return segment_at(PT_LOAD, address) != nullptr; }

  template <typename Item>
  Item* table(Elf64_Sxword tag) const {
    const std::uintptr_t address = entry(tag);
    // The loader adds the base only where it can write.
    return reinterpret_cast<Item*>(address == 0 || address >= base_ ? address : base_ + address);
  }

  std::span<Elf64_Sym> symbols() const { return {table<Elf64_Sym>(DT_SYMTAB), symbol_count()}; }

  // Those that name a symbol. The relative ones come first.
  std::array<std::span<const Elf64_Rela>, 2> relocations() const {
    const std::span all(table<const Elf64_Rela>(DT_RELA), entry(DT_RELASZ) / sizeof(Elf64_Rela));
    return {all.subspan(std::min<std::size_t>(entry(DT_RELACOUNT), all.size())),
            {table<const Elf64_Rela>(DT_JMPREL), entry(DT_PLTRELSZ) / sizeof(Elf64_Rela)}};
  }

  const char* needed_library(const char* part) const {
    for (const Elf64_Dyn* each = dynamic_entries(); each != nullptr && each->d_tag != DT_NULL; ++each) {
      if (each->d_tag != DT_NEEDED) continue;
      const char* name = table<const char>(DT_STRTAB) + each->d_un.d_val;
      if (std::strstr(name, part) != nullptr) return name;
    }
    return nullptr;
  }

  // Does nothing if the system forbids writing there.
  template <typename Write>
  void while_writable(void* first, std::size_t bytes, Write write) const {
    const auto page = static_cast<std::uintptr_t>(::getpagesize());
    const auto address = reinterpret_cast<std::uintptr_t>(first);
    const Elf64_Phdr* segment = segment_at(PT_LOAD, address);
    const Elf64_Phdr* sealed = segment_at(PT_GNU_RELRO, address);
    const bool is_sealed =
        sealed != nullptr && address < (base_ + sealed->p_vaddr + sealed->p_memsz) / page * page;
    if (segment == nullptr) return;
    if ((segment->p_flags & PF_W) != 0 && !is_sealed) return write();
    const int protection = PROT_READ | ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    auto* const start = reinterpret_cast<void*>(address / page * page);
    if (::mprotect(start, address % page + bytes, protection | PROT_WRITE) != 0) return;
    write();
    ::mprotect(start, address % page + bytes, protection);
  }

 private:
  const Elf64_Phdr* segment_at(Elf64_Word type, std::uintptr_t address) const {
    const auto found = std::ranges::find_if(segments_, [&](const Elf64_Phdr& each) {
      return each.p_type == type && address - base_ - each.p_vaddr < each.p_memsz;
    });
    return found != segments_.end() ? &*found : nullptr;
  }

  const Elf64_Dyn* dynamic_entries() const {
    const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    return dynamic != segments_.end() ? reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr)
                                      : nullptr;
  }

  std::uintptr_t entry(Elf64_Sxword tag) const {
    const Elf64_Dyn* each = dynamic_entries();
    if (each == nullptr) return 0;
    while (each->d_tag != tag && each->d_tag != DT_NULL) ++each;
    return each->d_tag == tag ? each->d_un.d_val : 0;
  }

  // Only a hash table tells: the older kind outright, and GNU's by the end of its last chain.
  std::size_t symbol_count() const {
    if (const auto* words = table<const Elf64_Word>(DT_HASH)) return words[1];
    const auto* words = table<const Elf64_Word>(DT_GNU_HASH);
    if (words == nullptr || words[0] == 0) return 0;
    const std::span buckets(words + 4 + std::size_t{2} * words[2], words[0]);
    std::size_t last = std::ranges::max(buckets);
    if (last < words[1]) return 0;
    while ((buckets.data()[buckets.size() + last - words[1]] & 1) == 0) ++last;
    return last + 1;
  }

  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

template <typename Visit>
void for_each_loaded(Visit visit) {
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        (*static_cast<Visit*>(context))(Loaded(*info));
        return 0;
      },
      &visit);
}

void change_symbols(const Loaded& library, ChooseDetour choose) {
  const std::span<Elf64_Sym> symbols = library.symbols();
  const char* names = library.table<const char>(DT_STRTAB);
  library.while_writable(symbols.data(), symbols.size_bytes(), [&] {
    for (Elf64_Sym& symbol : symbols) {
      if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      if (const std::uintptr_t detour = choose(names + symbol.st_name, library.base() + symbol.st_value))
        symbol.st_value = detour - library.base();
    }
  });
}

void change_references(const Loaded& user, const Loaded& library, ChooseDetour choose) {
  const auto* symbols = user.table<const Elf64_Sym>(DT_SYMTAB);
  const char* names = user.table<const char>(DT_STRTAB);
  for (const std::span<const Elf64_Rela> relocations : user.relocations()) {
    for (const Elf64_Rela& each : relocations) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(each.r_info)];
      if (symbol.st_name == 0 || symbol.st_shndx != SHN_UNDEF || each.r_offset % sizeof(void*) != 0) continue;
      auto* const slot = reinterpret_cast<std::uintptr_t*>(user.base() + each.r_offset);
      if (!library.contains(*slot)) continue;
      if (const std::uintptr_t detour = choose(names + symbol.st_name, *slot))
        user.while_writable(slot, sizeof *slot, [&] { *slot = detour; });
    }
  }
}

}  // namespace

void add_detours(const void* inside, const void* spared, ChooseDetour choose) {
  for_each_loaded([&](const Loaded& library) {
    if (!library.contains(reinterpret_cast<std::uintptr_t>(inside))) return;
    change_symbols(library, choose);
    for_each_loaded([&](const Loaded& user) {
      if (!user.contains(reinterpret_cast<std::uintptr_t>(spared))) change_references(user, library, choose);
    });
  });
}

const char* library_needed_by(const void* inside, const char* part) {
  const char* found = nullptr;
  for_each_loaded([&](const Loaded& each) {
    if (each.contains(reinterpret_cast<std::uintptr_t>(inside))) found = each.needed_library(part);
  });
  return found;
}

}  // namespace heapsoak::probe
