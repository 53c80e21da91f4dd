#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address_range.hpp"
#include "base/files.hpp"

namespace heapsoak {

class ElfFile;

// One function at an address. With inlining an address has several.
struct NamedFrame {
  std::string text;          // "function (file:line)", "function (library+0x1f)" or "library+0x1f"
  bool is_plumbing = false;  // of C++'s, Rust's or Go's library, or operator new
  bool is_main = false;
};

// The functions and lines of a Go program, from the table that it keeps for its own tracebacks, and that
// stripping leaves. Addresses are as in the file.
class GoCode {
 public:
  // Null unless it is of Go 1.18 or later, for 64 bits.
  static std::unique_ptr<GoCode> open(const fs::path& file);

  // As "go1.22.3".
  const std::string& version() const { return version_; }
  // These two are empty outside Go's code.
  std::string function_at(std::uint64_t address) const;
  std::optional<NamedFrame> frame_at(std::uint64_t address) const;
  // Empty if there is none of that name.
  AddressRange runtime_function(std::string_view name) const;
  // What the file has for those addresses. It may be short.
  std::string bytes_at(AddressRange range) const;

 private:
  struct Segment {
    AddressRange range;
    std::uint64_t offset;
  };
  struct Header {
    std::uint32_t magic;
    std::uint16_t zero;
    std::uint8_t instruction_size, pointer_size;
    std::uint64_t functions, files, text, names, units, file_names, tables, records;
  };
  struct Entry {
    std::uint32_t start, record;
  };
  struct Record {
    std::uint32_t start, name, arguments, deferred, stack_table, file_table, line_table, further_tables, unit;
  };

  template <typename Plain>
  Plain read(std::uint64_t address) const;
  std::string text_at(std::uint64_t address) const;
  bool find_table(const ElfFile& elf);
  std::uint64_t find_text(const ElfFile& elf) const;
  void read_build(const ElfFile& elf);
  // The address of its record, or 0.
  std::uint64_t record_at(std::uint64_t address) const;
  std::int64_t value_at(std::uint32_t table, std::uint64_t offset_in_function) const;
  std::string library_of(std::string_view function, const fs::path& file) const;

  Descriptor file_;
  std::vector<Segment> segments_;
  std::uint64_t table_ = 0;
  Header header_{};
  std::string version_;
  std::string module_;
};

}  // namespace heapsoak
