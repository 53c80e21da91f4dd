#pragma once

#include "base/files.hpp"
#include "base/units.hpp"
#include "supervisor/process/job_requests.hpp"

namespace heapsoak::bisect {

struct BuildOrder {
  std::string command;               // for a shell
  std::vector<std::string> wrapper;  // the start of its command line
  fs::path folder;
  fs::path log;
  Duration patience{};
};

// Runs builds. What one leaves in its process group ends with it. A server that it has detached ends when
// this is destroyed or its process dies.
class Builder {
 public:
  explicit Builder(const fs::path& tree);
  Builder(const Builder&) = delete;
  ~Builder();

  // A clause that says why it has failed, or else empty. Throws an Interruption at a request to stop.
  std::string run(const BuildOrder& order, const JobRequests& requests) const;

 private:
  std::string mark_;  // in the environment of all that a build starts
  Descriptor lifeline_;
  pid_t janitor_ = 0;
};

}  // namespace heapsoak::bisect
