#include "allocators/program_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "allocators/list.hpp"

namespace heapsoak {

// By bare system calls, which pass none of the probe's own hooks.
ProgramFile::ProgramFile(const char* path)
    : file_(static_cast<int>(
          ::syscall(SYS_openat, long{AT_FDCWD}, path, long{O_RDONLY | O_CLOEXEC | O_NONBLOCK}))) {
  if (::pread(file_, &header_, sizeof header_, 0) != sizeof header_ ||
      std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_ident[EI_CLASS] != ELFCLASS64)
    header_ = {};
}

ProgramFile::~ProgramFile() {
  if (!image_.empty()) ::syscall(SYS_munmap, image_.data(), image_.size());
  if (file_ >= 0) ::syscall(SYS_close, long{file_});
}

Elf64_Shdr ProgramFile::section(std::size_t number) const {
  Elf64_Shdr found{};
  const auto at = static_cast<off_t>(header_.e_shoff + number * sizeof found);
  return ::pread(file_, &found, sizeof found, at) == sizeof found ? found : Elf64_Shdr{};
}

// It is read in pieces, since a mapping would count toward the program's peak.
std::optional<std::uint64_t> ProgramFile::place_of(std::string_view text, const Elf64_Shdr& within) const {
  std::array<char, 32768> piece;
  for (std::uint64_t done = 0; done < within.sh_size; done += piece.size() - text.size()) {
    const ssize_t got =
        ::pread(file_, piece.data(), std::min<std::uint64_t>(piece.size(), within.sh_size - done),
                static_cast<off_t>(within.sh_offset + done));
    if (got <= 0) break;
    if (const void* found = ::memmem(piece.data(), got, text.data(), text.size()))
      return within.sh_offset + done + (static_cast<const char*>(found) - piece.data());
  }
  return std::nullopt;
}

std::optional<std::uint64_t> ProgramFile::place_among_constants(std::string_view text) const {
  for (std::size_t number = 0; number < header_.e_shnum; ++number) {
    const Elf64_Shdr each = section(number);
    const bool is_constant = each.sh_type == SHT_PROGBITS &&
                             (each.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC;
    if (const std::optional<std::uint64_t> place = is_constant ? place_of(text, each) : std::nullopt)
      return place;
  }
  return std::nullopt;
}

bool ProgramFile::map_symbols(const Elf64_Shdr& table, const Elf64_Shdr& names) {
  const auto size = static_cast<std::uint64_t>(::lseek(file_, 0, SEEK_END));
  const auto fits = [&](const Elf64_Shdr& each) {
    return each.sh_offset <= size && each.sh_size <= size - each.sh_offset;
  };
  if (!image_.empty() || !fits(table) || !fits(names) || table.sh_offset % alignof(Elf64_Sym) != 0)
    return !image_.empty();
  const auto* start = reinterpret_cast<const char*>(
      ::syscall(SYS_mmap, nullptr, size, long{PROT_READ}, long{MAP_PRIVATE}, long{file_}, 0L));
  if (start == MAP_FAILED) return false;
  image_ = {start, size};
  symbols_ = {reinterpret_cast<const Elf64_Sym*>(start + table.sh_offset), table.sh_size / sizeof(Elf64_Sym)};
  names_ = {start + names.sh_offset, names.sh_size};
  return true;
}

std::string_view ProgramFile::name_of(const Elf64_Sym& symbol) const {
  if (symbol.st_name >= names_.size() || symbol.st_shndx == SHN_UNDEF) return {};
  return {&names_[symbol.st_name], ::strnlen(&names_[symbol.st_name], names_.size() - symbol.st_name)};
}

bool ProgramFile::has_texts_of(const KnownAllocator& known) const {
  return !known.built_in_text.empty() && place_among_constants(known.built_in_text) &&
         (known.text_of_idle_copy.empty() || !place_among_constants(known.text_of_idle_copy));
}

ProgramFile::BuiltIn ProgramFile::built_in_allocator() {
  Elf64_Shdr table{};
  // It is among the last.
  for (std::size_t number = header_.e_shnum;
       number > 0 && number + 8 > header_.e_shnum && table.sh_type != SHT_SYMTAB;)
    table = section(--number);
  if (table.sh_type != SHT_SYMTAB) return {};
  const Elf64_Shdr names = section(table.sh_link);
  for (const KnownAllocator* known : known_allocators) {
    const std::string_view mark =
        known->prefixed_symbol.empty() ? known->own_functions.front() : known->prefixed_symbol;
    if (known->built_in_text.empty() || !place_of(mark, names) || !has_texts_of(*known) ||
        !map_symbols(table, names))
      continue;
    for (const Elf64_Sym& symbol : symbols_) {
      const std::string_view name = name_of(symbol);
      if (known->prefixed_symbol.empty()
              ? name.starts_with(mark)
              : name.ends_with(mark) && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
        return {known, {name.data(), known->prefixed_symbol.empty() ? 0 : name.size() - mark.size()}};
    }
  }
  return {};
}

// A program that only knows of allocators, as heapsoak does, has the texts of several.
const KnownAllocator* ProgramFile::allocator_by_texts() const {
  const auto is_there = [&](const KnownAllocator* each) { return has_texts_of(*each); };
  const auto* first = std::ranges::find_if(known_allocators, is_there);
  return first != known_allocators.end() && std::none_of(first + 1, known_allocators.end(), is_there)
             ? *first
             : nullptr;
}

std::array<char, 64> ProgramFile::word_ending_in(std::string_view end) const {
  std::array<char, 64> word{};
  std::array<char, 64> before{};
  std::ranges::copy(end, word.begin());
  const std::optional<std::uint64_t> place = place_among_constants({word.data(), end.size() + 1});
  const std::size_t most = before.size() - end.size() - 1;
  if (!place || *place < most ||
      ::pread(file_, before.data(), before.size(), static_cast<off_t>(*place - most)) <= 0)
    return {};
  std::size_t start = most;
  while (start > 0 &&
         (std::isupper(static_cast<unsigned char>(before[start - 1])) != 0 || before[start - 1] == '_'))
    --start;
  std::strcpy(word.data(), &before[start]);
  return word;
}

}  // namespace heapsoak
