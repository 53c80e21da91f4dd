#pragma once

#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "config/yaml/tree.hpp"

namespace heapsoak {

// A place in a config. Whatever is asked of it either succeeds or throws an Error that names the place.
class Value {
 public:
  Value(yaml::NodePtr node, fs::path file, std::string name, int line)
      : node_(std::move(node)), file_(std::move(file)), name_(std::move(name)), line_(line) {}

  // "file:line"
  std::string where() const;
  [[noreturn]] void reject(std::string_view cause) const;

  bool is_map() const { return node_->kind == yaml::Node::Kind::map; }
  bool is_list() const { return node_->kind == yaml::Node::Kind::list; }
  const std::string& key() const { return name_; }

  const std::string& text() const;
  // Absolute; a relative one starts at the config's folder.
  fs::path path() const;
  // The config's, absolute.
  fs::path folder() const { return fs::absolute(file_).parent_path(); }
  bool boolean() const;
  // The index of the text among `choices`.
  std::size_t choice(const std::vector<std::string>& choices) const;

  // The text through one of the parsers in base/units.hpp.
  template <typename Parse>
  auto as(Parse parse) const {
    const std::string& written = text();
    try {
      return parse(written);
    } catch (const Error& error) {
      reject(error.what());
    }
  }

  template <typename Parse>
  auto positive(Parse parse) const {
    const auto value = as(parse);
    if (value <= decltype(value){}) reject("must be more than 0");
    return value;
  }

  // A list's items. A value that is not a list is a list of one.
  std::vector<Value> items() const;

  // A map's values, whose key() gives their keys.
  std::vector<Value> entries() const;
  std::optional<Value> find(std::string_view key) const;
  Value require(std::string_view key) const;
  // Rejects any other key, and suggests the nearest of these.
  void allow_only(const std::vector<std::string>& keys) const;
  void reject_keys(const std::vector<std::string>& keys, std::string_view cause) const;
  void reject_as_unknown_key(const std::vector<std::string>& keys) const;

 private:
  [[noreturn]] void reject_kind(std::string_view wanted) const;

  yaml::NodePtr node_;
  fs::path file_;
  std::string name_;
  int line_;
};

}  // namespace heapsoak
