#pragma once

#include "base/passing_folder.hpp"
#include "config/kinds/command.hpp"

namespace heapsoak {

// What a workload's placeholders stand for in one start of it: free loopback ports, and a folder with its
// `files`.
class Places {
 public:
  // Throws an Error if a file cannot be copied.
  explicit Places(const CommandPlan& command);

  // With no placeholder left, and with HEAPSOAK_PORT.
  CommandPlan fill(CommandPlan command) const;
  // 0 if the workload has no such placeholder.
  int port(const std::string& placeholder) const;
  std::vector<int> ports() const;
  std::map<std::string, std::string> by_placeholder() const;
  // Empty if it needs none.
  fs::path folder() const { return folder_ ? folder_->path() : fs::path(); }

  // A port is held until a program that may listen there starts, so that nothing else takes it.
  void let_go(const Placeholders& placeholders);

 private:
  struct Port {
    int number = 0;
    Descriptor holder;
  };

  std::string fill(std::string_view text) const;
  void copy(const CopiedFile& file) const;

  std::map<std::string, Port> ports_;
  std::optional<PassingFolder> folder_;
};

}  // namespace heapsoak
