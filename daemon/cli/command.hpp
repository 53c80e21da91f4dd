#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"

// Commands describe themselves in these plain types, so that one file alone compiles CLI11.
namespace heapsoak::cli {

enum class ExitStatus { pass = 0, fail = 1, could_not_run = 2, inconclusive = 3 };

struct Option {
  std::string name;        // "--calls", "-o,--output", or "CONFIG" for a positional argument
  std::string value_name;  // "N"; empty for a switch or a positional argument
  std::string help;        // without any, it is accepted but not listed
  bool required = false;
  bool repeats = false;
  bool takes_the_rest = false;  // every word after "--", as it is
};

// What was typed, by long name.
class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> values) : values_(std::move(values)) {}

  bool has(const std::string& name) const { return values_.contains(name); }

  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? values_.at(name) : std::vector<std::string>{};
  }

  std::optional<std::string> text(const std::string& name) const {
    return has(name) ? std::optional(values_.at(name).back()) : std::nullopt;
  }

  // The value through `parse`, whose Error gains the option's name.
  template <typename Parse>
  auto parsed(const std::string& name, Parse parse) const -> std::optional<decltype(parse(name))> {
    if (!has(name)) return std::nullopt;
    try {
      return parse(values_.at(name).back());
    } catch (const Error& error) {
      fail("{}: {}", name, error.what());
    }
  }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::string footer;  // examples and exit statuses, shown under --help
  ExitStatus (*run)(const Arguments&);
};

// Every command, in the order of --help.
std::vector<Command> all_commands();

}  // namespace heapsoak::cli
