#pragma once

#include "base/commit.hpp"
#include "base/files.hpp"
#include "record/bisection.hpp"

namespace heapsoak::bisect {

// What a history says of the fault to look for. Without one it is empty, and allows any.
struct FailedNight {
  std::optional<Commit> baseline;
  std::optional<Commit> commit;
  std::vector<Fault> faults;  // of its latest run, if that has failed
  std::vector<std::string> functions;

  // Only the faults of those workloads. Throws an Error if it is no history.
  static FailedNight of(const fs::path& history, const std::vector<std::string>& workloads);

  // Empty for any.
  std::vector<std::string> allocators_of(const std::string& workload) const;
  bool allows(const Fault& fault) const;
  bool may_be_regression() const;
  bool names(const Strand& strand) const;
};

}  // namespace heapsoak::bisect
