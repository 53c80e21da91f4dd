#include "sites/symbol_table.hpp"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <utility>

#include "sites/demangle.hpp"

namespace heapsoak {

SymbolTable::SymbolTable(Dwfl_Module* module) {
  const int count = dwfl_module_getsymtab(module);
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr start = 0;
    const char* name = dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (name == nullptr || *name == '\0' || symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF ||
        GELF_ST_TYPE(symbol.st_info) == STT_TLS)
      continue;
    const int binding = GELF_ST_BIND(symbol.st_info);
    symbols_.push_back(
        {start, symbol.st_size, name, binding == STB_LOCAL ? 2 : static_cast<int>(binding == STB_WEAK)});
  }
  std::ranges::stable_sort(symbols_, {}, [](const Symbol& each) { return std::pair(each.start, each.rank); });
  symbols_.erase(std::ranges::unique(symbols_, {}, &Symbol::start).begin(), symbols_.end());
}

std::string SymbolTable::readable_name_at(std::uint64_t address) const {
  const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  if (next == symbols_.begin()) return "";
  const Symbol& symbol = *(next - 1);
  return address - symbol.start < symbol.size ? readable_symbol(symbol.name) : "";
}

}  // namespace heapsoak
