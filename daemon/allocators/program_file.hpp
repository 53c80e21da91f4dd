#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "allocators/known_allocator.hpp"

namespace heapsoak {

// A program's file, as far as it tells of an allocator that is built into it. It needs libc alone, and
// allocates nothing.
class ProgramFile {
 public:
  explicit ProgramFile(const char* path);
  ProgramFile(const ProgramFile&) = delete;
  ~ProgramFile();

  struct BuiltIn {
    const KnownAllocator* kind = nullptr;
    std::string_view prefix;  // of jemalloc's functions
  };
  // By its symbols.
  BuiltIn built_in_allocator();
  // By its texts, which stripping leaves. Null if there is none.
  const KnownAllocator* allocator_by_texts() const;
  // The word among its constants that ends so, such as "_RJEM_MALLOC_CONF", or else nothing.
  std::array<char, 64> word_ending_in(std::string_view end) const;

  // Once `built_in_allocator` has found one.
  std::span<const Elf64_Sym> symbols() const { return symbols_; }
  std::string_view name_of(const Elf64_Sym& symbol) const;

 private:
  Elf64_Shdr section(std::size_t number) const;
  std::optional<std::uint64_t> place_of(std::string_view text, const Elf64_Shdr& within) const;
  std::optional<std::uint64_t> place_among_constants(std::string_view text) const;
  bool has_texts_of(const KnownAllocator& known) const;
  bool map_symbols(const Elf64_Shdr& table, const Elf64_Shdr& names);

  int file_;
  Elf64_Ehdr header_{};
  std::string_view image_;
  std::span<const Elf64_Sym> symbols_;
  std::string_view names_;
};

}  // namespace heapsoak
