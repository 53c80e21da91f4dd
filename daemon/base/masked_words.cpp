#include "base/masked_words.hpp"

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>
#include <cctype>
#include <utility>

#include "base/harmless.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t not_found = std::string_view::npos;
constexpr std::string_view white_space = " \t\r\n";
// What a shell, JSON or a sentence puts around a word.
constexpr std::string_view openers = "\"'`(<>&|;!#{[\\";
constexpr std::string_view closers = "\"'`)<>&|;!,:}]\\?";
constexpr std::string_view structure = ":=,/?&;@#\"'`()[]{}<>|\\ \t\r\n";
// A shorter step of a URL's path is no token.
constexpr std::size_t shortest_token_in_path = 8;

bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool is_in_structure(char letter) { return structure.find(letter) != not_found; }

// The stretches of `text` between the letters for which `separates` holds.
template <typename Test>
std::vector<std::string_view> stretches_of(std::string_view text, Test separates) {
  std::vector<std::string_view> stretches;
  for (auto at = text.begin(); (at = std::find_if_not(at, text.end(), separates)) != text.end();) {
    const auto end = std::find_if(at, text.end(), separates);
    stretches.emplace_back(std::exchange(at, end), end);
  }
  return stretches;
}

// A word with blanks is a script, a header or the like, and is judged token by token.
std::vector<std::string_view> tokens_of(std::string_view word) {
  if (word.find_first_of(white_space) == not_found) return {word};
  std::vector<std::string_view> tokens =
      stretches_of(word, [](char letter) { return white_space.find(letter) != not_found; });
  for (std::string_view& token : tokens) {
    if (token.starts_with("$(") || token.starts_with("2>") || token.starts_with("1>")) token.remove_prefix(2);
    token.remove_prefix(std::min(token.find_first_not_of(openers), token.size()));
    token = token.substr(0, token.find_last_not_of(closers) + 1);
  }
  std::erase(tokens, std::string_view());
  return tokens;
}

// A program may print any part of a word, so each way of cutting it is tried.
void add_unclear_parts(std::string_view text, std::vector<std::string>& secrets) {
  const auto add = [&](const std::vector<std::string_view>& parts) {
    std::vector<std::string_view> unclear;
    std::ranges::remove_copy_if(parts, std::back_inserter(unclear), is_plainly_harmless);
    secrets.insert(secrets.end(), unclear.begin(), unclear.end());
    if (unclear.size() > 1) secrets.emplace_back(unclear.front().begin(), unclear.back().end());
  };
  add({text});
  add(stretches_of(text, [](char letter) { return letter == ':' || letter == '=' || letter == ' '; }));
  add(stretches_of(text, is_in_structure));
  add(stretches_of(text, [](char letter) { return !is_alphanumeric(letter); }));
}

// As a shell passes it on, and as HTTP's basic scheme sends it, after a user's name of any length.
void add_other_forms(std::string_view secret, std::vector<std::string>& secrets) {
  namespace base64 = boost::beast::detail::base64;
  constexpr std::size_t shortest_telling_code = 5;
  std::string unescaped;
  for (std::size_t at = 0; at < secret.size(); ++at) {
    if (secret[at] == '\\' && at + 1 < secret.size()) ++at;
    unescaped += secret[at];
  }
  for (const std::string_view part :
       stretches_of(unescaped, [](char letter) { return letter == '"' || letter == '\''; }))
    secrets.emplace_back(part);
  secrets.push_back(unescaped);
  for (std::size_t offset = 0; offset < 3; ++offset) {
    const std::string shifted = std::string(offset, ' ') + unescaped;
    std::string code(base64::encoded_size(shifted.size()), '\0');
    base64::encode(code.data(), shifted.data(), shifted.size());
    code = code.substr(0, shifted.size() * 4 / 3).erase(0, (offset * 4 + 2) / 3);
    if (code.size() >= shortest_telling_code) secrets.push_back(code);
  }
}

// Its value is "user:password", however plain both are.
bool takes_login(std::string_view flag) {
  if (flag.size() == 2) return flag[0] == '-' && std::string_view("uUAaP").find(flag[1]) != not_found;
  return flag.starts_with("--") &&
         (flag.ends_with("user") || flag.ends_with("login") || flag.ends_with("auth"));
}

bool is_place(std::string_view authority) {
  const std::size_t colon = authority.ends_with(']') ? not_found : authority.rfind(':');
  const std::string_view port = colon != not_found ? authority.substr(colon + 1) : "";
  const auto is_in_host = [](char letter) {
    return is_alphanumeric(letter) || std::string_view(".-_[]:${}*").find(letter) != not_found;
  };
  return std::ranges::all_of(authority, is_in_host) &&
         (port.find_first_not_of("0123456789") == not_found || port.find_first_of("{$") == 0);
}

class WordMasker {
 public:
  WordMasker(const std::vector<std::string>& files, MaskedWords& result) : files_(files), result_(result) {}

  std::string word(std::string_view word) {
    std::string masked;
    const char* done = word.data();
    for (const std::string_view each : tokens_of(word)) {
      masked.append(done, each.data()).append(token(each));
      done = each.data() + each.size();
      before_ = each;
    }
    return masked.append(done, word.data() + word.size());
  }

 private:
  std::string hide(std::string_view text) {
    if (text.empty() || text == secret_mask) return std::string(text);
    result_.unclear.emplace_back(text);
    add_unclear_parts(text, result_.secrets);
    return std::string(secret_mask);
  }

