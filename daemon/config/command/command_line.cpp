#include "config/command/command_line.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "config/command/placeholders.hpp"
#include "config/shell_words.hpp"

namespace heapsoak {

bool has_several_commands(std::string_view text) {
  const std::string joined = boost::replace_all_copy(std::string(trim(text)), "\\\n", "");
  // Between quotes, a sign is no word of its own.
  return split_shell_words(boost::replace_all_copy(joined, "\n", " ; ")).size() !=
         split_shell_words(joined).size();
}

std::vector<std::string> parse_command_line(std::string_view text) {
  std::vector<std::string> words = split_shell_words(text);
  if (words.empty() || words.front().empty()) fail("it names no program");
  if (has_several_commands(text))
    log::warn(fmt::format(
        "All the lines are passed to {} as arguments, since no shell is used. For one, write sh -ec '...'.",
        words.front()));
  for (const char* sign : {"|", "||", "&&", "&", ";", ">", "<", ">/dev/null", "2>&1"}) {
    if (std::ranges::find(words, sign) == words.end()) continue;
    log::warn(fmt::format(
        "'{}' is passed to {} as an argument, since no shell is used. For one, write sh -c '...'.", sign,
        words.front()));
    break;
  }
  return words;
}

const std::string& text_for_program(const Value& value) {
  for (const Value& entry : value.is_map() ? value.entries() : std::vector<Value>()) {
    if (const std::string typed = "{" + entry.key() + "}"; !placeholders_in(typed).empty())
      value.reject(fmt::format("write \"{}\" in quotes, or YAML reads it as a map", typed));
  }
  if (value.text().find('\0') != std::string::npos) value.reject("a NUL cannot be passed to a program");
  return value.text();
}

std::vector<std::string> read_command_line(const Value& value) {
  if (!value.is_list()) {
    text_for_program(value);
    return value.as(parse_command_line);
  }
  std::vector<std::string> words;
  for (const Value& item : value.items()) words.push_back(text_for_program(item));
  if (words.empty() || words.front().empty()) value.reject("it names no program");
  return words;
}

}  // namespace heapsoak
