#pragma once

#include "base/files.hpp"

namespace heapsoak {

// Tells whether something has changed. Unlike std::hash, it is the same in every release.
class Digest {
 public:
  Digest& add(std::uint64_t number);
  Digest& add(std::string_view bytes);
  // Its content, or none for an empty path. Throws an Error if it cannot be read.
  Digest& add_file(const fs::path& path);
  // The same, but one that may only be executed goes by its size and its time of change.
  Digest& add_program(const fs::path& path);

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325;
};

}  // namespace heapsoak
