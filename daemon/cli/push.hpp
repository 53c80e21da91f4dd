#pragma once

#include "analysis/result.hpp"
#include "cli/command.hpp"

namespace heapsoak::cli {

std::vector<Option> push_options();

// Sends a result to a Pushgateway, if --push asks for that.
class Push {
 public:
  // Throws if a flag is wrong.
  explicit Push(const Arguments& arguments);

  // A failure is a warning.
  void send(const RunResult& result) const;

 private:
  std::optional<std::string> url_;
  Settings labels_;
  Duration timeout_;
};

}  // namespace heapsoak::cli
