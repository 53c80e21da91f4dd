#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace heapsoak::yaml {

inline constexpr std::uint64_t most_bytes = 256 * kib;
inline constexpr std::size_t most_depth = 32;
inline constexpr std::size_t most_values = 100'000;        // with aliases expanded
inline constexpr std::uint64_t most_text_bytes = 4 * mib;  // the same

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  std::string key;
  int line = 0;
  NodePtr value;
};

// A YAML value with aliases and merges resolved. Keys are unique.
struct Node {
  enum class Kind { empty, text, list, map };

  Kind kind = Kind::empty;
  int line = 0;
  std::string text;
  std::vector<NodePtr> items;
  std::vector<Entry> entries;
  std::size_t values = 1;
  std::size_t text_bytes = 0;
  std::size_t depth = 0;
};

// Reads the one document of a file's content. Errors start with "file:line: ".
NodePtr parse(std::string_view content, const std::string& file);

}  // namespace heapsoak::yaml
