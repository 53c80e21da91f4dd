#pragma once

#include <string>
#include <vector>

namespace heapsoak::bisect {

struct DiffExcerpt {
  std::string text;
  bool touches_site = false;  // otherwise it is the start of the whole
};

// The changes to the functions of a stack, with the lines around them, in at most 60 lines. `diff` is git's,
// with each function that changes in full.
DiffExcerpt excerpt_of(std::string_view diff, const std::vector<std::string>& frames);

}  // namespace heapsoak::bisect
