#pragma once

#include "base/files.hpp"

namespace heapsoak {

// Tells whether something has changed. Unlike std::hash, it is the same in every release.
class Digest {
 public:
  Digest& add(std::uint64_t number);
  Digest& add(std::string_view bytes);
  // Its content. A file that cannot be read counts as empty, and fails wherever it is needed.
  Digest& add_file(const fs::path& path);

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325;
};

}  // namespace heapsoak
