#include "config/shell_words.hpp"

#include "base/error.hpp"
#include "base/masked_words.hpp"
#include "base/text.hpp"

namespace heapsoak {

std::vector<std::string> split_shell_words(std::string_view line) {
  const auto is_among = [](char letter, std::string_view set) {
    return set.find(letter) != std::string_view::npos;
  };
  std::vector<std::string> words;
  bool in_word = false;
  const auto word = [&]() -> std::string& {
    return std::exchange(in_word, true) ? words.back() : words.emplace_back();
  };
  char quote = '\0';  // the one that is open
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    const bool escapes = letter == '\\' && at + 1 < line.size() && quote != '\'' &&
                         (!quote || is_among(line[at + 1], "\"\\$`\n"));
    if (escapes) {
      if (line[++at] != '\n') word() += line[at];
    } else if (quote && letter == quote) {
      quote = '\0';
    } else if (!quote && is_among(letter, "'\"")) {
      quote = letter;
      word();
    } else if (!quote && is_among(letter, " \t\r\n")) {
      in_word = false;
    } else {
      word() += letter;
    }
  }
  if (quote) fail("a {} is not closed in: {}", quote, mask_unclear(line));
  return words;
}

std::string join_shell_words(const std::vector<std::string>& words) {
  std::vector<std::string> shown;
  for (const std::string& word : words) {
    if (!word.empty() && word.find_first_of(" \t\r\n'\"\\$`|&;<>()*?#[]~!") == std::string::npos) {
      shown.push_back(word);
    } else {
      shown.push_back("'" + join(split(word, '\''), R"('\'')") + "'");
    }
  }
  return join(shown, " ");
}

}  // namespace heapsoak
