#pragma once

#include <map>

#include "explain/heap_snapshot.hpp"
#include "sites/code_stack.hpp"

namespace heapsoak::explain {

// A stack is known by its fingerprint, which is the same in every process and run of a build.
using Fingerprint = std::uint64_t;

// Keeps what is needed to name stacks and variables, even once their process has gone.
class SiteBook {
 public:
  struct Subject {
    fs::path module;         // as the user knows it
    fs::path loaded_module;  // a copy that its process has from memory
    std::vector<std::string> pools;
  };

  struct LoadedFile {
    AddressRange extent;  // with its zeroed data
    std::uintptr_t bias = 0;
    std::shared_ptr<CodeNames> names;
  };
  using LoadedFiles = std::vector<LoadedFile>;  // in order of address

  explicit SiteBook(Subject subject) : subject_(std::move(subject)) {}

  LoadedFiles files_of(const HeapSnapshot& snapshot);
  // Null for an address in none of them.
  static const LoadedFile* file_at(const LoadedFiles& files, std::uintptr_t address);

  // Those that are new to it.
  void note_stacks(const HeapSnapshot& snapshot);

  std::vector<std::string> frames_of(Fingerprint stack) const;
  std::vector<std::string> names_to_match_of(Fingerprint stack) const;

 private:
  struct KnownFile {
    AddressRange extent;  // as in the file
    std::shared_ptr<CodeNames> names;
  };

  const KnownFile& known_file(pid_t process, const MemoryArea& area);

  Subject subject_;
  std::map<std::pair<dev_t, ino_t>, KnownFile> files_;
  std::map<Fingerprint, CodeStack> stacks_;
  std::map<Fingerprint, std::string> pools_;
};

}  // namespace heapsoak::explain
