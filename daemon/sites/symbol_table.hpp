#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct Dwfl_Module;

namespace heapsoak {

// A file's symbols by address. libdw's own search reads them all for each address.
class SymbolTable {
 public:
  // The module must outlive this.
  explicit SymbolTable(Dwfl_Module* module);

  // Empty if no symbol covers the address. A stripped file keeps only its exported names, and the nearest of
  // those is no answer.
  std::string readable_name_at(std::uint64_t address) const;

 private:
  struct Symbol {
    std::uint64_t start;
    std::uint64_t size;
    const char* name;
    int rank;  // among the names of one address: global, weak, local
  };

  std::vector<Symbol> symbols_;
};

}  // namespace heapsoak
