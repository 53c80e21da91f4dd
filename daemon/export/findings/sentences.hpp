#pragma once

#include "record/finding.hpp"

namespace heapsoak::wording {

// A finding in words. One that is not of growth has only its headline, and a part that does not apply is
// empty.
struct FindingSentences {
  std::string headline;  // what grows, in which process, and how fast
  std::string piles;
  std::string limit;
  std::string forecast;
};

FindingSentences sentences_of(const Finding& finding);

// All but the forecast.
std::string message_of(const Finding& finding);

}  // namespace heapsoak::wording
