#pragma once

#include "config/kinds/kind.hpp"

namespace heapsoak {

// A shared library that exports heapsoak_call, or a fuzz target.
struct ModulePlan : KindDefaults {
  std::string builtin;  // empty for a user's module
  fs::path file;
  std::string uncountable_because;

  static KindKeys keys();
  static ModulePlan read(const Value& item, const Value& source, WorkloadPlan& workload);
  void resolve(WorkloadPlan& workload, const fs::path& private_folder);
  WorkloadTraits traits() const;
  void inspect(const WorkloadPlan& workload);
};

}  // namespace heapsoak