  std::string hide_login(std::string_view login) {
    const std::size_t colon = login.find(':');
    if (colon != not_found && login.find_first_not_of(":0123456789") != not_found)
      add_other_forms(login.substr(colon + 1), result_.secrets);
    return hide(login);
  }

  bool is_harmless(std::string_view text) const {
    const std::string_view path = text.starts_with('@') ? text.substr(1) : text;
    return is_plainly_harmless(text) || std::ranges::any_of(files_, [&](const std::string& file) {
             return path.starts_with(file) && (path == file || path[file.size()] == '/') &&
                    is_plainly_harmless(path.substr(file.size()));
           });
  }

  std::string token(std::string_view text) {
    const std::string scheme = lowercase(before_.substr(before_.rfind(':') + 1));
    if (scheme == "bearer" || (scheme == "basic" && before_.find(':') != not_found)) return hide(text);
    const std::size_t equals = text.find('=');
    const std::string_view name = equals != not_found ? text.substr(0, equals) : "";
    if (!name.empty() && name.find_first_of("/?") == not_found && is_plainly_harmless(name))
      return std::string(name) + "=" + value(text.substr(equals + 1), name);
    if (text.size() <= 2 || text[0] != '-' || text[1] == '-') return value(text, before_);
    // A value may be attached to a flag of one letter.
    const std::string_view flag = text.substr(0, 2);
    const bool is_login = takes_login(flag) && text.find(':') != not_found && !text.starts_with("-agent");
    if (is_plainly_harmless(text) && !is_login) return std::string(text);
    add_unclear_parts(text.substr(1), result_.secrets);
    return std::string(flag) + value(text.substr(2), flag);
  }

  std::string value(std::string_view text, std::string_view flag) {
    if (const std::size_t scheme = text.find("://");
        scheme != not_found && is_harmless(text.substr(0, scheme)))
      return std::string(text.substr(0, scheme + 3)) + url(text.substr(scheme + 3));
    const std::size_t colon = text.find(':');
    const std::string_view rest = colon != not_found ? text.substr(colon + 1) : "";
    const bool is_host = rest.size() <= 6 && is_place(text) && text.find('.') != not_found;
    if (!rest.empty() && rest != secret_mask && takes_login(flag) && !is_host && rest != "{port}")
      return hide_login(text);
    if (!rest.empty() && lowercase(rest) != "bearer" && lowercase(rest) != "basic" &&
        names_secret(text.substr(0, colon)) && is_harmless(text.substr(0, colon)))
      return std::string(text.substr(0, colon + 1)) + hide(rest);
    if (is_harmless(text)) return std::string(text);
    const std::size_t query = text.find('?');
    if (query == not_found || !text.starts_with('/') || !is_harmless(text.substr(0, query)))
      return hide(text);
    return std::string(text.substr(0, query + 1)) + hide(text.substr(query + 1));
  }

  // What follows the scheme.
  std::string url(std::string_view text) {
    const std::size_t query = std::min(text.find_first_of("?#"), text.size());
    std::string_view rest = text.substr(0, query);
    std::string masked;
    if (const std::size_t at = rest.rfind('@'); at != not_found) {
      const std::string_view login = rest.substr(0, at);
      const bool is_masked = login.ends_with(":***") && is_plainly_harmless(login);
      masked = (is_masked ? std::string(login) : hide_login(login)) + "@";
      rest.remove_prefix(at + 1);
    }
    const std::vector<std::string> steps = split(rest, '/');
    if (!steps.empty() && !is_place(steps.front()))
      return masked + hide(text.substr(rest.data() - text.data()));
    for (const std::string& step : steps) {
      const bool is_host = &step == &steps.front();
      if (!is_host) masked += '/';
      masked +=
          is_host || step.size() < shortest_token_in_path || is_plainly_harmless(step) ? step : hide(step);
    }
    return query == text.size() ? masked : masked + text[query] + hide(text.substr(query + 1));
  }

  const std::vector<std::string>& files_;
  MaskedWords& result_;
  std::string_view before_;  // the token
};

}  // namespace

MaskedWords mask_words(const std::vector<std::string>& words, FirstWord first,
                       const std::vector<std::string>& files) {
  MaskedWords result;
  std::vector<std::string> named;
  const std::vector<std::string> without_named = mask_secrets(words, &named);
  for (const std::string& secret : named) {
    result.secrets.push_back(secret);
    add_unclear_parts(secret, result.secrets);
    add_other_forms(secret, result.secrets);
  }
  WordMasker masker(files, result);
  for (const std::string& word : without_named)
    result.words.push_back(first == FirstWord::program && result.words.empty() ? word : masker.word(word));
  std::ranges::sort(result.secrets);
  result.secrets.erase(std::unique(result.secrets.begin(), result.secrets.end()), result.secrets.end());
  std::erase_if(result.secrets, [](const std::string& each) { return each.find(secret_mask) != not_found; });
  return result;
}

std::string mask_unclear(std::string_view text) {
  return mask_words({std::string(text)}, FirstWord::argument).words.front();
}

std::vector<std::string> possible_paths_in(std::string_view word) {
  std::vector<std::string> paths;
  for (std::string_view token : tokens_of(word)) {
    if (is_plainly_harmless(token)) continue;
    paths.emplace_back(token);
    if (token.starts_with('-') && token.size() > 2) paths.emplace_back(token.substr(2));
    token.remove_prefix(token.find('=') + 1);
    paths.emplace_back(token.starts_with('@') ? token.substr(1) : token);
  }
  return paths;
}

}  // namespace heapsoak
