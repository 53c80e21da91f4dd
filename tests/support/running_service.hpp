#pragma once

#include "support/soak.hpp"

namespace heapsoak::test {

// A program for `watch`, which has printed something once this is constructed.
class RunningService {
 public:
  explicit RunningService(const Words& command);

  std::string id() const { return std::to_string(program_.pid()); }

 private:
  Program program_;
};

// `heapsoak watch`, from `folder` into folder/out, with no HTTP.
SoakOutcome watch_in(const Sandbox& folder, Words arguments);

// A cgroup inside this process's own, with a limit on "memory" or on "pids". Its folder is empty if that is
// not allowed.
class LimitedCgroup {
 public:
  LimitedCgroup(const std::string& name, std::uint64_t limit, const std::string& controller = "memory");
  LimitedCgroup(const LimitedCgroup&) = delete;
  ~LimitedCgroup();

  const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
};

}  // namespace heapsoak::test
