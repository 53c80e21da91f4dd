#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heapsoak {

// The words of a command as they may be stored: named secrets are masked, and so is all else that is not
// plainly harmless. Masking them again changes nothing.
struct MaskedWords {
  std::vector<std::string> words;
  std::vector<std::string> unclear;  // what was masked though no rule names it a secret
  std::vector<std::string> secrets;  // what must be masked wherever a program prints it
};

enum class FirstWord { program, argument };

// A program's name stays, and so do `files`: paths that are known to exist.
MaskedWords mask_words(const std::vector<std::string>& words, FirstWord first,
                       const std::vector<std::string>& files = {});

// For a message that quotes what was typed.
std::string mask_unclear(std::string_view text);

// The parts of a word that could be paths.
std::vector<std::string> possible_paths_in(std::string_view word);

}  // namespace heapsoak
