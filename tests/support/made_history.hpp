#pragma once

#include <map>
#include <vector>

#include "support/sandbox.hpp"

namespace heapsoak::test {

// One state of tests/programs/shop.c.
struct MadeCommit {
  std::vector<std::size_t> parents;
  std::map<std::string, long> constants;
  bool is_broken = false;  // it does not compile
  std::map<std::string, std::string> files;
  std::string order_function = "take_order";

  long constant(const std::string& name) const { return constants.contains(name) ? constants.at(name) : 0; }
};

// The first is the good end, and the last the bad one.
struct MadeHistory {
  std::vector<MadeCommit> commits;
  std::size_t culprit = 0;

  // With no merges.
  static MadeHistory line(std::size_t length);
  // With merges, a tenth of its commits broken, and a leak in `audit` that comes and goes. From the culprit
  // on, the constant has that value.
  static MadeHistory tangled(std::uint64_t seed, std::size_t length, const std::string& constant, long value,
                             long audit_bytes);

  // In that commit and all that descend from it.
  void from(std::size_t first, const std::function<void(MadeCommit&)>& change);
  void set_from(std::size_t first, const std::string& constant, long value);

  // Makes it a git tree, at its last commit, and gives the ids. Its Makefile builds `shop` and `shop.so`.
  std::vector<std::string> write(const fs::path& folder) const;
};

// Its output, without the line end. Throws if it fails.
std::string git_in(const fs::path& folder, std::vector<std::string> arguments);

}  // namespace heapsoak::test
