#pragma once

#include "base/files.hpp"
#include "base/units.hpp"
#include "supervisor/process/job_requests.hpp"

namespace heapsoak::bisect {

struct BuildOrder {
  std::string command;  // for a shell
  fs::path folder;
  fs::path log;
  Duration patience{};
};

// A clause that says why it has failed, or else empty. Nothing that it has started in its own process group
// outlives it, or heapsoak. Throws an Interruption at a request to stop.
std::string run_build(const BuildOrder& order, const JobRequests& requests);

}  // namespace heapsoak::bisect
