#pragma once

#include "sites/code_names.hpp"

namespace heapsoak {

struct CodeAddress {
  std::shared_ptr<CodeNames> file;
  std::uint64_t in_file = 0;

  bool operator==(const CodeAddress&) const = default;
};

using CodeStack = std::vector<CodeAddress>;  // innermost first

// From the first frame that is the user's own, out to main, the thread's start or the worker.
std::vector<std::string> name_frames(const CodeStack& stack);

// Those, and then its libraries, which a frame with a line does not name.
std::vector<std::string> names_to_match(const CodeStack& stack);

}  // namespace heapsoak
