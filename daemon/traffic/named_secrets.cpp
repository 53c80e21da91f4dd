// Finds the secrets in a request by their names. Its formats have more ways to give a value than a command
// has.
#include <algorithm>
#include <cctype>

#include "base/secrets.hpp"
#include "traffic/logins.hpp"
#include "traffic/slots.hpp"

namespace heapsoak::traffic {
namespace {

std::string_view after_any(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

std::string_view after_first(std::string_view text, std::string_view mark) {
  const std::size_t place = text.find(mark);
  return place == std::string_view::npos ? "" : text.substr(place + mark.size());
}

// In a string within a string, the quotes have backslashes before them, and an escaped one has more.
std::string_view quoted_value(std::string_view text) {
  const std::size_t depth = text.find_first_not_of('\\');
  const char quote = text[depth];
  text.remove_prefix(depth + 1);
  std::size_t slashes = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == quote && slashes % (2 * depth + 2) == depth) return text.substr(0, at - depth);
    slashes = text[at] == '\\' ? slashes + 1 : 0;
  }
  return text;
}

std::string_view bracketed_value(std::string_view text) {
  int open = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      is_in_string = !is_in_string;
    } else if (!is_in_string && (text[at] == '[' || text[at] == '{')) {
      ++open;
    } else if (!is_in_string && (text[at] == ']' || text[at] == '}') && --open == 0) {
      return text.substr(0, at + 1);
    }
  }
  return text;
}

// `before` and `rest` stand around the name.
std::string_view value_named(std::string_view before, std::string_view rest) {
  if (before.ends_with(" name=\"") || before.ends_with(";name=\"")) {
    rest = after_first(rest, "\r\n\r\n");
    return rest.substr(0, rest.find("\r\n--"));
  }
  const std::size_t tag = before.find_last_of("</> \t\r\n\"");
  if (tag != std::string_view::npos && before[tag] == '<') {
    rest = after_first(rest, ">");
    return rest.starts_with("<![CDATA[") ? after_first(rest.substr(0, rest.find("]]>")), "A[")
                                         : rest.substr(0, rest.find('<'));
  }
  const bool is_key = rest.starts_with('"') || rest.starts_with('\'') || rest.starts_with("\\");
  rest = after_any(after_any(rest, "\\\"'"), " \t");
  if (!rest.starts_with(':') && !rest.starts_with('=')) return {};
  rest = after_any(rest.substr(1), is_key ? " \t\r\n" : " \t");
  const std::string_view unescaped = after_any(rest, "\\");
  if (unescaped.starts_with('"') || unescaped.starts_with('\'')) return quoted_value(rest);
  // Without quotes it may be a header, whose value has blanks.
  if (!is_key) return {};
  if (rest.starts_with('[') || rest.starts_with('{')) return bracketed_value(rest);
  return rest.substr(0, rest.find_first_of(",]} \t\r\n"));
}

bool is_in_field_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

}  // namespace

std::map<std::string, std::string> named_secrets_in(std::string_view text) {
  constexpr std::size_t longest_name = 64;
  constexpr std::size_t longest_value = 16 * kib;
  std::map<std::string, std::string> found;
  std::string others(text);  // without those that are found here
  for (std::size_t done = 0; const std::string_view name : runs_in(text, is_in_field_name, SIZE_MAX)) {
    const auto place = static_cast<std::size_t>(name.data() - text.data());
    if (place < done || name.size() > longest_name || !names_secret(name)) continue;
    const std::size_t context = std::min(place, longest_name);
    const std::string_view rest = text.substr(place + name.size());
    const std::string_view value =
        value_named(text.substr(place - context, context), rest.substr(0, longest_value));
    if (value.empty()) continue;
    done = static_cast<std::size_t>(value.data() - text.data()) + value.size();
    others.replace(place, done - place, done - place, ' ');
    const bool is_plain =
        value == "true" || value == "false" || value == "null" || after_any(value, " \t\r\n[]{}").empty();
    if (!is_plain) found.try_emplace(std::string(value), name);
  }
  std::vector<std::string> values;
  // So that the fields of a form are read as those of a query.
  mask_secrets('?' + others, &values);
  for (const std::string& value : values) found.try_emplace(value);
  return found;
}

}  // namespace heapsoak::traffic
