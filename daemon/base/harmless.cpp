#include "base/harmless.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"

namespace heapsoak {
namespace {

constexpr std::string_view decimals = "0123456789";
constexpr std::size_t most_digits = 20;
// Any letters may make a word this short, as in "httpd".
constexpr std::size_t longest_abbreviation = 5;
constexpr std::size_t longest_word = 16;
constexpr std::size_t longest_flag = 64;

// The letters that often follow each letter in English and in programmers' words. About half of all pairs are
// here, so few random letters in a row get by.
constexpr std::array<std::string_view, 26> usual_followers{"bcdefghijklmnprstuvwxyz",
                                                           "abcdeijlorstuy",
                                                           "acehikloprstuy",
                                                           "abdegilmnoprsuvy",
                                                           "abcdefghijklmnopqrstuvwxy",
                                                           "aefilorstuy",
                                                           "aeghilmnorstuy",
                                                           "aeilmnortuy",
                                                           "abcdefgklmnopqrstvxz",
                                                           "aeosu",
                                                           "aeilnosuy",
                                                           "abcdefiklmopstuvy",
                                                           "abcdeilmnopsuy",
                                                           "acdefgijklmnopstuvy",
                                                           "abcdefgijklmnoprstuvwxy",
                                                           "adehiloprstuy",
                                                           "lu",
                                                           "abcdefgiklmnoprstuvwy",
                                                           "acefhiklmnopqstuwy",
                                                           "acefhilmoprstuwy",
                                                           "abcdefgilmnprstx",
                                                           "aeio",
                                                           "aehilnors",
                                                           "aceipty",
                                                           "aceilmnopst",
                                                           "aeioyz"};

bool is_decimal(char letter) { return decimals.find(letter) != std::string_view::npos; }
bool is_letter(char letter) { return std::isalpha(static_cast<unsigned char>(letter)) != 0; }
bool is_capital(char letter) { return std::isupper(static_cast<unsigned char>(letter)) != 0; }

bool is_among(std::string_view word, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, word) != list.end();
}

// Takes the start of the text for which `belongs` holds.
std::string_view take_while(std::string_view& text, bool (*belongs)(char)) {
  const std::string_view taken = text.substr(0, std::ranges::find_if_not(text, belongs) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

std::vector<std::string_view> pieces_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    if (end > at) pieces.push_back(text.substr(at, end - at));
    at = end;
  }
  return pieces;
}

// "HTTPServerMain" is "http", "server" and "main".
std::vector<std::string> humps_of(std::string_view word) {
  std::vector<std::string> humps;
  for (std::size_t at = 0, start = 0; at < word.size(); ++at) {
    const std::size_t next = at + 1;
    const bool ends_here = next == word.size() || (is_capital(word[next]) && !is_capital(word[at])) ||
                           (is_capital(word[next]) && next + 1 < word.size() && !is_capital(word[next + 1]));
    if (!ends_here) continue;
    humps.push_back(lowercase(word.substr(start, next - start)));
    start = next;
  }
  return humps;
}

bool is_plain_word(std::string_view word) {
  if (!std::ranges::all_of(word, is_letter)) return false;
  const std::vector<std::string> humps = humps_of(word);
  if (word.size() <= longest_abbreviation) return humps.size() <= 2;
  std::size_t short_humps = 0;
  std::size_t odd_pairs = 0;
  for (const std::string& hump : humps) {
    if (hump.size() > longest_word) return false;
    short_humps += hump.size() < 3 ? 1 : 0;
    for (std::size_t at = 1; at < hump.size(); ++at)
      odd_pairs += usual_followers.at(hump[at - 1] - 'a').find(hump[at]) == std::string_view::npos ? 1 : 0;
  }
  return short_humps + odd_pairs <= 1;
}

// As "8080", "256m", "1h30m", "95%", "1e6" and "0xff".
bool is_quantity(std::string_view text) {
  if (text.starts_with("0x"))
    return text.size() <= 10 && text.find_first_not_of("0123456789abcdefABCDEF", 2) == std::string_view::npos;
  if (text.ends_with('%')) text.remove_suffix(1);
  for (int part = 0; part < 3; ++part) {
    const std::string_view number = take_while(text, is_decimal);
    const std::string unit = lowercase(take_while(text, is_letter));
    if (number.empty() || number.size() > most_digits) return false;
    if (text.empty()) {
      return is_among(unit,
                      {"",    "b",   "k",   "m",  "g",  "t",  "kb", "mb",  "gb",  "tb", "ki", "mi", "gi",
                       "kib", "mib", "gib", "ns", "us", "ms", "s",  "sec", "min", "h",  "d",  "w",  "x"});
    }
    if (!is_among(unit, {"d", "h", "m", "e", "x"}) || text.size() > 6) return false;
  }
  return false;
}

// As "python3", "utf8" and "sha256". Most words with digits after them are passwords.
bool is_numbered_name(std::string_view text) {
  const std::string_view stem = take_while(text, is_letter);
  const bool is_short_number = (text.size() <= 2 && std::ranges::all_of(text, is_decimal)) ||
                               is_among(text, {"128", "256", "384", "512"});
  return is_short_number && humps_of(stem).size() == 1 &&
         (stem.size() <= 4 ||
          is_among(lowercase(stem),
                   {"python", "sqlite", "worker", "server", "client", "shard", "queue", "cache", "route",
                    "thread", "stage", "input", "apache", "socks", "float", "latin"}));
}

// As "abcd-efgh-ijkl" and "four-words-in-line" are.
bool is_laid_out_as_key(std::string_view item) {
  const std::vector<std::string_view> groups = pieces_of(item, "-");
  const auto is_like_first = [&](std::string_view each) { return each.size() == groups.front().size(); };
  const auto is_long_word = [](std::string_view each) { return each.size() >= 4 && is_plain_word(each); };
  return (groups.size() >= 3 && groups.front().size() >= 4 && std::ranges::all_of(groups, is_like_first)) ||
         std::ranges::count_if(groups, is_long_word) >= 4;
}

bool is_harmless_piece(std::string_view piece) {
  return is_plain_word(piece) || is_quantity(piece) || is_numbered_name(piece);
}

bool is_harmless_item(std::string_view item) {
  // A shell's variable or home folder, or curl's mark of a file.
  if (item.find_first_of("$~@") == 0) item.remove_prefix(1);
  return !is_laid_out_as_key(item) && std::ranges::all_of(pieces_of(item, "-_."), is_harmless_piece);
}

bool is_harmless_value(std::string_view text) {
  return std::ranges::all_of(pieces_of(text, ",:/=+*[]{}"), is_harmless_item);
}

// What comes before a flag's "=". One with a single dash may have its value attached.
bool is_harmless_flag(std::string_view flag) {
  const auto is_name = [&](std::string_view name, bool may_have_capitals) {
    return flag.size() <= longest_flag && std::ranges::all_of(name, [&](char letter) {
             return is_decimal(letter) || letter == '-' || letter == '_' || letter == '.' || letter == '+' ||
                    (is_letter(letter) && (may_have_capitals || !is_capital(letter)));
           });
  };
  if (flag.starts_with("--") && is_name(flag.substr(2), false)) return true;
  if (flag.starts_with("-XX:") && is_name(flag.substr(4), true)) return true;
  std::string_view value = flag.substr(1);
  if (take_while(value, is_letter).size() <= 4 && is_quantity(value)) return true;
  return is_harmless_value(flag) ||
         (flag.size() > 2 && is_letter(flag[1]) && is_harmless_value(flag.substr(2)));
}

}  // namespace

bool is_plainly_harmless(std::string_view text) {
  if (!text.starts_with('-')) return is_harmless_value(text);
  const std::size_t equals = std::min(text.find('='), text.size());
  return is_harmless_flag(text.substr(0, equals)) && is_harmless_value(text.substr(equals));
}

}  // namespace heapsoak
