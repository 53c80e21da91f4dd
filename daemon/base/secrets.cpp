#include "base/secrets.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/harmless.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::size_t longest_url = 4096;
constexpr std::size_t shortest_filtered_secret = 4;
constexpr std::string_view blanks_and_quotes = " \t\r\n\"'";

struct SecretSpan {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// The usual clients whose flag for a password is one letter.
struct ShortFlag {
  std::string_view program_prefix;
  std::string_view flag;
  bool is_attached = false;
};

constexpr std::array short_flags{ShortFlag{"redis-", "-a"},      ShortFlag{"valkey-", "-a"},
                                 ShortFlag{"memtier_", "-a"},    ShortFlag{"curl", "-u"},
                                 ShortFlag{"curl", "--user"},    ShortFlag{"sshpass", "-p"},
                                 ShortFlag{"mongo", "-p"},       ShortFlag{"mosquitto_", "-P"},
                                 ShortFlag{"mysql", "-p", true}, ShortFlag{"mariadb", "-p", true}};

bool is_small_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-' ||
         letter == '.';
}

std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char letter : name) {
    const bool starts_word =
        std::isalpha(before) == 0 || (std::islower(before) != 0 && std::isupper(letter) != 0);
    before = letter;
    if (std::isalpha(letter) == 0) continue;
    if (starts_word) words.emplace_back();
    words.back() += static_cast<char>(std::tolower(letter));
  }
  return words;
}

void find_url_passwords(std::string_view text, std::vector<SecretSpan>& spans) {
  for (std::size_t scheme = text.find("://"); scheme != nowhere; scheme = text.find("://", scheme + 3)) {
    std::string_view url = text.substr(scheme + 3, longest_url);
    url = url.substr(0, std::min(url.find_first_of(blanks_and_quotes), url.find("://")));
    const std::size_t colon = url.find(':');
    if (colon == nowhere || url.find_first_of("/?#[") < colon) continue;
    const std::string_view up_to_path = url.substr(0, url.find_first_of("/?#", colon));
    const std::string_view port = up_to_path.substr(colon + 1);
    const bool is_port =
        port.starts_with("{port") || port.starts_with('$') || port.find_first_not_of("0123456789") == nowhere;
    // A password may hold a slash that nobody has escaped.
    const std::size_t at = (is_port || port.find('@') != nowhere ? up_to_path : url).rfind('@');
    if (at != nowhere && at > colon + 1) spans.push_back({scheme + 4 + colon, scheme + 3 + at});
  }
}

// Reads a command's words in order, since a flag's value may be the next one.
class SecretScanner {
 public:
  std::vector<SecretSpan> in_word(std::string_view word) {
    if (std::exchange(awaits_value_, false) && !looks_like_flag(word)) return {{0, word.size()}};
    const std::size_t equals = word.find('=');
    const std::string_view flag = word.substr(0, equals);
    if (equals != nowhere && flag.starts_with('-') && std::ranges::all_of(flag, is_in_name) &&
        names_secret(flag))
      return {{equals + 1, word.size()}};
    return in_text(word);
  }

  std::vector<SecretSpan> in_text(std::string_view text) {
    std::vector<SecretSpan> spans;
    find_url_passwords(text, spans);
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::size_t begin = at;
      while (at < text.size() && is_in_name(text[at])) ++at;
      if (at == begin) continue;
      const SecretSpan value = value_after(text, {begin, at});
      if (value.end > value.begin) spans.push_back(value);
      at = std::max(at, value.end);
    }
    return spans;
  }

 private:
  static bool looks_like_flag(std::string_view word) {
    return word.starts_with("--") || (word.starts_with('-') && word.size() == 2);
  }

  // A backslash keeps the next letter from ending it.
  static std::size_t find_unescaped(std::string_view text, std::string_view ends, std::size_t at) {
    while (at < text.size() && ends.find(text[at]) == nowhere) at += text[at] == '\\' ? 2 : 1;
    return std::min(at, text.size());
  }

  static SecretSpan value_at(std::string_view text, std::size_t at, std::string_view ends) {
    const auto has_quote_at = [&](std::size_t place) { return text.find_first_of("\"'", place) == place; };
    if (at >= text.size()) return {};
    if (!has_quote_at(at)) return {at, find_unescaped(text, ends, at)};
    // A shell joins quoted parts that touch.
    for (std::size_t start = at;;) {
      const std::size_t end = text[start] == '"' ? find_unescaped(text, "\"", start + 1)
                                                 : std::min(text.find('\'', start + 1), text.size());
      start = end + 1;
      if (start + 1 >= text.size() || !has_quote_at(start) ||
          text.find_first_of(" \t\r\n,;)]}", start + 1) == start + 1)
        return {at + 1, end};
    }
  }

  SecretSpan value_after(std::string_view text, SecretSpan place) {
    const std::string_view name = text.substr(place.begin, place.end - place.begin);
    bool is_secret = names_secret(name);
    for (const ShortFlag& each : short_flags) {
      if (name.starts_with(each.program_prefix)) program_prefix_ = each.program_prefix;
      if (each.program_prefix != program_prefix_ || !name.starts_with(each.flag)) continue;
      if (each.is_attached) return value_at(text, place.begin + each.flag.size(), blanks_and_quotes);
      is_secret = is_secret || name == each.flag;
    }
    if (!is_secret) return {};
    const std::string_view rest = text.substr(place.end);
    const bool is_in_query =
        place.begin > 0 && (text[place.begin - 1] == '?' || text[place.begin - 1] == '&');
    if (rest.starts_with('='))
      return value_at(text, place.end + 1, is_in_query ? " \t\r\n\"'&" : blanks_and_quotes);
    // A header, or a key of JSON.
    const std::size_t colon = rest.starts_with("\":") ? 2 : rest.starts_with(": ") ? 1 : 0;
    std::size_t next = std::min(text.find_first_not_of(" \t", place.end + colon), text.size());
    if (text.substr(next).starts_with("\\\n"))
      next = std::min(text.find_first_not_of(" \t", next + 2), text.size());
    if (colon > 0) return value_at(text, next, "\r\n\"'");
    if (!name.starts_with('-')) return {};
    awaits_value_ = rest.empty();
    const SecretSpan value = value_at(text, next, blanks_and_quotes);
    const bool has_value =
        next > place.end && !looks_like_flag(text.substr(value.begin, value.end - value.begin));
    return has_value ? value : SecretSpan{};
  }

  std::string_view program_prefix_;
  bool awaits_value_ = false;
};

