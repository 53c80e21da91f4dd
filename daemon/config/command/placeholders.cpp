#include "config/command/placeholders.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t longest_braced_word = 80;

// A word between braces.
struct Braced {
  std::size_t at = 0;
  std::string word;
  bool is_escaped = false;
  bool is_doubled = false;

  std::size_t end() const { return at + word.size() + 2; }
};

bool is_of_port_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

std::vector<Braced> braced_words_in(std::string_view text) {
  std::vector<Braced> found;
  for (std::size_t at = 0; (at = text.find('{', at)) != std::string_view::npos; ++at) {
    const std::string_view rest = text.substr(at + 1, longest_braced_word);
    const auto* end = std::ranges::find_if_not(
        rest, [](char letter) { return is_of_port_name(letter) || letter == '.' || letter == ':'; });
    const char before = at > 0 ? text[at - 1] : ' ';
    if (end == rest.end() || *end != '}' || before == '$') continue;
    Braced& braced = found.emplace_back(Braced{at, {rest.begin(), end}, before == '\\'});
    braced.is_doubled = before == '{' && text.substr(braced.end()).starts_with('}');
  }
  return found;
}

bool is_placeholder(std::string_view word) {
  const std::string named = port_placeholder_of("");
  return word == port_placeholder || word == dir_placeholder ||
         (word.starts_with(named) && word != named &&
          std::ranges::all_of(word.substr(named.size()), is_of_port_name));
}

// Such words as {port_count} and {port:80} are common in scripts.
bool resembles_placeholder(const std::string& typed, const std::set<std::string>& names) {
  const std::string word = lowercase(typed);
  const std::string head = word.substr(0, word.find('.'));
  const auto is_shuffled = [&](std::string_view ours) { return std::ranges::is_permutation(head, ours); };
  if (is_shuffled(port_placeholder) || head == "ports" || head == dir_placeholder) return true;
  return std::ranges::any_of(names, [&](const std::string& name) {
    return std::ranges::any_of(std::string_view(".:_-"), [&](char sign) {
      return word == port_placeholder + (sign + lowercase(name)) ||
             word == lowercase(name) + sign + port_placeholder;
    });
  });
}

}  // namespace

Placeholders placeholders_in(std::string_view text) {
  Placeholders all;
  for (const Braced& each : braced_words_in(text)) {
    if (!each.is_escaped && is_placeholder(each.word)) all.insert(each.word);
  }
  return all;
}

bool is_port_placeholder(std::string_view text) {
  const Placeholders found = placeholders_in(text);
  return found.size() == 1 && names_port(*found.begin()) && text.size() == found.begin()->size() + 2;
}

std::string fill_placeholders(std::string_view text,
                              const std::function<std::string(const std::string&)>& value_of) {
  std::string filled;
  std::size_t done = 0;
  for (const Braced& each : braced_words_in(text)) {
    if (each.is_escaped && (is_placeholder(each.word) || resembles_placeholder(each.word, {}))) {
      filled += text.substr(done, each.at - 1 - done);
      done = each.at;
    } else if (!each.is_escaped && is_placeholder(each.word)) {
      filled += text.substr(done, each.at - done);
      filled += value_of(each.word);
      done = each.end();
    }
  }
  return filled += text.substr(done);
}

void refuse_lookalikes(std::string_view text, const std::set<std::string>& names, const std::string& where) {
  for (const Braced& each : braced_words_in(text)) {
    if (each.is_escaped) continue;
    if (is_placeholder(each.word) && each.is_doubled)
      fail("{0}: write {{{1}}} with single braces, or {{\\{{{1}}}}} to keep it as it is", where, each.word);
    if (is_placeholder(each.word) || !resembles_placeholder(each.word, names)) continue;
    fail("{}: {{{}}} is none of {{port}}, {{port.NAME}} and {{dir}}{}", where, each.word,
         resembles_placeholder(each.word, {}) ? "; to keep it as it is, put a backslash before it" : "");
  }
}

}  // namespace heapsoak
