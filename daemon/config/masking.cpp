#include "config/masking.hpp"

#include <openssl/evp.h>
#include <yaml-cpp/emitter.h>
#include <algorithm>

#include "base/error.hpp"
#include "base/masked_words.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/allocator_settings.hpp"
#include "config/shell_words.hpp"
#include "config/yaml/tree.hpp"

namespace heapsoak {
namespace {

constexpr std::string_view digest_prefix = "digest:";
constexpr std::string_view masked_term_prefix = "masked.";

std::string masked_value(const std::string& name, const std::string& value) {
  return names_secret(name) ? std::string(secret_mask) : mask_secrets(value);
}

// The salt is the setting's own name, so that any two runs can be compared. The digest is slow, to make
// guessing dear, and short, so that a right guess proves little.
std::string digest_of(const std::string& value, const std::string& salt) {
  constexpr int rounds = 4096;
  std::array<unsigned char, 4> bytes{};
  ::PKCS5_PBKDF2_HMAC(value.data(), static_cast<int>(value.size()),
                      reinterpret_cast<const unsigned char*>(salt.data()), static_cast<int>(salt.size()),
                      rounds, ::EVP_sha256(), bytes.size(), bytes.data());
  return fmt::format("{}{:02x}{:02x}{:02x}{:02x}", digest_prefix, bytes[0], bytes[1], bytes[2], bytes[3]);
}

// A term holds them between brackets, and a command's are without its program.
std::vector<std::string> words_in_term(const std::string& term, const std::string& value,
                                       const std::string& program) {
  std::vector<std::string> words = split_shell_words(std::string_view(value).substr(1, value.size() - 2));
  if (term == "command") words.insert(words.begin(), program);
  return words;
}

std::string term_of_words(const std::string& term, const std::vector<std::string>& words) {
  return fmt::format("[{}]", join_shell_words({words.begin() + (term == "command" ? 1 : 0), words.end()}));
}

bool holds_words(const std::string& term, const std::string& value) {
  const std::string_view head = std::string_view(term).substr(0, term.find('.'));
  return (head == "command" || head == "load" || head == "setup" || head == "service") && value.size() >= 2;
}

bool holds_unclear_text(const yaml::Node& node) {
  return mask_unclear(node.text) != node.text ||
         std::ranges::any_of(node.items,
                             [](const yaml::NodePtr& item) { return holds_unclear_text(*item); }) ||
         std::ranges::any_of(node.entries,
                             [](const auto& entry) { return holds_unclear_text(*entry.value); });
}

bool has_unclear_comment(const std::string& config) {
  return std::ranges::any_of(split(config, '\n'), [](const std::string& line) {
    const std::string comment = line.substr(std::min(line.find('#'), line.size())) + ' ';
    return mask_unclear(comment) != comment;
  });
}

class ConfigMasker {
 public:
  explicit ConfigMasker(const yaml::Node& root) { write(root, "", false); }

  bool has_masked() const { return has_masked_; }
  std::string text() const { return fmt::format("{}\n", out_.c_str()); }

 private:
  void write_text(const std::string& text, const std::string& masked) {
    has_masked_ = has_masked_ || masked != text;
    out_ << masked;
  }

  void write_words(const yaml::Node& node) {
    std::vector<std::string> words;
    words.reserve(node.items.size());
    for (const yaml::NodePtr& item : node.items) words.push_back(item->text);
    if (node.kind == yaml::Node::Kind::text) words = split_shell_words(node.text);
    const std::vector<std::string> masked = mask_words(words, FirstWord::program).words;
    if (node.kind == yaml::Node::Kind::text)
      return write_text(node.text, masked == words ? node.text : join_shell_words(masked));
    out_ << YAML::Flow << YAML::BeginSeq;
    for (std::size_t index = 0; index < words.size(); ++index) write_text(words[index], masked[index]);
    out_ << YAML::EndSeq;
  }

  void write_map(const yaml::Node& node, const std::string& key, bool is_of_allocator) {
    out_ << YAML::BeginMap;
    for (const auto& [name, line, value] : node.entries) {
      // These only hold anchors, which are written where they are used.
      if (key.empty() && (name.starts_with("x-") || name.starts_with('.'))) {
        has_masked_ = has_masked_ || holds_unclear_text(*value);
        continue;
      }
      out_ << YAML::Key << name << YAML::Value;
      if ((key == "loads" || key == "services") && !is_of_allocator) {
        // Their names are the user's, and say nothing.
        write(*value, "command", false);
      } else if (value->kind == yaml::Node::Kind::text && (key == "env" || key == "params")) {
        write_text(value->text, key == "env" && !is_of_allocator
                                    ? masked_variable_of_command(name, value->text)
                                    : masked_value(name, value->text));
      } else {
        write(*value, name, is_of_allocator || name == "allocators");
      }
    }
    out_ << YAML::EndMap;
  }