std::string mask_spans(std::string_view text, std::vector<SecretSpan> spans,
                       std::vector<std::string>* found) {
  std::ranges::sort(spans, {}, &SecretSpan::begin);
  std::string masked;
  std::size_t done = 0;
  for (const SecretSpan& span : spans) {
    if (span.begin == span.end) continue;
    if (found != nullptr) found->emplace_back(text.substr(span.begin, span.end - span.begin));
    if (span.begin >= done) masked.append(text.substr(done, span.begin - done)).append(secret_mask);
    done = std::max(done, span.end);
  }
  return masked.append(text.substr(done));
}

}  // namespace

bool names_secret(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  const auto is_among = [](std::string_view word, std::initializer_list<std::string_view> list) {
    return std::ranges::find(list, word) != list.end();
  };
  // These tell of a secret, or of something else by that word, and are none.
  if (words.empty() || is_among(words.front(), {"no", "max", "min", "num"}) ||
      is_among(words.back(),
               {"file", "path", "dir", "size", "length", "len", "count", "bytes", "ttl", "rate"}))
    return false;
  if (is_among(words.back(), {"key", "auth", "cookie", "pw"})) return true;
  return std::ranges::any_of(words, [&](const std::string& word) {
    return is_among(word,
                    {"pass", "sshpass", "dbpass", "pgpass", "userpass", "pwd", "requirepass", "masterauth",
                     "authorization", "authenticate", "secrets", "credential", "credentials", "bearer"}) ||
           std::ranges::any_of(std::array{"password", "passwd", "passphrase", "secret", "token", "apikey",
                                          "accesskey", "secretkey", "privatekey"},
                               [&](const char* ending) { return word.ends_with(ending); });
  });
}

std::string mask_url_passwords(std::string_view text) {
  std::vector<SecretSpan> spans;
  find_url_passwords(text, spans);
  return mask_spans(text, spans, nullptr);
}

std::string mask_secrets(std::string_view text, std::vector<std::string>* found) {
  return mask_spans(text, SecretScanner().in_text(text), found);
}

std::vector<std::string> mask_secrets(const std::vector<std::string>& words,
                                      std::vector<std::string>* found) {
  SecretScanner scanner;
  std::vector<std::string> masked;
  masked.reserve(words.size());
  for (const std::string& word : words) masked.push_back(mask_spans(word, scanner.in_word(word), found));
  return masked;
}

SecretFilter::SecretFilter(std::vector<std::string> secrets) : secrets_(std::move(secrets)) {
  std::erase_if(secrets_, [](const std::string& each) { return each.size() < shortest_filtered_secret; });
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

std::string SecretFilter::mask(std::string text) const {
  for (const std::string& secret : secrets_) {
    std::vector<SecretSpan> spans;
    // A mask inside another word would give a plain one away.
    const bool is_word = std::ranges::all_of(secret, is_small_letter) && is_plainly_harmless(secret);
    const auto has_letter_at = [&](std::size_t at) { return at < text.size() && is_small_letter(text[at]); };
    for (std::size_t at = text.find(secret); at != nowhere; at = text.find(secret, at + secret.size())) {
      if (!is_word || (!has_letter_at(at - 1) && !has_letter_at(at + secret.size())))
        spans.push_back({at, at + secret.size()});
    }
    if (!spans.empty()) text = mask_spans(text, spans, nullptr);
  }
  return text;
}

std::string SecretFilter::pass(std::string_view bytes) {
  std::string text = mask(rest().append(bytes));
  const std::size_t longest = secrets_.empty() ? 0 : secrets_.front().size();
  std::size_t clear = text.size() - std::min(text.size(), longest);
  const auto starts_here = [&](const std::string& each) {
    return each.starts_with(std::string_view(text).substr(clear));
  };
  while (clear < text.size() && std::ranges::none_of(secrets_, starts_here)) ++clear;
  held_ = text.substr(clear);
  text.resize(clear);
  return text;
}

std::string SecretFilter::rest() { return std::exchange(held_, {}); }

}  // namespace heapsoak
