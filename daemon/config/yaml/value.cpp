#include "config/yaml/value.hpp"

#include <algorithm>

#include "base/secrets.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

// Without a blank after its colon, a key runs on into its value.
std::string shown(const std::string& key) {
  const std::size_t end = key.find_first_of(":=");
  return end == std::string::npos ? key : key.substr(0, end + 1) + std::string(secret_mask);
}

}  // namespace

using Kind = yaml::Node::Kind;

std::string Value::where() const { return fmt::format("{}:{}", file_.string(), line_); }

void Value::reject(std::string_view cause) const {
  fail("{}: {}{}{}", where(), shown(name_), name_.empty() ? "" : ": ", cause);
}

void Value::reject_kind(std::string_view wanted) const {
  if (node_->kind == Kind::empty) reject(fmt::format("has no value; expected {}", wanted));
  const std::string found = is_map() ? "a map" : is_list() ? "a list" : "'" + node_->text.substr(0, 60) + "'";
  reject(fmt::format("expected {}, but found {}", wanted, found));
}

const std::string& Value::text() const {
  if (node_->kind != Kind::text) reject_kind("a single value");
  return node_->text;
}

fs::path Value::path() const {
  if (text().empty()) reject("the path is empty");
  fs::path whole;
  // ".." stays, since it means something else after a symbolic link.
  for (const fs::path& step : folder() / text()) {
    if (step != "." && !step.empty()) whole /= step;
  }
  return whole;
}

bool Value::boolean() const {
  const std::string word = lowercase(text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  reject(fmt::format("'{}' is neither true nor false", text()));
}

std::size_t Value::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) reject(fmt::format("unknown name '{}'; {}", text(), suggest(text(), choices)));
  return found - choices.begin();
}

std::vector<Value> Value::items() const {
  if (node_->kind == Kind::empty) reject_kind("a list");
  if (!is_list()) return {*this};
  std::vector<Value> items;
  // The parser puts an empty value at whatever follows it.
  for (const yaml::NodePtr& item : node_->items) {
    items.emplace_back(item, file_, name_, item->kind == Kind::empty ? line_ : item->line);
  }
  return items;
}

std::vector<Value> Value::entries() const {
  if (!is_map()) reject_kind("a map of `key: value`");
  std::vector<Value> values;
  values.reserve(node_->entries.size());
  for (const yaml::Entry& entry : node_->entries)
    values.emplace_back(entry.value, file_, entry.key, entry.line);
  return values;
}

std::optional<Value> Value::find(std::string_view key) const {
  if (!is_map()) reject_kind("a map of `key: value`");
  const auto entry = std::ranges::find(node_->entries, key, &yaml::Entry::key);
  if (entry == node_->entries.end()) return std::nullopt;
  return Value(entry->value, file_, entry->key, entry->line);
}

Value Value::require(std::string_view key) const {
  const std::optional<Value> found = find(key);
  if (!found) reject(fmt::format("the key '{}' is missing", key));
  return *found;
}

void Value::allow_only(const std::vector<std::string>& keys) const {
  for (const Value& entry : entries()) entry.reject_as_unknown_key(keys);
}

void Value::reject_keys(const std::vector<std::string>& keys, std::string_view cause) const {
  for (const std::string& key : keys) {
    if (const auto found = find(key)) found->reject(cause);
  }
}

void Value::reject_as_unknown_key(const std::vector<std::string>& keys) const {
  if (std::ranges::find(keys, name_) == keys.end())
    fail("{}: unknown key '{}'; {}", where(), shown(name_), suggest(name_, keys));
}

}  // namespace heapsoak