  void write(const yaml::Node& node, const std::string& key, bool is_of_allocator) {
    if (node.kind == yaml::Node::Kind::map) return write_map(node, key, is_of_allocator);
    if (key == "command" || key == "load" || key == "setup") return write_words(node);
    if (node.kind != yaml::Node::Kind::list) {
      const bool is_check = key == "ready" || key == "http" || key == "output" || key == "port";
      return write_text(node.text, is_check ? mask_unclear(node.text) : mask_secrets(node.text));
    }
    out_ << YAML::BeginSeq;
    for (const yaml::NodePtr& item : node.items) write(*item, key, is_of_allocator);
    out_ << YAML::EndSeq;
  }

  YAML::Emitter out_;
  bool has_masked_ = false;
};

}  // namespace

std::string masked_variable_of_command(const std::string& name, const std::string& value) {
  return is_allocator_setting(name) || name.starts_with("PYTHONMALLOC") ? masked_value(name, value)
                                                                        : std::string(secret_mask);
}

void add_secrets(const Settings& settings, std::vector<std::string>& secrets) {
  for (const auto& [name, value] : settings) {
    if (names_secret(name)) secrets.push_back(value);
    mask_secrets(value, &secrets);
  }
}

Settings masked_settings(Settings params) {
  for (auto& [name, value] : params) value = masked_value(name, value);
  return params;
}

bool is_digest(std::string_view term) {
  return term.size() == digest_prefix.size() + 8 && term.starts_with(digest_prefix) &&
         term.find_first_not_of("0123456789abcdef", digest_prefix.size()) == std::string_view::npos;
}

std::string program_word_of(const WorkloadPlan& workload) {
  return std::visit([](const auto& kind) { return kind.program_word(); }, workload.kind);
}

Settings terms_without_named_secrets(Settings terms, const std::string& workload,
                                     const std::string& program) {
  for (auto& [term, value] : terms) {
    const std::string name = term.substr(term.find('.') + 1);
    if (holds_words(term, value)) {
      value = term_of_words(term, mask_secrets(words_in_term(term, value, program)));
      continue;
    }
    if (name == term || is_digest(value)) continue;
    value = masked_value(name, value);
    if (term.starts_with("env.") && !is_allocator_setting(name) && value != secret_mask)
      value = digest_of(value, fmt::format("heapsoak/{}/{}", workload, term));
  }
  return terms;
}

Settings masked_terms(Settings terms, const std::string& workload, const std::string& program) {
  terms = terms_without_named_secrets(std::move(terms), workload, program);
  for (const auto& [term, words] : Settings(terms)) {
    if (!holds_words(term, words)) continue;
    const MaskedWords masked = mask_words(words_in_term(term, terms[term], program), FirstWord::program);
    if (masked.unclear.empty()) continue;
    terms[term] = term_of_words(term, masked.words);
    terms[std::string(masked_term_prefix) + term] =
        digest_of(join_shell_words(masked.unclear), fmt::format("heapsoak/{}/{}", workload, term));
  }
  return terms;
}

std::string term_masked_by(const std::string& term) {
  return term.starts_with(masked_term_prefix) ? term.substr(masked_term_prefix.size()) : "";
}

bool are_comparable_terms(Settings first, Settings second) {
  for (Settings* terms : {&first, &second})
    std::erase_if(*terms, [](const auto& each) { return each.first.starts_with(masked_term_prefix); });
  return first == second;
}

std::string masked_config(const std::string& text) {
  if (text.empty()) return text;
  try {
    const ConfigMasker masker(*yaml::parse(text, "the config"));
    // A comment or an unused anchor can hold one too.
    return masker.has_masked() || mask_secrets(text) != text || has_unclear_comment(text) ? masker.text()
                                                                                          : text;
  } catch (const Error&) {
    // A stored config may be beyond today's limits.
    return "";
  }
}

Plan masked(Plan plan) {
  plan.config_text = masked_config(plan.config_text);
  for (AllocatorPlan& allocator : plan.allocators) allocator.env = masked_settings(allocator.env);
  for (WorkloadPlan& workload : plan.workloads) {
    workload.params = masked_settings(workload.params);
    for (AllocatorPlan& allocator : workload.allocators) allocator.env = masked_settings(allocator.env);
    std::visit([](auto& kind) { kind.mask(nullptr); }, workload.kind);
  }
  return plan;
}

std::vector<std::string> secrets_of(const WorkloadPlan& workload, const AllocatorPlan& allocator) {
  std::vector<std::string> secrets;
  add_secrets(workload.params, secrets);
  add_secrets(allocator.env, secrets);
  std::visit([&](auto copy) { copy.mask(&secrets); }, workload.kind);
  return secrets;
}

}  // namespace heapsoak
