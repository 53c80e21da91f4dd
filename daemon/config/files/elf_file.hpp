#pragma once

#include <gelf.h>
#include <memory>
#include <optional>
#include <vector>

#include "base/files.hpp"

namespace heapsoak {

// The tables that the loader reads. All are empty for a file that cannot be read, or is no ELF file.
class ElfFile {
 public:
  explicit ElfFile(const fs::path& file);
  // handle() is valid only while the bytes stay as they are.
  explicit ElfFile(std::string& image);

  // Null if there is none.
  GElf_Phdr* segment(GElf_Word type);
  const GElf_Dyn* entry(GElf_Sxword tag) const;
  std::optional<GElf_Shdr> section(std::string_view name) const;
  // The text that an entry such as DT_NEEDED stands for.
  std::string_view text_of(const GElf_Dyn& named) const;
  Elf* handle() const { return elf_.get(); }

  GElf_Ehdr header{};
  std::vector<GElf_Phdr> segments;
  std::vector<GElf_Dyn> dynamic;
  std::string strings;  // of the dynamic entries

 private:
  void read(Elf* opened);

  Descriptor file_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
};

}  // namespace heapsoak
